"""Sign a browser in to our own Label Studio, if it comes by a link that `start` gave out.

Cookies belong to a host and not to a port, so the backend can hand over Label Studio's session.
"""

import secrets
from collections.abc import Callable
from typing import NamedTuple

from flask import redirect, request
from flask.typing import ResponseReturnValue

SESSION_COOKIE = "sessionid"


class _Link(NamedTuple):
    """What a key allows."""

    is_lasting: bool
    is_second: bool


class SignIn:
    """Other users of the machine can reach the backend too, so a link has a key."""

    def __init__(self, new_session: Callable[[bool], str] | None) -> None:
        """`new_session` gives the cookie's value, for the owner or else the second screener.

        It is None for a Label Studio of the user's.
        """
        self._new_session = new_session
        self._links: dict[str, _Link] = {}  # by key

    def link(self, url: str, is_lasting: bool, is_second: bool = False) -> str:
        """A link on a browser's command line must not last, since other users can read that."""
        if not self._new_session:
            return url
        self._links[key := secrets.token_urlsafe(16)] = _Link(is_lasting, is_second)
        return f"{url}?key={key}"

    def take_key(self) -> ResponseReturnValue | None:
        """With a key that is wrong or used up, Label Studio will ask for the password."""
        if request.method != "GET" or (key := request.args.get("key")) is None:
            return None
        reply, link = redirect(request.path), self._links.pop(key, None)
        if link and link.is_lasting:
            self._links[key] = link
        if self._new_session and link:
            session = self._new_session(link.is_second)
            reply.set_cookie(SESSION_COOKIE, session, httponly=True, samesite="Lax")
        return reply
