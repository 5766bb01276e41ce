"""Offer a larger model, and show how far it has read."""

from adaicl_backend.json_type import Json
from adaicl_backend.project.session import Session
from adaicl_backend.web.dashboard.site import Site


def register(site: Site) -> None:
    """Its buttons."""


def values(site: Site, session: Session) -> Json:
    """What larger_model.html has as `larger_model`."""
    return {}
