"""Keep other sites from framing the pages or pressing their buttons."""

from http import HTTPStatus

from flask import Response, abort, request

_POLICY = (
    "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; "
    "frame-ancestors 'none'; form-action 'self'; base-uri 'none'"
)


def check_request() -> None:
    if request.method == "POST" and not _is_from_our_page():
        abort(HTTPStatus.FORBIDDEN, "This button works only from the backend's own page.")


def add_headers(reply: Response) -> Response:
    reply.headers["Content-Security-Policy"] = _POLICY
    reply.headers["X-Content-Type-Options"] = "nosniff"
    reply.headers["Referrer-Policy"] = "same-origin"
    reply.headers.setdefault("Cache-Control", "no-store")
    return reply


def _is_from_our_page() -> bool:
    """Browsers send Sec-Fetch-Site only over HTTPS and to loopback."""
    if site := request.headers.get("Sec-Fetch-Site"):
        return site == "same-origin"
    return (request.origin or "").partition("://")[2] == request.host
