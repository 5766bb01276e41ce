"""Sign a browser in to our own Label Studio, if it comes by a link that `start` gave out.

Cookies belong to a host and not to a port, so the backend can hand over Label Studio's session.
"""

import secrets
from collections.abc import Callable

from flask import redirect, request
from flask.typing import ResponseReturnValue

SESSION_COOKIE = "sessionid"


class SignIn:
    """Other users of the machine can reach the backend too, so a link has a key."""

    def __init__(self, new_session: Callable[[], str] | None) -> None:
        """`new_session` gives the cookie's value. It is None for a Label Studio of the user's."""
        self._new_session = new_session
        self._is_lasting: dict[str, bool] = {}  # by key

    def link(self, url: str, is_lasting: bool) -> str:
        """A link on a browser's command line must not last, since other users can read that."""
        if not self._new_session:
            return url
        self._is_lasting[key := secrets.token_urlsafe(16)] = is_lasting
        return f"{url}?key={key}"

    def take_key(self) -> ResponseReturnValue | None:
        """With a key that is wrong or used up, Label Studio will ask for the password."""
        if request.method != "GET" or (key := request.args.get("key")) is None:
            return None
        reply, is_lasting = redirect(request.path), self._is_lasting.pop(key, None)
        if is_lasting:
            self._is_lasting[key] = True
        if self._new_session and is_lasting is not None:
            reply.set_cookie(SESSION_COOKIE, self._new_session(), httponly=True, samesite="Lax")
        return reply
