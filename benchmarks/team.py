"""Add annotators to a local Label Studio."""

from collections.abc import Iterator
from contextlib import contextmanager

import httpx


@contextmanager
def signed_up(url: str, email: str, password: str) -> Iterator[httpx.Client]:
    """The session of a new member of the team."""
    with httpx.Client(base_url=url, follow_redirects=True, timeout=120) as session:
        session.get("/user/signup/")
        form = {"email": email, "password": password, "how_find_us": "Other"}
        form["csrfmiddlewaretoken"] = session.cookies["csrftoken"]
        session.post("/user/signup/", data=form).raise_for_status()
        yield session
