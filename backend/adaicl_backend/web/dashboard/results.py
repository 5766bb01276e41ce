"""The page of a project's figures, and of its models."""

from flask import request
from flask.typing import ResponseReturnValue

from adaicl_backend.json_type import Json
from adaicl_backend.project.quality.counts import columns_to_count_by
from adaicl_backend.project.session import Session
from adaicl_backend.results.report import figures_of
from adaicl_backend.web.dashboard import analysis, chat, larger_model
from adaicl_backend.web.dashboard.site import Site
from adaicl_core.study import AUDIT_RUN


def register(site: Site) -> None:
    def values(session: Session) -> Json:
        now = session.snapshot
        return figures_of(session, now, request.args.get("by")) | {
            "columns": columns_to_count_by(now),
            **analysis.values(now),
            "run": AUDIT_RUN,
            "larger_model": larger_model.values(site, session),
            "chat": chat.values(site, session),
        }

    @site.get("/results")
    def results(project_id: int) -> ResponseReturnValue:
        return site.page("results.html", project_id, values)
