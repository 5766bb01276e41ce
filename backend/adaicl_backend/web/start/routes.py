"""The first page's routes. They check and plan a project, which the command's own thread makes."""

import os
import secrets
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http import HTTPStatus
from pathlib import Path
from queue import SimpleQueue
from typing import TypeVar

from flask import Blueprint, abort, redirect, request, url_for
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException

from adaicl_backend import limits
from adaicl_backend.errors import AdaICLError
from adaicl_backend.instance.choices import ProjectChoices, Proposal, propose
from adaicl_backend.instance.draft import described, draft
from adaicl_backend.instance.projects import Started, StartedProjects
from adaicl_backend.instance.references import Exports, read_exports
from adaicl_backend.instance.table import read_table
from adaicl_backend.labeling import parse_config
from adaicl_backend.project.backend import Backend
from adaicl_backend.screening.choices import ReviewChoices
from adaicl_backend.screening.note import ReviewNote
from adaicl_backend.settings import for_second
from adaicl_backend.storage.journal import Journal
from adaicl_backend.studio.client import StudioError
from adaicl_backend.tables.conventions import spelled
from adaicl_backend.tables.options import NO_OPTIONS, FileOptions
from adaicl_backend.tables.references import holds_references
from adaicl_backend.web.dashboard import guard
from adaicl_backend.web.dashboard.site import rendered
from adaicl_backend.web.start import forms
from adaicl_backend.web.start.sign_in import SignIn

_ROWS_SHOWN, _LEAST_LABEL_ROWS = 5, 3
_AGAIN = {"Refresh": "1"}


@dataclass
class OpenFile:
    """The file that the page asks about. It has a proposal once it has been read."""

    path: Path
    options: FileOptions = NO_OPTIONS
    proposal: Proposal | None = None
    size: int | None = None
    key: str = field(default_factory=secrets.token_hex)  # tells a form about an earlier file


@dataclass
class OpenReview:
    """The files of references that the page asks about."""

    exports: Exports
    choices: ReviewChoices = field(default_factory=ReviewChoices)
    table: OpenFile | None = None  # the one file, which can also be labelled in another way
    made: tuple[ReviewChoices, Started] | None = None
    key: str = field(default_factory=secrets.token_hex)


Open = TypeVar("Open", OpenFile, OpenReview)


class FirstPage:
    """`due` holds the projects that wait to be made, and `faults` why one could not be."""

    def __init__(self, backend: Backend, projects: StartedProjects, sign_in: SignIn) -> None:
        self._backend, self._projects = backend, projects
        self._sign_in = sign_in
        self._planning = threading.Lock()
        self.uploads = backend.services.settings.data_dir / "upload"
        self.file: OpenFile | OpenReview | None = None
        self.due = SimpleQueue[Started]()
        self.faults: dict[str, str] = {}  # by key

    def blueprint(self) -> Blueprint:
        pages = Blueprint("start", __name__, "static", "/static", "templates", "/start")
        pages.get("", strict_slashes=False)(self.page)
        pages.post("/upload")(self.upload)
        pages.post("/read")(self.read_again)
        pages.post("/create")(self.create)
        pages.post("/review")(self.create_review)
        pages.post("/add")(self.add_exports)
        pages.post("/references")(self.as_references)
        pages.post("/table")(self.as_table)
        pages.get("/making/<key>")(self.making)
        pages.get("/projects/<int:project_id>")(self.label)
        pages.get(
            "/projects/<int:project_id>/second", endpoint="second", defaults={"is_second": True}
        )(self.label)
        pages.before_request(guard.check_request)
        pages.before_request(self._sign_in.take_key)
        pages.after_request(guard.add_headers)
        pages.register_error_handler(HTTPException, self._refusal)
        pages.register_error_handler(AdaICLError, self._refusal)
        return pages

    def page(self) -> ResponseReturnValue:
        return self._page()

    def upload(self) -> ResponseReturnValue:
        self.file, paths = None, forms.save_uploads(self.uploads)
        if len(paths) > 1 or holds_references(paths[0]):
            return self._read_references(paths, NO_OPTIONS)
        self.file = OpenFile(paths[0])
        return self._read(self.file, ProjectChoices())

    def as_references(self) -> ResponseReturnValue:
        file = self._open(OpenFile)
        return self._read_references([file.path], file.options)

    def as_table(self) -> ResponseReturnValue:
        if not (table := self._open(OpenReview).table):
            raise AdaICLError("Only a review can take several files.")
        self.file = table
        return self._read(table, ProjectChoices())

    def create_review(self) -> ResponseReturnValue:
        """A form that is sent twice makes one project."""
        review = self._open(OpenReview)
        with self._planning:
            review.choices = chosen = forms.review_choices()
            if not (review.made and review.made[0] == chosen):
                review.made = chosen, self._projects.add_review(review.exports, chosen)
            return self._make(review.made[1])

    def add_exports(self) -> ResponseReturnValue:
        exports = self._open(OpenReview).exports
        with self._planning:
            started = self._projects.get(request.form.get("review", ""))
            if not (started and started.review):
                abort(HTTPStatus.NOT_FOUND, "There is no such review.")
            if not started.is_whole:
                raise AdaICLError("That review is still being made. Try again shortly.")
            self._projects.change_review(started, exports, ReviewChoices())
            return self._make(started)

    def read_again(self) -> ResponseReturnValue:
        file = self._open(OpenFile)
        path = file.path
        if sheet := request.form.get("sheet", "").strip().replace(os.sep, " "):
            path = path.with_name(f"{path.name.partition('#')[0]}#{sheet}")
        given = file.proposal.asked if file.proposal else ProjectChoices()
        self.file = OpenFile(path, forms.file_options(file.options), size=file.size)
        return self._read(self.file, given.model_copy(update={"text": [], "makers": {}}))

    def create(self) -> ResponseReturnValue:
        if not (proposal := self._open(OpenFile).proposal):
            raise AdaICLError("The file has not been read.")
        chosen = forms.choices(proposal)
        try:
            chosen.labels = described(forms.typed_labels())
            forms.check_answered(proposal, chosen)
            return self._make(self._planned(proposal, chosen))
        except AdaICLError as error:
            return self._page(str(error), chosen), HTTPStatus.BAD_REQUEST

    def making(self, key: str) -> ResponseReturnValue:
        if fault := self.faults.get(key):
            return self._page(fault), HTTPStatus.CONFLICT
        if not (started := self._projects.get(key)):
            abort(HTTPStatus.NOT_FOUND, "There is no such project.")
        if started.is_whole and not started.params_due:
            page = "dashboard.papers" if self._needs_a_look(started) else ".label"
            return redirect(url_for(page, project_id=started.id))
        notes = map(self._without_folder, started.notes)
        return rendered("waiting.html", step="The project is being made.", notes=notes), _AGAIN

    def label(self, project_id: int, is_second: bool = False) -> ResponseReturnValue:
        """Go to the first task, once there is a queue to take it from."""
        if not (status := self._backend.status(project_id)) or status.is_complete:
            return redirect(url_for("dashboard.overview", project_id=project_id))
        if status.queue or status.state == "ready":
            address = self._backend.services.settings.label_url(project_id)
            return redirect(for_second(address) if is_second else address)
        step = "The models are reading the first texts."
        notes = ["On the first run, the models are downloaded first. That is about 1 GB."]
        return rendered("waiting.html", step=step, notes=notes, error=status.error), _AGAIN

    def _read(self, file: OpenFile, given: ProjectChoices) -> ResponseReturnValue:
        file.proposal = propose(read_table(file.path, (), file.options, file.size), given)
        return redirect(url_for(".page"), HTTPStatus.SEE_OTHER)

    def _read_references(self, paths: list[Path], options: FileOptions) -> ResponseReturnValue:
        table = OpenFile(paths[0], options) if len(paths) == 1 else None
        self.file = OpenReview(read_exports(paths, options), table=table)
        return redirect(url_for(".page"), HTTPStatus.SEE_OTHER)

    def _open(self, kind: type[Open]) -> Open:
        if not isinstance(self.file, kind) or self.file.key != request.form.get("file"):
            raise AdaICLError("That form was about an earlier file. Please look at this one.")
        return self.file

    def _make(self, started: Started) -> ResponseReturnValue:
        self.faults.pop(started.key, None)
        self.due.put(started)
        return redirect(url_for(".making", key=started.key), HTTPStatus.SEE_OTHER)

    def _needs_a_look(self, started: Started) -> bool:
        """Doubtful pairs are best settled before screening, and a missing paper is news."""
        store = self._backend.services.store
        note = ReviewNote.load(Journal(store, started.id)) if started.id else None
        return bool(note and note.has_questions)

    def _planned(self, proposal: Proposal, chosen: ProjectChoices) -> Started:
        """A form that is sent twice makes one project."""
        with self._planning:
            same = proposal.table.fingerprint, chosen
            earlier = (o for o in self._projects.listed() if (o.fingerprint, o.choices) == same)
            return next(earlier, None) or self._projects.add(
                draft(proposal.table, chosen), proposal.asked
            )

    def _page(self, error: str = "", typed: ProjectChoices | None = None) -> bytes:
        """`typed` is a form that was refused, which comes back as it was sent."""
        backend, file, values = self._backend, self.file, dict[str, object]()
        projects = [
            (project_id, project.title or f"Project {project_id}", project.status())
            for project_id in reversed(backend.project_ids())
            if (project := backend.followed(project_id))
        ]
        if isinstance(file, OpenReview):
            values = {"review": file, "notes": map(self._without_folder, file.exports.notes)}
            with suppress(StudioError):
                values["earlier"] = [one for one in self._projects.listed() if one.review]
        elif file and (proposal := file.proposal):
            table, choices = proposal.table, typed or proposal.choices
            labels = forms.typed_labels() if typed else list(choices.labels.items())
            own = parse_config(choices.config).driver.class_names if choices.config else ()
            values = {
                "proposal": proposal,
                "choices": choices,
                "labels": labels + [("", "")] * (_LEAST_LABEL_ROWS - len(labels)),
                "findable": own or [name for name, _ in labels if name],
                "rows": [
                    [spelled(r.get(c)) for c in table.columns] for r in table.rows[:_ROWS_SHOWN]
                ],
                "notes": map(self._without_folder, table.file.notes),
            }
            with suppress(StudioError):  # this page must be able to show that error too
                values["earlier"] = [one for one in self._projects.listed() if one.is_from(table)]
        return rendered(
            "start.html",
            error=self._without_folder(error),
            file=file,
            projects=projects,
            forms=forms,
            most_bytes=limits.UPLOAD_BYTES,
            **values,
        )

    def _refusal(self, error: HTTPException | AdaICLError) -> ResponseReturnValue:
        if isinstance(error, AdaICLError):
            return self._page(str(error)), HTTPStatus.CONFLICT
        return self._page(error.description or ""), error.code or HTTPStatus.BAD_REQUEST

    def _without_folder(self, message: str) -> str:
        return message.replace(f"{self.uploads}{os.sep}", "")
