"""What the modules of the dashboard's routes share."""

import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from http import HTTPStatus
from typing import Any, TypeVar

from flask import Blueprint, Response, abort, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from adaicl_backend.errors import AdaICLError
from adaicl_backend.json_type import Json
from adaicl_backend.project.backend import Backend
from adaicl_backend.project.project import Project
from adaicl_backend.project.session import Session
from adaicl_backend.project.status import not_connected
from adaicl_backend.screening.note import ReviewNote
from adaicl_backend.web.dashboard.jobs import Jobs
from adaicl_core.progress import Progress

Handler = TypeVar("Handler", bound=Callable[..., ResponseReturnValue])

_PROJECT = "/projects/<int:project_id>"


class Site:
    """A route that is added here is guarded, and its `AdaICLError` becomes an error page."""

    def __init__(self, backend: Backend, blueprint: Blueprint) -> None:
        self.backend, self.services, self.blueprint = backend, backend.services, blueprint
        self.jobs = Jobs(backend.services.right_of_way)

    def get(self, rule: str) -> Callable[[Handler], Handler]:
        """Under a project's address. The handler takes `project_id`, and names the endpoint."""
        return self.blueprint.get(_PROJECT + rule, strict_slashes=False)

    def post(self, rule: str) -> Callable[[Handler], Handler]:
        return self.blueprint.post(_PROJECT + rule)

    def project(self, project_id: int) -> Project:
        if not (project := self.backend.followed(project_id)):
            abort(HTTPStatus.NOT_FOUND, not_connected(project_id))
        return project

    def session(self, project_id: int) -> Session:
        if not (session := self.project(project_id).session):
            raise AdaICLError(f"Project {project_id} has not been read. Its page says why.")
        return session

    def synced(self, project_id: int) -> Session:
        """An old or unfinished copy of the project would be short of rows."""
        self.project(project_id).wait_for_sync()
        return self.session(project_id)

    def title(self, project_id: int) -> str:
        project = self.backend.followed(project_id)
        return (project and project.title) or f"Project {project_id}"

    def page(self, template: str, project_id: int, values: Callable[[Session], Json]) -> bytes:
        """One of a project's pages. Until the project is read, it only says so."""
        if is_refresh := "X-Refresh" in request.headers:  # nobody is waiting for it
            self.services.right_of_way.give_way()
        project, status = self.backend.followed(project_id), self.backend.status(project_id)
        if not status:
            abort(HTTPStatus.NOT_FOUND, not_connected(project_id))
        session = project.session if project else None
        return rendered(
            template if session else "unread.html",
            id=project_id,
            title=self.title(project_id),
            status=status,
            is_review=bool(session and ReviewNote.load(session.journal)),
            job=self.jobs.shown(project_id, is_refresh),
            **values(session) if session else {},
        )

    def in_background(
        self, project_id: int, work: Callable[[Progress], str], page: str
    ) -> ResponseReturnValue:
        """Write to Label Studio, and then read the project again. `work` returns its message."""
        project, job = self.project(project_id), self.jobs.begin(project_id)

        def run() -> None:
            with suppress(Exception), self.jobs.running(job):
                job.message = work(job.progress)
            project.resync()

        threading.Thread(target=run, name=f"export-{project_id}", daemon=True).start()
        return back(project_id, page)


def rendered(template: str, **values: Any) -> bytes:
    """A task can hold half an emoji."""
    return render_template(template, **values).encode(errors="replace")


def attachment(parts: Iterator[bytes], name: str, mimetype: str) -> Response:
    return Response(
        parts, mimetype=mimetype, headers={"Content-Disposition": f"attachment; filename={name}"}
    )


def back(
    project_id: int, page: str = "overview", section: str | None = None
) -> ResponseReturnValue:
    address = url_for(f"dashboard.{page}", project_id=project_id, _anchor=section)
    return redirect(address, HTTPStatus.SEE_OTHER)
