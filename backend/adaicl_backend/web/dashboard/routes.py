"""The dashboard's routes."""

import io
import threading
import zipfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from http import HTTPStatus
from importlib.resources import files
from typing import Any

from flask import Blueprint, Response, abort, redirect, render_template, request, send_file, url_for
from flask.typing import ResponseReturnValue
from jinja2 import ChoiceLoader, PackageLoader
from werkzeug.exceptions import HTTPException

from adaicl_backend.errors import AdaICLError
from adaicl_backend.predicting.save import labeller_files
from adaicl_backend.project.backend import Backend
from adaicl_backend.project.project import Project
from adaicl_backend.project.session import Session
from adaicl_backend.project.status import not_connected
from adaicl_backend.project.sync.mistakes import remove_blanks
from adaicl_backend.results import table, upload
from adaicl_backend.results.labels import Labels
from adaicl_backend.results.prompt import prompt_file
from adaicl_backend.results.report import TEMPLATES, report_page
from adaicl_backend.tables.writing import FORMATS
from adaicl_backend.web.dashboard import doubts, forms, guard, views
from adaicl_backend.web.dashboard.charts import charts
from adaicl_backend.web.dashboard.jobs import Jobs
from adaicl_core.progress import Progress
from adaicl_core.review.audits import LEAST_AUDITS
from adaicl_core.study import AUDIT_RUN

_CACHED_SECONDS = 24 * 3600
_BUTTONS = (
    *("goal", "target", "audits", "blanks", "confirm"),
    *("download", "labeller", "predictions", "priorities"),
)


def create_dashboard(backend: Backend) -> Blueprint:
    pages = Blueprint("dashboard", __name__, "static", "/static")
    dashboard = Dashboard(backend)
    pages.jinja_loader = ChoiceLoader([PackageLoader(__package__), TEMPLATES])
    project = "/projects/<int:project_id>"
    pages.get("/")(dashboard.index)
    pages.get("/projects", strict_slashes=False)(projects)
    pages.get("/plotly.min.js")(plotly)
    pages.get(project, strict_slashes=False)(dashboard.project)
    pages.get(f"{project}/charts")(dashboard.charts)
    pages.get(f"{project}/tasks")(dashboard.find_task)
    pages.get(f"{project}/tasks/<int:task>")(dashboard.task)
    pages.get(f"{project}/prompt.txt")(dashboard.prompt)
    pages.get(f"{project}/report.html")(dashboard.report)
    for button in _BUTTONS:
        pages.post(f"{project}/{button}")(getattr(dashboard, button))
    pages.before_request(guard.check_request)
    pages.after_request(guard.add_headers)
    shared = {"studio": backend.services.settings.browser_url, "least_audits": LEAST_AUDITS}
    pages.context_processor(lambda: shared)
    pages.register_error_handler(HTTPException, _error_page)
    pages.register_error_handler(AdaICLError, _error_page)
    return pages


def projects() -> ResponseReturnValue:
    """The address that one gets by cutting the id off a project's."""
    return redirect(url_for(".index"))


def plotly() -> ResponseReturnValue:
    script = files("plotly").joinpath("package_data/plotly.min.js")
    return send_file(str(script), max_age=_CACHED_SECONDS)


class Dashboard:
    """The handlers of the pages and of their buttons."""

    def __init__(self, backend: Backend) -> None:
        self._backend, self._services = backend, backend.services
        self._jobs = Jobs(backend.services.right_of_way)

    def index(self) -> ResponseReturnValue:
        self._services.right_of_way.give_way()
        backend, ids = self._backend, self._backend.project_ids()
        listed = [(n, self._title(n), status) for n in ids if (status := backend.status(n))]
        return _page("index.html", projects=listed, errors=backend.errors())

    def project(self, project_id: int) -> ResponseReturnValue:
        if request.headers.get("X-Refresh"):  # nobody is waiting for it
            self._services.right_of_way.give_way()
        project, status = self._backend.followed(project_id), self._backend.status(project_id)
        if not status:
            abort(HTTPStatus.NOT_FOUND, not_connected(project_id))
        session, by = project.session if project else None, request.args.get("by")
        return _page(
            "project.html",
            id=project_id,
            title=self._title(project_id),
            status=status,
            view=views.project_view(session, status, by) if session else None,
            job=self._jobs.latest.get(project_id),
            run=AUDIT_RUN,
        )

    def charts(self, project_id: int) -> ResponseReturnValue:
        queued = self._project(project_id).queue.published.queue[: views.QUEUE_SHOWN]
        return charts(self._session(project_id), queued)

    def find_task(self, project_id: int) -> ResponseReturnValue:
        return self.task(project_id, request.args.get("id", -1, type=int))

    def task(self, project_id: int, task: int) -> ResponseReturnValue:
        session = self._session(project_id)
        if task not in session.snapshot.texts.item_of:
            abort(HTTPStatus.NOT_FOUND, f"Project {project_id} has no task with that id.")
        view = views.task_view(session, task)
        return _page("task.html", id=project_id, title=self._title(project_id), **view)

    def prompt(self, project_id: int) -> ResponseReturnValue:
        text = prompt_file(self._session(project_id).snapshot)
        return _attachment(iter([text]), f"project-{project_id}-prompt.txt", "text/plain")

    def report(self, project_id: int) -> ResponseReturnValue:
        session, title = self._synced(project_id), self._title(project_id)
        page = report_page(session, title, request.args.get("by"), None)
        return _attachment(iter([page]), f"project-{project_id}-report.html", "text/html")

    def goal(self, project_id: int) -> ResponseReturnValue:
        session = self._session(project_id)
        self._project(project_id).set_goal(forms.goal(session.study.goal, session.form.driver))
        return _back(project_id)

    def blanks(self, project_id: int) -> ResponseReturnValue:
        answers = self._synced(project_id).snapshot.answers
        return self._write(project_id, partial(remove_blanks, self._services.studio, answers))

    def target(self, project_id: int) -> ResponseReturnValue:
        self._session(project_id).set_target(forms.share("target", least=1))
        return _back(project_id)

    def confirm(self, project_id: int) -> ResponseReturnValue:
        """Take a task off the list of labels to review, for as long as its label stays."""
        doubts.confirm(self._session(project_id), request.form.get("task", -1, type=int))
        return _back(project_id, "review")

    def audits(self, project_id: int) -> ResponseReturnValue:
        self._project(project_id).run_audits()
        return _back(project_id)

    def download(self, project_id: int) -> ResponseReturnValue:
        """It is sent as it is made. A failure cuts the reply off, and the browser keeps nothing."""
        if (kind := request.form.get("format", "")) not in FORMATS:
            abort(HTTPStatus.BAD_REQUEST, f"The format must be one of: {', '.join(FORMATS)}.")
        labels = self._labels(project_id)
        job = self._jobs.begin(project_id)

        def lines() -> Iterator[bytes]:
            with self._jobs.running(job):
                yield b""
                yield from table.lines(labels, labels.each(job.progress), kind)
                job.message = labels.with_notes("The download is complete.")

        next(started := lines())  # a generator that never began would not end its job
        return _attachment(started, f"project-{project_id}.{kind}", FORMATS[kind])

    def labeller(self, project_id: int) -> ResponseReturnValue:
        session, name = self._synced(project_id), f"project-{project_id}-labeller"
        job, archive = self._jobs.begin(project_id), io.BytesIO()
        with self._jobs.running(job), zipfile.ZipFile(archive, "w") as folder:
            saved, job.message = labeller_files(session)
            for file, content in saved.items():
                folder.writestr(f"{name}/{file}", content)
        return _attachment(iter([archive.getvalue()]), f"{name}.zip", "application/zip")

    def predictions(self, project_id: int) -> ResponseReturnValue:
        studio, labels = self._services.studio, self._labels(project_id)
        return self._write(
            project_id, lambda bar: upload.write_suggestions(studio, project_id, labels, bar)
        )

    def priorities(self, project_id: int) -> ResponseReturnValue:
        session, rows = self._synced(project_id), self._project(project_id).queue.rows
        write = partial(upload.write_priorities, self._services, project_id, session, rows)
        return self._write(project_id, write)

    def _labels(self, project_id: int) -> Labels:
        least_confidence, max_error = forms.share("confidence"), forms.max_error()
        is_fast = "fast" in request.form
        session = self._synced(project_id)
        session.journal.set_note(views.EXPORT_FORM, {"least": least_confidence, "fast": is_fast})
        return Labels(session, least_confidence, max_error, is_fast)

    def _synced(self, project_id: int) -> Session:
        """An export from an old or unfinished copy of the project would be short of rows."""
        self._project(project_id).wait_for_sync()
        return self._session(project_id)

    def _write(self, project_id: int, write: Callable[[Progress], str]) -> ResponseReturnValue:
        project, job = self._project(project_id), self._jobs.begin(project_id)

        def work() -> None:
            with suppress(Exception), self._jobs.running(job):
                job.message = write(job.progress)
            project.resync()

        threading.Thread(target=work, name=f"export-{project_id}", daemon=True).start()
        return _back(project_id, "export")

    def _title(self, project_id: int) -> str:
        project = self._backend.followed(project_id)
        return (project and project.title) or f"Project {project_id}"

    def _project(self, project_id: int) -> Project:
        if not (project := self._backend.followed(project_id)):
            abort(HTTPStatus.NOT_FOUND, not_connected(project_id))
        return project

    def _session(self, project_id: int) -> Session:
        if not (session := self._project(project_id).session):
            raise AdaICLError(f"Project {project_id} has not been read. Its page says why.")
        return session


def _page(template: str, **values: Any) -> bytes:
    """A task can hold half an emoji."""
    return render_template(template, **values).encode(errors="replace")


def _attachment(parts: Iterator[bytes], name: str, mimetype: str) -> Response:
    return Response(
        parts, mimetype=mimetype, headers={"Content-Disposition": f"attachment; filename={name}"}
    )


def _back(project_id: int, section: str | None = None) -> ResponseReturnValue:
    address = url_for(".project", project_id=project_id, _anchor=section)
    return redirect(address, HTTPStatus.SEE_OTHER)


def _error_page(error: HTTPException | AdaICLError) -> ResponseReturnValue:
    if isinstance(error, AdaICLError):
        return _page("error.html", message=str(error)), HTTPStatus.CONFLICT
    return _page("error.html", message=error.description), error.code or HTTPStatus.BAD_REQUEST
