"""Offer the larger models, and show how far they have come."""

from flask import request
from flask.typing import ResponseReturnValue

from adaicl_backend.json_type import Json
from adaicl_backend.project.learning.larger_status import LargerStatus
from adaicl_backend.project.session import Session
from adaicl_backend.runtime.sizes import gigabytes
from adaicl_backend.web.dashboard.site import Site, back


def register(site: Site) -> None:
    @site.post("/larger-models")
    def larger_models(project_id: int) -> ResponseReturnValue:
        site.project(project_id).larger.choose(request.form["use"] == "larger")
        return back(project_id, "results", "models")


def values(site: Site, session: Session) -> Json:
    """What larger_model.html has as `larger_model`."""
    settings = session.services.settings
    return {"model": settings.model, "embedder": settings.embedder, "cost": _cost}


def _cost(status: LargerStatus) -> str:
    size = status.download_bytes
    download = f"{gigabytes(size)} to download" if size else "nothing to download"
    if status.seconds_left is None:
        return download
    minutes = round(status.seconds_left / 60)
    time = "a minute" if minutes < 2 else f"{minutes} minutes"
    if minutes >= 90:
        time = f"{round(minutes / 60)} hours"
    return f"{download}, about {time} of reading"
