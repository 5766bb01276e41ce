"""The page of the question and its classes."""

from flask.typing import ResponseReturnValue

from adaicl_backend.json_type import Json
from adaicl_backend.project.session import Session
from adaicl_backend.results.report import codebook_of
from adaicl_backend.web.dashboard.site import Site


def register(site: Site) -> None:
    @site.get("/codebook")
    def codebook(project_id: int) -> ResponseReturnValue:
        return site.page("codebook.html", project_id, lambda one: {"codebook": values(site, one)})


def values(site: Site, session: Session) -> Json:
    return codebook_of(session.snapshot)
