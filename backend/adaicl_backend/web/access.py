"""Who may call the routes: those who know the password and the webhook, or else this machine."""

import hmac
import ipaddress
from http import HTTPStatus

from flask import make_response, request
from flask.typing import ResponseReturnValue

from adaicl_backend.errors import AdaICLError
from adaicl_backend.settings import Settings
from adaicl_backend.studio.webhook import WEBHOOK_HEADER, webhook_token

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
    f"{HTTPStatus.FORBIDDEN} With no password, the backend answers only its own machine. Start it "
    "with BASIC_AUTH_USER and BASIC_AUTH_PASS, and run `adaicl connect PROJECT --url URL` "
    "with them."
)


def is_loopback(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host.strip("[]"))
    except ValueError:
        return host.lower() == "localhost"
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback


def check_host(settings: Settings, host: str) -> None:
    if not (is_loopback(host) or settings.basic_auth or settings.allow_unauthenticated):
        raise AdaICLError(f"Listening on {host} opens the backend to other machines. {_FIX}")


def stranger_refusal(settings: Settings) -> ResponseReturnValue | None:
    """With no password. Another WSGI server listens where it likes, so each caller is checked."""
    caller = request.remote_addr  # none over a Unix socket
    if settings.allow_unauthenticated or not caller or is_loopback(caller):
        return None
    error = f"This backend answers only its own machine. {_FIX}"
    return make_response({"error": error}, _OTHER_MACHINE)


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
