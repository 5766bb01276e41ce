"""The projects that were started from files. Making one can be cut short at any point.

A project and its tasks are first written to the instance's folder. Each later step looks at
what Label Studio already has, so the next start finishes the project and doubles nothing.
"""

import json
import secrets
import time
from collections import defaultdict
from collections.abc import Hashable
from pathlib import Path

from pydantic import BaseModel

from adaicl_backend.instance.choices import ProjectChoices, Proposal
from adaicl_backend.instance.draft import ProjectDraft, checked_form
from adaicl_backend.instance.folder import Instance, write_private
from adaicl_backend.instance.table import FileTable
from adaicl_backend.json_type import Json
from adaicl_backend.labeling import parse_config
from adaicl_backend.studio.client import InvalidRequestError, Studio
from adaicl_backend.studio.records import ProjectInfo, Task
from adaicl_core.progress import Progress

_TASKS_AT_ONCE = 1000
_SHORTEST_TITLE, _LONGEST_TITLE = 3, 50  # Label Studio's limits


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

    @property
    def title(self) -> str:
        return self.file[:_LONGEST_TITLE].strip().ljust(_SHORTEST_TITLE, "_")

    @property
    def mark(self) -> str:
        """In the description, which tells the project from others even before we know its id."""
        return f"Made by adaicl start ({self.key})."

    def is_from(self, table: FileTable) -> bool:
        """From the same rows, or from a file of the same name."""
        return self.fingerprint == table.fingerprint or self.file == table.name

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
            key=f"{time.time_ns() // 10**6:x}{secrets.token_hex(2)}",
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

    def save(self, started: Started) -> None:
        write_private(self._folder / f"{started.key}.json", started.model_dump_json())
        if started.is_whole:
            self._tasks_file(started).unlink(missing_ok=True)

    def make(self, started: Started, progress: Progress) -> int:
        """Give Label Studio whatever it lacks of the project, and return the project's id."""
        if started.params_due:  # the labels may have changed since the project was made
            config = self._studio.project(started.id).label_config if started.id else started.config
            checked_form(config or "", started.params_due)
        if started.id is None:
            project = self._found(started) or self._created(started)
            started.id, started.created_at = project.id, project.created_at.isoformat()
            self.save(started)
        if not started.is_whole:
            self._add_tasks(started, started.id, progress)
        return started.id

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
