"""The projects that were started from files. Making one can be cut short at any point.

A project and its tasks are first written to the instance's folder. Each later step looks at
what Label Studio already has, so the next start finishes the project and doubles nothing.
"""

import json
import math
import secrets
import time
from collections import defaultdict
from collections.abc import Hashable
from dataclasses import asdict
from pathlib import Path

from pydantic import BaseModel, TypeAdapter

from adaicl_backend.bibliography.decisions import INCLUDE
from adaicl_backend.bibliography.reference import Reference
from adaicl_backend.instance.choices import ProjectChoices, Proposal
from adaicl_backend.instance.draft import ProjectDraft, checked_form
from adaicl_backend.instance.folder import Instance, write_private
from adaicl_backend.instance.references import Exports
from adaicl_backend.instance.table import FileTable
from adaicl_backend.json_type import Json
from adaicl_backend.labeling import parse_config
from adaicl_backend.project.learning.working_set import SEARCHED_SETS
from adaicl_backend.screening.choices import ReviewChoices
from adaicl_backend.screening.filling import fill
from adaicl_backend.screening.form import config_for
from adaicl_backend.settings import ProjectSettings
from adaicl_backend.storage.journal import Journal
from adaicl_backend.storage.store import Store
from adaicl_backend.strings import well_formed
from adaicl_backend.studio.client import InvalidRequestError, Studio
from adaicl_backend.studio.records import ProjectInfo, Task
from adaicl_core.progress import Progress

_TASKS_AT_ONCE = 1000
_REFERENCES = TypeAdapter(list[Reference])
_SHORTEST_TITLE, _LONGEST_TITLE = 3, 50  # Label Studio's limits


class StartedReview(BaseModel):
    """What a project that was made from references has besides."""

    choices: ReviewChoices
    first_files: list[str]  # by their fingerprints
    files: list[str] = []  # those, and the later ones
    records: int = 0

    def is_meant_by(self, exports: Exports, asked: ReviewChoices) -> bool:
        """Further files are later exports."""
        return set(self.first_files) <= set(exports.fingerprints) and asked.fit(self.choices)


class Started(BaseModel):
    """One project, and the file that it came from."""

    key: str
    studio_url: str  # empty for the instance's own, whose port can change
    file: str
    fingerprint: str
    asked: ProjectChoices  # by the flags
    choices: ProjectChoices
    config: str
    notes: list[str]
    params_due: Json  # extra params that the connection has yet to get
    id: int | None = None
    created_at: str = ""
    is_whole: bool = False  # it has all its tasks, and was connected
    review: StartedReview | None = None

    @property
    def title(self) -> str:
        return self.file[:_LONGEST_TITLE].strip().ljust(_SHORTEST_TITLE, "_")

    @property
    def mark(self) -> str:
        """In the description, which tells the project from others even before we know its id."""
        return f"Made by adaicl start ({self.key})."

    def is_from(self, table: FileTable) -> bool:
        """From the same rows, or from a file of the same name."""
        return not self.review and (
            self.fingerprint == table.fingerprint or self.file == table.name
        )

    def is_meant_by(self, proposal: Proposal) -> bool:
        asked, peoples = proposal.asked, self.choices.made_by("people")
        if any(asked.makers.get(column, "people") != "people" for column in peoples):
            return False  # this project would go on counting them as people's
        fits = asked.fit(self.choices) or asked.fit(self.asked)
        return fits and self.fingerprint == proposal.table.fingerprint

    def change_job(self, asked: ProjectChoices) -> None:
        """Flags that are the same as last time must not undo what was chosen since."""
        before = self.asked.extra_params
        self.params_due |= {n: v for n, v in asked.extra_params.items() if before.get(n) != v}
        if asked.find or asked.count:
            self.asked.find, self.asked.count = asked.find, asked.count
        self.asked.makers |= asked.makers

    def is_of(self, project: ProjectInfo) -> bool:
        return (project.id, project.created_at.isoformat()) == (self.id, self.created_at)


class StartedProjects:
    """Those of one instance, in one Label Studio."""

    def __init__(self, instance: Instance, studio: Studio) -> None:
        self._instance, self._studio = instance, studio
        self._folder = instance.folder / "projects"
        self._studio_url = "" if instance.has_studio else studio.url

    def listed(self) -> list[Started]:
        """The newest first, less those that were deleted in Label Studio."""
        paths = sorted(self._folder.glob("*.json"), reverse=True)
        every = [Started.model_validate_json(path.read_bytes()) for path in paths]
        projects = self._studio.projects() if every else []
        return [
            one
            for one in every
            if any(map(one.is_of, projects)) or (one.id, one.studio_url) == (None, self._studio_url)
        ]

    def get(self, key: str) -> Started | None:
        path = self._folder / f"{key}.json"
        is_there = key.isalnum() and path.exists()
        return Started.model_validate_json(path.read_bytes()) if is_there else None

    def add(self, draft: ProjectDraft, asked: ProjectChoices) -> Started:
        started = Started(
            key=_new_key(),
            studio_url=self._studio_url,
            file=draft.table.name,
            fingerprint=draft.table.fingerprint,
            asked=asked,
            choices=draft.choices,
            config=draft.config,
            notes=draft.notes,
            params_due=draft.choices.extra_params,
        )
        write_private(self._tasks_file(started), json.dumps(draft.tasks))
        self.save(started)
        return started

    def add_review(self, exports: Exports, choices: ReviewChoices) -> Started:
        choices = choices.model_copy(update={"reasons": choices.reasons or exports.reasons})
        job = ProjectChoices(find=INCLUDE)
        started = Started(
            key=_new_key(),
            studio_url=self._studio_url,
            file=exports.title,
            fingerprint="",
            asked=job,
            choices=job,
            config=config_for(choices.criteria, choices.reasons),
            notes=[],
            params_due=job.extra_params,
            review=StartedReview(choices=ReviewChoices(), first_files=exports.fingerprints),
        )
        checked_form(started.config, started.params_due)
        self.change_review(started, exports, choices)
        return started

    def change_review(self, started: Started, exports: Exports, asked: ReviewChoices) -> None:
        """Note the files that it lacks and the choices that differ, for `make` to carry out."""
        review = started.review
        assert review
        new = [one for one in exports.each if one.fingerprint not in review.files]
        if (choices := asked.over(review.choices)) == review.choices and not new:
            return
        references = [reference for one in new for reference in one.references]
        due = [asdict(one) for one in (*self._references_due(started), *references)]
        write_private(self._tasks_file(started), well_formed(json.dumps(due, ensure_ascii=False)))
        if choices.blind != review.choices.blind:
            started.params_due["prefill"] = not choices.blind
        review.choices, review.records = choices, review.records + len(references)
        review.files += [one.fingerprint for one in new]
        if (size := math.ceil(review.records / SEARCHED_SETS)) > ProjectSettings().working_set:
            started.params_due["working_set"] = size  # or no stop would be advised
        started.is_whole, started.notes = False, exports.notes
        self.save(started)

    def save(self, started: Started) -> None:
        write_private(self._folder / f"{started.key}.json", started.model_dump_json())
        if started.is_whole:
            self._tasks_file(started).unlink(missing_ok=True)

    def make(self, started: Started, store: Store, progress: Progress) -> list[str]:
        """Give Label Studio whatever it lacks of the project. Returns what to tell the user."""
        if started.params_due:  # the labels may have changed since the project was made
            config = self._studio.project(started.id).label_config if started.id else started.config
            checked_form(config or "", started.params_due)
        if started.id is None:
            project = self._found(started) or self._created(started)
            started.id, started.created_at = project.id, project.created_at.isoformat()
            self.save(started)
        if started.is_whole:
            return []
        if not started.review:
            self._add_tasks(started, started.id, progress)
            return []
        store.identify(started.id, started.created_at)
        due, journal = self._references_due(started), Journal(store, started.id)
        return fill(self._studio, journal, started.id, due, started.review.choices, progress)

    def _references_due(self, started: Started) -> list[Reference]:
        path = self._tasks_file(started)
        return _REFERENCES.validate_json(path.read_bytes()) if path.exists() else []

    def _found(self, started: Started) -> ProjectInfo | None:
        """The demo of an earlier release is known by its title alone."""
        for project in self._studio.projects():
            is_demo = self._instance.is_demo and project.title == started.title
            if is_demo or started.mark in (project.description or ""):
                return project
        return None

    def _created(self, started: Started) -> ProjectInfo:
        try:
            return self._studio.create_project(started.title, started.config, started.mark)
        except InvalidRequestError:  # it would be refused again at every start
            (self._folder / f"{started.key}.json").unlink()
            self._tasks_file(started).unlink()
            raise

    def _add_tasks(self, started: Started, project_id: int, progress: Progress) -> None:
        form, there = parse_config(started.config), defaultdict[Hashable, list[Task]](list)
        for task in self._studio.tasks(project_id):
            there[form.read_item(task.data)[0]].append(task)
        lacking = []
        for planned in json.loads(self._tasks_file(started).read_bytes()):
            if not (twins := there[form.read_item(planned["data"])[0]]):
                lacking.append(planned)
            elif not (twin := twins.pop(0)).annotations:  # an import can lose them
                for annotation in planned.get("annotations", ()):
                    self._studio.create_annotation(twin.id, annotation["result"])
        for start in progress(range(0, len(lacking), _TASKS_AT_ONCE), "Adding the tasks"):
            self._studio.import_tasks(project_id, lacking[start : start + _TASKS_AT_ONCE])

    def _tasks_file(self, started: Started) -> Path:
        return self._folder / f"{started.key}.tasks"


def _new_key() -> str:
    return f"{time.time_ns() // 10**6:x}{secrets.token_hex(2)}"
