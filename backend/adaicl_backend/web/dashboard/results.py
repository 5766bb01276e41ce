"""The page of a project's figures, and of its models."""

from itertools import islice

from flask import request
from flask.typing import ResponseReturnValue

from adaicl_backend.json_type import Json
from adaicl_backend.project.quality.counts import short_columns
from adaicl_backend.project.session import Session
from adaicl_backend.results.report import figures_of
from adaicl_backend.web.dashboard import chat, larger_model
from adaicl_backend.web.dashboard.site import Site

_ROWS_FOR_COLUMNS = 1000


def register(site: Site) -> None:
    def values(session: Session) -> Json:
        now = session.snapshot
        return figures_of(session, now, request.args.get("by")) | {
            "columns": short_columns(islice(now.texts.data.values(), _ROWS_FOR_COLUMNS)),
            "larger_model": larger_model.values(site, session),
            "chat": chat.values(site, session),
        }

    @site.get("/results")
    def results(project_id: int) -> ResponseReturnValue:
        return site.page("results.html", project_id, values)
