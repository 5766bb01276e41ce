"""Our copy of a project's annotations, and what they say about each task."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from adaicl_backend.labeling import Labeling, MisfitError
from adaicl_backend.labeling.form import settled
from adaicl_backend.project.sync.tasks import Texts
from adaicl_backend.studio.records import Annotation
from adaicl_core.types import Answer


@dataclass(frozen=True)
class Change:
    """What a webhook says has happened to annotations."""

    saved: tuple[Annotation, ...] = ()
    deleted: tuple[int, ...] = ()
    queue_rows: frozenset[int] = frozenset()  # those of ours that `saved` were copied from


class _Sorted(NamedTuple):
    """The annotations by what they are."""

    given: dict[int, list[tuple[Answer, Annotation]]]  # by people, for each task
    accepted: dict[int, Answer]
    misfits: dict[int, tuple[int, str]]
    blanks: list[int]


@dataclass(frozen=True)
class Answers:
    """The annotations at one moment, and what they say to one control."""

    labeling: Labeling
    texts: Texts
    annotations: Collection[Annotation] = ()
    queue_rows: frozenset[int] = frozenset()  # a copy of one of these is blank, and no answer
    deleted: frozenset[int] = frozenset()  # so that a late event cannot bring one back
    prefills: frozenset[int] = frozenset()  # the predictions that hold an answer

    def after(self, change: Change) -> "Answers":
        """Safe to apply twice, or after a newer change."""
        known = {annotation.id: annotation for annotation in self._annotations}
        for annotation in change.saved:
            if annotation.updated_at >= known.get(annotation.id, annotation).updated_at:
                known[annotation.id] = annotation
        deleted = self.deleted.union(change.deleted)
        kept = [entry for entry in known.values() if entry.id not in deleted]
        queue_rows = self.queue_rows | change.queue_rows
        return replace(self, annotations=kept, queue_rows=queue_rows, deleted=deleted)

    @cached_property
    def labels(self) -> dict[int, Answer]:
        """Each labelled task's answer, from the task last answered longest ago."""
        return {
            task: settled([(answer, entry.ground_truth) for answer, entry in given])
            for task, given in self._read.given.items()
        }

    @cached_property
    def accepted(self) -> dict[int, Answer]:
        """The tasks whose only answer is an accepted prediction. It is no label."""
        return {task: one for task, one in self._read.accepted.items() if task not in self.labels}

    @cached_property
    def blind(self) -> set[int]:
        """The labelled tasks on which nobody started from a pre-filled form."""
        return {
            task
            for task, given in self._read.given.items()
            if not any(
                one.shows_prefill or one.parent_prediction in self.prefills for _, one in given
            )
        }

    @cached_property
    def by_annotator(self) -> dict[int, list[Answer]]:
        """Each labelled task's answers: the latest one of each person."""
        return {
            task: list({entry.annotator: answer for answer, entry in given}.values())
            for task, given in self._read.given.items()
        }

    @cached_property
    def disputed(self) -> dict[int, Counter[Answer]]:
        """The answers of each task whose annotations differ, unless a ground truth settles it."""
        return {
            task: counts
            for task, given in self._read.given.items()
            if len(counts := Counter(answer for answer, _ in given)) > 1
            and not any(entry.ground_truth for _, entry in given)
        }

    @property
    def misfits(self) -> dict[int, tuple[int, str]]:
        """Each annotation that does not fit the config: its task, and why."""
        return self._read.misfits

    @property
    def blanks(self) -> list[int]:
        """The annotations that were made from our queue rows, which hold no answer."""
        return self._read.blanks

    @cached_property
    def _read(self) -> _Sorted:
        found, no_text = _Sorted({}, {}, {}, []), ("",) * len(self.labeling.question.wording.fields)
        for entry in (one for one in self._annotations if not one.was_cancelled):
            if entry.copied_empty in self.queue_rows:
                found.blanks.append(entry.id)
                continue
            item = self.texts.item_of.get(entry.task) or no_text
            try:
                answer = self.labeling.answer(entry.result, item)
            except MisfitError as error:
                found.misfits[entry.id] = entry.task, f"its annotation is skipped: it has {error}"
                continue
            if answer is not None and entry.is_accepted:
                found.accepted[entry.task] = answer
            elif answer is not None:
                found.given[entry.task] = [*found.given.pop(entry.task, ()), (answer, entry)]
        return found

    @cached_property
    def _annotations(self) -> list[Annotation]:
        return sorted(self.annotations, key=lambda entry: (entry.updated_at, entry.id))

    @cached_property
    def submitted(self) -> set[int]:
        return {entry.task for entry in self._annotations if not entry.was_cancelled}

    @cached_property
    def skipped(self) -> set[int]:
        return {entry.task for entry in self._annotations} - self.submitted

    @cached_property
    def answered(self) -> set[int]:
        return self.submitted | self.skipped
