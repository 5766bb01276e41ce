"""Ask who made a field that looks like labels, and use it accordingly."""

from functools import partial
from http import HTTPStatus

from flask import abort, request
from flask.typing import ResponseReturnValue

from adaicl_backend.importing.run import (
    ImportRequest,
    import_lock,
    make_plan,
    read_labels,
    write_plan,
)
from adaicl_backend.project.sync.fetch import fetch
from adaicl_backend.runtime.services import Services
from adaicl_backend.strings import matching
from adaicl_backend.web.dashboard.site import Site, back
from adaicl_core.progress import Progress


def register(site: Site) -> None:
    @site.post("/maker")
    def maker(project_id: int) -> ResponseReturnValue:
        session, column = site.session(project_id), request.form.get("column", "")
        if not any(
            isinstance(row, dict) and column in row for row in session.snapshot.texts.data.values()
        ):
            abort(HTTPStatus.BAD_REQUEST, "No task of this project has that field.")
        made_by = request.form.get("maker")
        if made_by == "people" and not matching(column, session.columns.in_use):
            work = partial(_import, site.services, project_id, column)
            return site.in_background(project_id, work, "overview")
        if made_by not in ("model", "neither"):
            abort(HTTPStatus.BAD_REQUEST, "Only a field that is not a model's can be imported.")
        session.set_maker(column, "model" if made_by == "model" else "neither")
        site.project(project_id).resync()  # for a session that is reading behind this one
        return back(project_id)


def _import(services: Services, project_id: int, column: str, progress: Progress) -> str:
    fetched = partial(fetch, services.settings, services.studio, services.store, project_id)
    with import_lock(services.settings, project_id):
        project, wanted = fetched(), ImportRequest(label_column=column)
        plan = make_plan(project, read_labels(project, wanted), wanted)
        return write_plan(services.studio, project_id, plan, project, fetched, progress)
