"""Give every task of a project an answer: the annotators' where there is one, else ours."""

import math
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from adaicl_backend.errors import AdaICLError
from adaicl_backend.labeling import Labeling
from adaicl_backend.project.learning.control_learner import ControlLearner
from adaicl_backend.project.learning.snapshot import Snapshot
from adaicl_backend.project.session import Session
from adaicl_backend.results.acceptance import acceptance_note
from adaicl_backend.results.verdicts import Given, Verdict, predictions, rounded, verdicts
from adaicl_backend.strings import first_few
from adaicl_core.learning.predictor import Predictor
from adaicl_core.learning.student import why_no_student, with_student
from adaicl_core.progress import Progress
from adaicl_core.records.replies import Replies
from adaicl_core.review.words import counted, exact_percent
from adaicl_core.study import Study
from adaicl_core.types import NO_PREDICTION, Item, Prediction

_GAPS_NAMED = 10
FAST_HAS_NO_BOUND = (
    "The audits checked the ordinary suggestions, and not the faster ones. Ask for either an "
    "error rate or speed."
)


class Labelled(NamedTuple):
    """One row of an export."""

    id: int
    data: dict[str, Any]
    item: Item | None
    verdicts: list[Verdict]  # one a control, the queue's first
    given: Given


class Labels:
    """The project as it stands when this is made. Unread tasks are read as their turn comes."""

    def __init__(
        self,
        session: Session,
        least_confidence: float = 0,
        max_error: float | None = None,
        is_fast: bool = False,
    ) -> None:
        if is_fast and max_error:
            raise AdaICLError(FAST_HAS_NO_BOUND)
        self.form, self.least_confidence = session.form, least_confidence
        self.snapshots = [control.snapshot for control in session.controls]
        now = self.snapshots[0]
        self._texts, self._replies = now.texts, [one.study.replies for one in self.snapshots]
        for control, snapshot in zip(session.controls, self.snapshots, strict=True):
            check_ready(control, snapshot)
        if max_error:
            check_can_accept(session)
        self.study, self._warnings, self._is_fast = now.study, session.warnings(), is_fast
        if max_error or now.study.records.counted_audits:  # the server's review may be out of date
            self.study = now.study.reviewed(max_error)
        if max_error and self.study.pool and not self.study.review:
            raise AdaICLError("The error rate cannot be checked until the models are loaded.")
        self._rule = self.study.rule if max_error else None
        self.results, records = self.study.results(), self.study.records
        audits = (one for one in records.counted_audits if one.task in records.replies.labels)
        self._weights = {one.task: one.weight for one in audits}
        studies = [self.study, *(snapshot.study for snapshot in self.snapshots[1:])]
        self.predictors = list(map(self._predictor, self.form.labelings, studies))
        self._let_through = self._from_student = 0  # by the last pass over the tasks

    def with_notes(self, message: str) -> str:
        """The message, followed by what was accepted, and what is wrong with tasks or answers."""
        notes = [message, *self._warnings, *self.results.cautions]
        can_stop = self.results.advice and self.results.advice.action == "stop"
        if self._is_fast:
            count = counted(self._from_student, "task")
            notes.insert(1, f"The faster model answered {count}, of those outside the working set.")
        if self._rule:
            notes.insert(1, acceptance_note(self.results, self._let_through))
        elif (own := self.study.goal.error_in_force) and self._let_through and not can_stop:
            rate = exact_percent(own)
            notes.insert(1, f"Your error rate of {rate} was not applied to these suggestions.")
        if tasks := self._texts.unlisted:
            named = first_few(tasks, _GAPS_NAMED)
            count = counted(len(tasks), "task")
            notes.append(f"Label Studio fails to list {count}, left empty: {named}.")
        return " ".join(notes)

    @property
    def data(self) -> Iterator[dict[str, Any]]:
        """Each task's fields."""
        return map(_fields, self._texts.data.values())

    def each(self, progress: Progress) -> Iterator[Labelled]:
        """In the order of their ids."""
        item_of, tasks = self._texts.item_of, list(self._texts.item_of)
        self._let_through = self._from_student = 0
        readers = (one.bulk.reader for one in self.predictors if one)
        size = min((reader.items_a_step for reader in readers), default=len(tasks) + 1)
        steps = [tasks[start : start + size] for start in range(0, len(tasks), size)]
        for step in progress(steps, "Labelling every task"):
            found = [self._suggested(at, step) for at in range(len(self.snapshots))]
            for task in step:
                item, given = item_of[task], self.given(task)
                own = [one.get(item or (), NO_PREDICTION) for one in found]
                least = self.least_confidence if self._is_accepted(task, own[0]) else math.inf
                row = verdicts(self.form, item, given, own, least)
                self._let_through += row[0].source == "model"
                self._from_student += own[0].is_from_student
                yield Labelled(task, _fields(self._texts.data[task]), item, row, given)

    def given(self, task: int) -> Given:
        found = [_given(replies, task) for replies in self._replies]
        item, weight, review = self._texts.item_of[task], self._weights.get(task), self.study.review
        if review and item and weight and item in review.audits:
            # Made without its own label, so that it can check the other rows' probabilities.
            held_out = rounded(self.form.driver, review.guess(item))
            found[0] = found[0]._replace(probabilities=held_out)
        people = max(len(one.given.get(task, ())) for one in self._replies)
        return Given(found, people, weight)

    def _is_accepted(self, task: int, guess: Prediction) -> bool:
        """A copy of a labelled text gets people's answer, which needs no audit."""
        is_copy = self._texts.item_of[task] in self._replies[0].item_labels
        rule = self._rule
        return not rule or rule.accepts(task, guess) or (is_copy and rule.summary.tasks > 0)

    def _suggested(self, control: int, tasks: list[int]) -> Mapping[Item, Prediction]:
        predictor, replies = self.predictors[control], self._replies[control]
        if not predictor or (control == 0 and self.study.withholds):
            return {}
        items = (self._texts.item_of[task] for task in tasks if task not in replies.labels)
        distinct = list(dict.fromkeys(filter(None, items)))
        return predictions(self.form.labelings[control], predictor, distinct)[0]

    def _predictor(self, labeling: Labeling, study: Study) -> Predictor | None:
        if not (study.predictor and self._is_fast):
            return study.predictor
        if reason := why_no_student(study.predictor.learner):
            self._warnings.append(f"'{labeling.control.name}' is no faster: {reason}.")
            return study.predictor
        return with_student(study.predictor)


def check_ready(control: ControlLearner, snapshot: Snapshot) -> None:
    if failure := snapshot.reading_failure():
        raise AdaICLError(failure)
    if snapshot.study.pool:
        is_ready = not snapshot.awaits_slow
    else:
        is_ready = control.pool_reader.is_done(snapshot)
    if not (is_ready and snapshot.texts.is_whole):
        raise AdaICLError("The models are still reading this project. Try again shortly.")


def check_can_accept(session: Session) -> None:
    if not session.form.driver.class_names:
        raise AdaICLError(
            "An error rate needs answers that are right or wrong: Choices or a Taxonomy with fixed "
            "labels, or Pairwise. For this kind of task, leave out the less sure suggestions with "
            "--min-confidence."
        )


def _given(replies: Replies, task: int) -> Verdict:
    """What an annotation says. In a dispute, the confidence is the share of answers that agree."""
    counts = replies.disputed.get(task)
    if task in replies.labels:
        answer = replies.labels[task]
        agreed = round(counts[answer] / counts.total(), 4) if counts else 1.0
        return Verdict(answer, "human", agreed, is_disputed=bool(counts))
    if task in replies.unresolved:
        return Verdict(is_disputed=bool(counts), is_unresolved=True)
    return Verdict(replies.by_model[task], "accepted") if task in replies.by_model else Verdict()


def _fields(data: Any) -> dict[str, Any]:
    return data if isinstance(data, dict) else {}
