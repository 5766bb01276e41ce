"""Our copy of a project's tasks and annotations, and what it says about each task."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from adaicl_backend.labeling import Labeling
from adaicl_backend.records import Annotation, Task
from adaicl_core.types import Item


@dataclass(frozen=True)
class Change:
    """What a webhook says has happened to annotations."""

    saved: tuple[Annotation, ...] = ()
    deleted: tuple[int, ...] = ()


class Texts:
    """The item of each task. Tasks with the same text share one."""

    def __init__(self, labeling: Labeling, tasks: Iterable[Task]) -> None:
        self.item_of: dict[int, Item | None] = {}
        self.tasks_of: dict[Item, list[int]] = {}
        self.notes: dict[int, str] = {}
        for task in sorted(tasks, key=lambda task: task.id):
            item, note = labeling.read_item(task.data)
            self.item_of[task.id] = item
            if item:
                self.tasks_of.setdefault(item, []).append(task.id)
            if note:
                self.notes[task.id] = note


class Answers:
    """The annotations at one moment."""

    def __init__(self, labeling: Labeling, annotations: Iterable[Annotation]) -> None:
        self._labeling = labeling
        self._annotations = sorted(annotations, key=lambda entry: (entry.updated_at, entry.id))

    def after(self, change: Change) -> "Answers":
        """Safe to apply twice, or after a newer change."""
        known = {annotation.id: annotation for annotation in self._annotations}
        for annotation in change.saved:
            if annotation.updated_at >= known.get(annotation.id, annotation).updated_at:
                known[annotation.id] = annotation
        deleted = set(change.deleted)
        return Answers(self._labeling, (new for new in known.values() if new.id not in deleted))

    @cached_property
    def labels(self) -> dict[int, int]:
        """Each labelled task's latest label, oldest first. Skips and empty answers are not."""
        labels: dict[int, int] = {}
        for annotation in self._annotations:
            label = self._labeling.control.label(annotation.result)
            if label is not None and not annotation.was_cancelled:
                labels.pop(annotation.task, None)
                labels[annotation.task] = label
        return labels

    @cached_property
    def submitted(self) -> set[int]:
        return {entry.task for entry in self._annotations if not entry.was_cancelled}

    @cached_property
    def skipped(self) -> set[int]:
        return {entry.task for entry in self._annotations} - self.submitted

    @cached_property
    def answered(self) -> set[int]:
        return self.submitted | self.skipped
