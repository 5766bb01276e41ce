"""Make a change of classes in Label Studio.

Each step looks at what is there, and does only what is missing. So a change that was cut short is
finished by taking all steps again, and an undoing is one more change.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import partial

from adaicl_backend.codebook.change import ClassChange
from adaicl_backend.codebook.log import CONFIGS_NOTE, ChangeLog
from adaicl_backend.codebook.params import edited
from adaicl_backend.codebook.proposals import changed_config
from adaicl_backend.codebook.reading import Carried, LogReader
from adaicl_backend.codebook.writes import AnnotationWrites, writes_due
from adaicl_backend.errors import AdaICLError
from adaicl_backend.labeling import parse_config
from adaicl_backend.storage.journal import Journal
from adaicl_backend.studio.client import NotFoundError, Studio
from adaicl_backend.studio.records import Annotation, Task
from adaicl_core.progress import Progress, silent
from adaicl_core.records.records import Way

_MOST_ROUNDS = 5  # each takes in what people did during the one before


@dataclass(frozen=True)
class Changer:
    """One at a time may work on a project."""

    studio: Studio
    journal: Journal
    project_id: int
    # Returns when the study has read the project and the log anew. It then knows our writes for
    # ours when their webhooks come.
    sync: Callable[[], object]

    def begin(self, change: ClassChange) -> None:
        """Store the plan. Nothing in Label Studio is touched until `finish`."""
        log = ChangeLog.load(self.journal)
        if (last := log.unfinished) and (change.kind != "undo" or last.kind == "undo"):
            raise AdaICLError(f"Another change is not finished: {last.summary}.")
        project = self.studio.project(self.project_id)
        after = parse_config(changed_config(change, project.label_config or ""))
        if len(change.old) > 1:
            searches = (one for one in self.journal.servings() if one.way is Way.SEARCH)
            sought = {name for one in change.old for name in one.spellings}
            change.searched = [one.task for one in searches if one.detail in sought]
        log.changes.append(change)
        change.configs_before = self._configs()
        tasks = self._tasks()
        due = writes_due(log, after, *_annotations_and_ids(tasks))
        if not project.show_collab_predictions and any(one.result for one in due.reopen):
            raise AdaICLError(
                "The reopened answers hold more than this class, and the rest comes back as a "
                "pre-fill. Switch on 'Use predictions to prelabel tasks' under Settings > "
                "Annotation in Label Studio first."
            )
        due.log.save(self.journal)

    def finish(self, progress: Progress = silent) -> None:
        """Also brings in line the answers that an editor with the old classes has given since."""
        log = ChangeLog.load(self.journal)
        if change := log.unfinished:
            # In this order the extra params never name a class that the config lacks.
            steps = [partial(self._write_params, change), partial(self._write_config, log)]
            for step in reversed(steps) if change.kind == "undo" else steps:
                step()
        for _ in range(_MOST_ROUNDS):
            project = self.studio.project(self.project_id)
            form = parse_config(project.label_config or "")
            if change and not change.shows_in(form):
                raise AdaICLError("Someone has saved the old labeling config again. Try once more.")
            tasks = self._tasks()
            annotations, ids = _annotations_and_ids(tasks)
            _date_changes(log, annotations, project.created_at)
            due = writes_due(log, form, annotations, ids)
            log = due.log
            log.save(self.journal)
            self.sync()
            if not due.total:
                for one in log.changes:
                    one.is_finished = True
                return log.save(self.journal)
            self._write(due, tasks, progress)
        raise AdaICLError(
            "Answers with the old classes keep coming. Ask the annotators to reload Label Studio, "
            "and then finish the change."
        )

    def _write_params(self, change: ClassChange) -> None:
        if found := self.studio.saved_connection(self.project_id):
            params = edited(found.extra_params, change.params)
            if params != found.extra_params:
                self.studio.update_extra_params(self.project_id, found, params)

    def _write_config(self, log: ChangeLog) -> None:
        change, now = log.changes[-1], self.studio.project(self.project_id).label_config or ""
        if (config := changed_config(change, now)).strip() != now.strip():
            change.configs_before, change.made_at = self._configs(), None
            log.save(self.journal)
            self.studio.update_project(self.project_id, {"label_config": config})

    def _write(self, due: AnnotationWrites, tasks: list[Task], progress: Progress) -> None:
        audits = {one.task for one in self.journal.servings() if one.way is Way.AUDIT}
        listed = {task.id: task for task in tasks}
        reopen = sorted(due.reopen, key=lambda one: one.original.task not in audits)
        restored = set[int]()
        # Label Studio has no conditional write, so we look again just before each.
        for one in progress([*reopen, *due.restore, *due.rewrite], "Changing the answers"):
            with suppress(NotFoundError):  # someone has deleted it
                if not one.live:
                    restored |= self._restore(one, listed[one.original.task], restored)
                elif self.studio.annotation(one.live.id).updated_at != one.live.updated_at:
                    continue
                elif one.in_doubt:
                    self.studio.delete_annotation(one.live.id)
                else:
                    self.studio.update_result(one.live.id, one.result)

    def _restore(self, one: Carried, task: Task, restored: set[int]) -> set[int]:
        """Gives the new id, unless someone has just answered the task."""
        if set(self.studio.annotation_ids(task.id)) - restored - {a.id for a in task.annotations}:
            return set()
        cited = {row.id for row in task.predictions} & {one.original.parent_prediction}
        fields = {"result": one.result, "parent_prediction": next(iter(cited), None)}
        return {self.studio.restore_annotation(one.original.model_copy(update=fields))}

    def _tasks(self) -> list[Task]:
        tasks = list(self.studio.tasks(self.project_id))
        if broken := next((task.id for task in tasks if task.is_incomplete), None):
            raise AdaICLError(
                f"Label Studio fails when it lists task {broken}, so its answers cannot be "
                "changed. Replace that task, or delete it."
            )
        return tasks

    def _configs(self) -> int:
        return len(self.journal.note(CONFIGS_NOTE) or ())


def held_answers(studio: Studio, journal: Journal, project_id: int) -> list[Annotation]:
    """People's answers that a change has taken out of Label Studio, and nobody has given again."""
    log = ChangeLog.load(journal)
    tasks = list(studio.tasks(project_id)) if log.removals else []
    every = LogReader(log).carried(*_annotations_and_ids(tasks))
    return [one.original for one in every if not (one.live or one.original.is_accepted)]


def _date_changes(log: ChangeLog, annotations: list[Annotation], start: datetime) -> None:
    """By the newest annotation after the config's write: our clock is not Label Studio's."""
    known = [*annotations, *(one.original for one in log.removals)]
    dates = [start, *(one.updated_at for one in known), *(one.made_at for one in log.changes)]
    for change in log.changes:
        change.made_at = change.made_at or max(filter(None, dates))


def _annotations_and_ids(tasks: list[Task]) -> tuple[list[Annotation], set[int]]:
    return [one for task in tasks for one in task.annotations], {task.id for task in tasks}
