"""Who may call the routes: those who know the password and the webhook, or else this machine."""

import hmac
import re
from http import HTTPStatus

from flask import make_response, request
from flask.typing import ResponseReturnValue

from adaicl_backend.addresses import is_loopback
from adaicl_backend.errors import AdaICLError
from adaicl_backend.settings import Settings
from adaicl_backend.studio.webhook import WEBHOOK_HEADER, webhook_token

# Any site can point a name of its own at this address, and then read our replies. These names
# are nobody's to register. By host.docker.internal and the like, a container calls its machine.
_LOCAL_HOST = re.compile(r"0\.0\.0\.0|.+\.localhost|host\.\w+\.internal")
_PRIVATE_HOST = re.compile(r"[\d.]+|\[.+]|[^.]+|.+\.(internal|local|localhost|home\.arpa)")
_PROXY_HEADER = re.compile(r"forwarded$|x-forwarded-|x-real-ip$|via$", re.IGNORECASE)
_FIX = (
    "Set BASIC_AUTH_USER and BASIC_AUTH_PASS. Or, if everyone on that network may read your tasks, "
    "pass --allow-unauthenticated or set ADAICL_ALLOW_UNAUTHENTICATED=true."
)
# Label Studio shows only a reply's status line, and as markup: these are plain ASCII, on one line.
_NO_PASSWORD = (
    f"{HTTPStatus.UNAUTHORIZED} The backend's password is missing or wrong. Set its "
    "BASIC_AUTH_USER and BASIC_AUTH_PASS and run `adaicl connect PROJECT --url URL`, or give them "
    "under Settings, Model, Basic Authentication."
)
_OTHER_MACHINE = (
    f"{HTTPStatus.FORBIDDEN} With no password, the backend answers only its own machine, at "
    "127.0.0.1 and with no proxy. Start it with BASIC_AUTH_USER and BASIC_AUTH_PASS, and run "
    "`adaicl connect PROJECT --url URL` with them."
)


def check_host(settings: Settings, host: str) -> None:
    if not (is_loopback(host) or settings.basic_auth or settings.allow_unauthenticated):
        raise AdaICLError(f"Listening on {host} opens the backend to other machines. {_FIX}")


def stranger_refusal(settings: Settings) -> ResponseReturnValue | None:
    """With no password. Another WSGI server listens where it likes, so each caller is checked."""
    host = re.sub(r":\d+$", "", request.host).lower()
    if settings.allow_unauthenticated:
        # A browser names the page behind every POST, so one that names none is from a program.
        if _PRIVATE_HOST.fullmatch(host) or (request.method == "POST" and not request.origin):
            return None
        error = "Use the backend's IP address, or set BASIC_AUTH_USER and BASIC_AUTH_PASS."
        return {"error": error}, HTTPStatus.FORBIDDEN
    is_named_local = is_loopback(host) or _LOCAL_HOST.fullmatch(host)
    if is_named_local and is_loopback(request.remote_addr or "") and not _is_proxied():
        return None
    error = f"This backend answers only its own machine, at 127.0.0.1 and with no proxy. {_FIX}"
    return make_response({"error": error}, _OTHER_MACHINE)


def _is_proxied() -> bool:
    """A bare nginx adds no header, but speaks HTTP/1.0, which no browser or Label Studio does."""
    is_old = request.environ.get("SERVER_PROTOCOL") == "HTTP/1.0"
    return is_old or any(_PROXY_HEADER.match(name) for name, _ in request.headers)


def refusal(settings: Settings) -> ResponseReturnValue | None:
    """The reply to a request that lacks the password."""
    if request.path == "/health":
        return None
    if not (auth := settings.basic_auth):
        return stranger_refusal(settings)
    given = request.authorization
    if given and _same(f"{given.username}:{given.password}", ":".join(auth)):
        return None
    token = request.headers.get(WEBHOOK_HEADER, "")
    if request.path == "/webhook" and _same(token, webhook_token(settings) or ""):
        return None
    error = "Give the backend's BASIC_AUTH_USER and BASIC_AUTH_PASS."
    challenge = {"WWW-Authenticate": 'Basic realm="AdaICL", charset="UTF-8"'}
    return make_response({"error": error}, _NO_PASSWORD, challenge)


def _same(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(), secret.encode())
