"""Carry out the user's word on a doubtful pair. A merge can be undone.

A merge or its undoing can be cut short at any step. Pressing again then finishes it.
"""

from contextlib import suppress

from adaicl_backend.bibliography.decisions import INCLUDE
from adaicl_backend.bibliography.paper import RECORDS, Paper
from adaicl_backend.errors import AdaICLError
from adaicl_backend.json_type import Json
from adaicl_backend.project.session import Session
from adaicl_backend.screening.decisions import Ruling, rulings
from adaicl_backend.screening.form import task_data
from adaicl_backend.screening.imported import fit_overlap
from adaicl_backend.screening.note import Merge, Pair, ReviewNote
from adaicl_backend.studio.client import NotFoundError, Studio
from adaicl_backend.studio.records import Annotation, Task

_GONE = "That pair has been settled or changed meanwhile. Look at the list again."


class Settler:
    """Carries out one choice, on a project that has just been read back."""

    def __init__(self, studio: Studio, session: Session) -> None:
        self._studio, self._session, self._now = studio, session, session.snapshot
        self._note, self._data = (
            ReviewNote.load(session.journal) or ReviewNote(),
            self._now.texts.data,
        )

    def set_different(self, first: int, second: int, is_different: bool) -> None:
        self._check(first, second)
        if begun := self._begun(first, second):
            self.undo(begun.removed.id)
        for pair in self._note.pairs:
            if {*map(self._note.task_now, (pair.first, pair.second))} == {first, second}:
                pair.is_different = is_different
        self._save()

    def merge(self, first: int, second: int) -> None:
        """The task that people have worked on stays, and gets the other's records and decisions."""
        self._check(first, second)
        merge = self._begun(first, second) or self._begin(first, second)
        kept, merge.removed = self._task(merge.kept), self._task(merge.removed.id)
        paper = _without(kept, merge.removed).joined(_paper(merge.removed))
        found = rulings(self._now, self._session.form.config)
        ours, theirs = (found.get(one.id, Ruling()) for one in (kept, merge.removed))
        differ = len(_outcomes(ours) | _outcomes(theirs)) > 1
        had = {one.screener: one.label for one in ours.votes}
        include = self._now.labeling.class_name(INCLUDE)
        # Where one person has decided both, their include holds, so that no paper is lost.
        moves = {
            one.annotation
            for one in theirs.votes
            if one.screener not in had or (differ and one.label == include != had[one.screener])
        }
        moving = [one for one in merge.removed.annotations if one.id in moves]
        # Label Studio would take one person's two annotations for those of both screeners.
        movers = {one.annotator for one in moving}
        replaced = [one for one in kept.annotations if one.annotator in movers]
        staying = [one for one in kept.annotations if one not in replaced]
        settling = [one.id for one in staying if one.ground_truth]
        merge.replaced += replaced
        merge.unsettled += settling if differ else []
        self._save()

        for annotation in replaced:
            self._studio.delete_annotation(annotation.id)
        for number in settling if differ else ():
            self._studio.set_ground_truth(number, False)
        for annotation in moving:
            settles = annotation.ground_truth and not (differ or settling)
            staying.append(annotation.model_copy(update={"ground_truth": settles}))
            merge.copies.append(self._copy(staying[-1], kept.id))
            self._save()
        self._fit_overlap(kept.id, staying)
        data = kept.data | self._shown(paper, kept.id, merge.removed.id)
        self._studio.update_task(kept.id, {"data": data})
        self._studio.delete_task(merge.removed.id)

    def undo(self, removed: int) -> None:
        """The store keeps the merge until all is back."""
        merge = next((one for one in self._note.merges if one.removed.id == removed), None)
        if not merge or merge.kept not in self._data:
            raise AdaICLError(_GONE)
        kept, task = self._task(merge.kept), self._made_again(merge.removed)
        numbers = self._put_back(merge.removed.annotations, task, self._task(task).annotations)
        for copy in merge.copies:
            with suppress(NotFoundError):
                self._studio.delete_annotation(copy)
        staying = [one for one in kept.annotations if one.id not in merge.copies]
        numbers |= self._put_back(merge.replaced, kept.id, staying)
        for number in merge.unsettled:
            with suppress(NotFoundError):
                self._studio.set_ground_truth(number, True)
        data = kept.data | self._shown(_without(kept, merge.removed), kept.id, task)
        self._studio.update_task(kept.id, {"data": data})
        back = merge.removed.data | self._shown(_paper(merge.removed), kept.id, task, beside=data)
        self._studio.update_task(task, {"data": back})

        self._session.renumber(removed, task)
        self._note.merges.remove(merge)
        self._note.renumber(removed, task, numbers)
        self._note.pairs.append(Pair(first=kept.id, second=task, reason="You had merged them."))
        self._save()

    def _begun(self, first: int, second: int) -> Merge | None:
        merges = self._note.merges
        return next((m for m in merges if {m.kept, m.removed.id} == {first, second}), None)

    def _begin(self, first: int, second: int) -> Merge:
        given, in_hand = self._now.study.replies.given, self._now.study.in_hand
        kept, removed = sorted(
            (first, second), key=lambda t: (t not in in_hand, -len(given.get(t, ())), t)
        )
        self._note.merges.append(Merge(kept=kept, removed=self._task(removed)))
        return self._note.merges[-1]

    def _check(self, first: int, second: int) -> None:
        pairs = self._note.pairs_now(self._data)
        if not any({one.first, one.second} == {first, second} for one in pairs):
            raise AdaICLError(_GONE)

    def _made_again(self, removed: Task) -> int:
        """Its id of today. A try that was cut short may have left it in the project."""
        if removed.id in self._data:
            return removed.id
        later = ((t, data) for t, data in self._data.items() if t > removed.id)
        there = [t for t, data in later if data.get(RECORDS) == removed.data[RECORDS]]
        made = there or self._studio.import_tasks(
            self._session.project_id, [{"data": removed.data}]
        )
        return made[0]

    def _put_back(
        self, annotations: list[Annotation], task: int, there: list[Annotation]
    ) -> dict[int, int]:
        """Each person's last one, unless the task has one of theirs. Returns the new ids."""
        ids = {(one.annotator, one.was_cancelled): one.id for one in there}
        found, made = dict[int, int](), list[Annotation]()
        for one in sorted(annotations, key=lambda o: (o.ground_truth, o.updated_at), reverse=True):
            if (key := (one.annotator, one.was_cancelled)) not in ids:
                ids[key] = self._copy(one, task)
                made.append(one)
            found[one.id] = ids[key]
        self._fit_overlap(task, there + made)
        return found

    def _copy(self, annotation: Annotation, task: int) -> int:
        moved = annotation.model_copy(update={"task": task, "parent_prediction": None})
        return self._studio.restore_annotation(moved)

    def _fit_overlap(self, task: int, annotations: list[Annotation]) -> None:
        screeners = self._studio.project(self._session.project_id).maximum_annotations or 1
        fit_overlap(self._studio, task, annotations, screeners)

    def _shown(self, paper: Paper, *pair: int, beside: Json | None = None) -> Json:
        """With a text that is none of the other tasks', nor that of `beside`."""
        others = [data for task, data in self._data.items() if task not in pair] + [beside or {}]
        taken = {(str(one.get("title")), str(one.get("abstract"))) for one in others}
        return task_data(paper, self._note.choices, taken)

    def _task(self, task: int) -> Task:
        annotations = [one for one in self._now.answers.annotations if one.task == task]
        return Task(id=task, data=self._data.get(task), annotations=annotations)

    def _save(self) -> None:
        self._note.save(self._session.journal)


def _outcomes(ruling: Ruling) -> set[str]:
    """Its final label, or else each that somebody gave."""
    return {ruling.label} if ruling.label else {one.label for one in ruling.votes}


def _without(task: Task, other: Task) -> Paper:
    leaving = {one.key for one in _paper(other).references}
    return Paper(tuple(one for one in _paper(task).references if one.key not in leaving))


def _paper(task: Task) -> Paper:
    if not (paper := Paper.of_task(task.data)):
        raise AdaICLError("One of the two tasks has lost its records, so they cannot be changed.")
    return paper
