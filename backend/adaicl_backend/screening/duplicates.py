"""The doubtful pairs, and the user's word on each. A merge can be undone."""

from collections.abc import Container
from contextlib import suppress

from adaicl_backend.bibliography.decisions import INCLUDE
from adaicl_backend.bibliography.paper import Paper
from adaicl_backend.errors import AdaICLError
from adaicl_backend.project.learning.snapshot import Snapshot
from adaicl_backend.screening.decisions import Ruling
from adaicl_backend.screening.form import task_data
from adaicl_backend.screening.note import Merge, Pair, ReviewNote
from adaicl_backend.storage.journal import Journal
from adaicl_backend.studio.client import NotFoundError, Studio
from adaicl_backend.studio.records import Annotation, Task

_GONE = "That pair has been settled or changed meanwhile. Look at the list again."


def pairs_now(note: ReviewNote, tasks: Container[int]) -> list[Pair]:
    """Under the ids that their papers have today. A merge that was cut short is still a pair."""
    found = dict[frozenset[int], Pair]()
    for pair in sorted(note.pairs, key=lambda one: not one.is_different):
        first, second = (t if t in tasks else note.task_now(t) for t in (pair.first, pair.second))
        if first != second and first in tasks and second in tasks:
            moved = pair.model_copy(update={"first": first, "second": second})
            found.setdefault(frozenset((first, second)), moved)
    return list(found.values())


class Settler:
    """Carries out one choice, on a project that has just been read back."""

    def __init__(self, studio: Studio, journal: Journal, project_id: int, now: Snapshot) -> None:
        self._studio, self._journal, self._project_id, self._now = studio, journal, project_id, now
        self._note = ReviewNote.load(journal) or ReviewNote()

    def set_different(self, first: int, second: int, is_different: bool) -> None:
        self._check(first, second)
        for pair in self._note.pairs:
            if {*map(self._note.task_now, (pair.first, pair.second))} == {first, second}:
                pair.is_different = is_different
        self._note.save(self._journal)

    def merge(self, first: int, second: int, rulings: dict[int, Ruling]) -> None:
        """The task that people have worked on stays, and gets the other's records and decisions."""
        self._check(first, second)
        merge = self._begun(first, second)
        paper = _paper(merge.data_before).joined(_paper(merge.removed.data))
        data = merge.data_before | task_data(
            paper, self._note.choices, self._texts_but(first, second)
        )
        self._studio.update_task(merge.kept, {"data": data})
        votes = {t: rulings.get(t, Ruling()).votes for t in (merge.kept, merge.removed.id)}
        had = {one.screener: one.label for one in votes[merge.kept]}
        include = self._now.labeling.class_name(INCLUDE)
        # Where one person has decided both, their include holds, so that no paper is lost.
        moving = {
            one.annotation
            for one in votes[merge.removed.id]
            if one.screener not in had or one.label == include != had[one.screener]
        }
        for annotation in (one for one in merge.removed.annotations if one.id in moving):
            merge.copies.append(self._copy(annotation, merge.kept))
            self._note.save(self._journal)
        if merge.removed.overlap < self._overlap(merge.kept):  # it needed no further screener
            self._studio.update_task(merge.kept, {"overlap": 1, "is_labeled": True})
        self._studio.delete_task(merge.removed.id)

    def undo(self, removed: int) -> None:
        note, data = self._note, self._now.texts.data
        merge = next((one for one in note.merges if one.removed.id == removed), None)
        if not merge or merge.kept not in data or removed in data:
            raise AdaICLError(_GONE)
        leaving = {one.key for one in _paper(merge.removed.data).references}
        rest = tuple(one for one in _paper(data[merge.kept]).references if one.key not in leaving)
        taken = self._texts_but(merge.kept)
        kept = data[merge.kept] | task_data(Paper(rest), note.choices, taken)
        back = merge.removed.data | task_data(_paper(merge.removed.data), note.choices, taken)
        (task,) = self._studio.import_tasks(self._project_id, [{"data": back}])
        note.merges.remove(merge)
        note.renumber(removed, task)
        note.pairs.append(Pair(first=merge.kept, second=task, reason="You had merged them."))
        note.save(self._journal)
        self._studio.update_task(merge.kept, {"data": kept})
        for annotation in merge.removed.annotations:
            self._copy(annotation, task)
        for copy in merge.copies:
            with suppress(NotFoundError):
                self._studio.delete_annotation(copy)

    def _begun(self, first: int, second: int) -> Merge:
        """It is in the store before anything is changed, and a second try goes on with it."""
        merges, now = self._note.merges, self._now
        if begun := next((m for m in merges if {m.kept, m.removed.id} == {first, second}), None):
            return begun
        given, in_hand = now.study.replies.given, now.study.in_hand
        kept, removed = sorted(
            (first, second), key=lambda t: (t not in in_hand, -len(given.get(t, ())), t)
        )
        annotations = [one for one in now.answers.annotations if one.task == removed]
        data, overlap = now.texts.data, self._overlap(removed)
        whole = Task(id=removed, data=data[removed], annotations=annotations, overlap=overlap)
        merges.append(Merge(kept=kept, data_before=data[kept], removed=whole))
        self._note.save(self._journal)
        return merges[-1]

    def _check(self, first: int, second: int) -> None:
        pairs = pairs_now(self._note, self._now.texts.data)
        if not any({one.first, one.second} == {first, second} for one in pairs):
            raise AdaICLError(_GONE)

    def _copy(self, annotation: Annotation, task: int) -> int:
        moved = annotation.model_copy(update={"task": task, "parent_prediction": None})
        return self._studio.restore_annotation(moved)

    def _texts_but(self, *tasks: int) -> set[tuple[str, str]]:
        others = (item for task, item in self._now.texts.item_of.items() if task not in tasks)
        return {(item[0], item[-1]) for item in others if item}

    def _overlap(self, task: int) -> int:
        return self._now.texts.overlap.get(task, 1)


def _paper(data: object) -> Paper:
    if not (paper := Paper.of_task(data)):
        raise AdaICLError("One of the two tasks has lost its records, so they cannot be changed.")
    return paper
