"""Show and set the budget of a chat model."""

from adaicl_backend.json_type import Json
from adaicl_backend.project.session import Session
from adaicl_backend.web.dashboard.site import Site


def register(site: Site) -> None:
    """Its buttons."""


def values(site: Site, session: Session) -> Json:
    """What chat.html has as `chat`."""
    return {}
