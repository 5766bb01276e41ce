"""Give every task of a project an answer: the annotators' where there is one, else ours."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from adaicl_backend.errors import AdaICLError
from adaicl_backend.project.learning.control_learner import ControlLearner
from adaicl_backend.project.learning.snapshot import Snapshot
from adaicl_backend.project.session import Session
from adaicl_backend.project.sync.annotations import Answers
from adaicl_backend.results.acceptance import acceptance_note
from adaicl_backend.results.verdicts import Given, Suggested, Suggester, Verdict, as_shown, verdicts
from adaicl_backend.strings import first_few
from adaicl_core.learning.student import Student, why_no_student
from adaicl_core.progress import Progress
from adaicl_core.review.confidence import NO_CORRECTION
from adaicl_core.types import Item, Opinion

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
        self._texts, self._answers = now.texts, [one.answers for one in self.snapshots]
        for control, snapshot in zip(session.controls, self.snapshots, strict=True):
            check_ready(control, snapshot)
        if max_error:
            check_can_accept(session)
        self._warnings = session.warnings()
        self._weights, self.pending_audits = (
            session.audits.weights(now),
            session.audits.pending(now),
        )
        needs_audits = now.labeling.class_names and (self._weights or max_error)
        self._figures = session.estimate.work_out(now, max_error) if needs_audits else None
        self._correction = self._figures.review.correction if self._figures else NO_CORRECTION
        self._is_fast = is_fast
        self.suggesters = list(map(self._suggester, session.controls, self.snapshots))
        self._let_through = self._from_student = 0  # by the last pass over the tasks

    def with_notes(self, message: str) -> str:
        """The message, followed by what was accepted, and what is wrong with tasks or answers."""
        notes = [message, *self._warnings]
        if self._is_fast:
            count = f"{self._from_student:,} task(s)"
            notes.insert(1, f"The faster model answered {count}, of those outside the working set.")
        if self._figures and self._figures.acceptance:
            notes.insert(1, acceptance_note(self._figures, self._let_through))
        if tasks := self._texts.unlisted:
            named = first_few(tasks, _GAPS_NAMED)
            notes.append(f"Label Studio fails to list {len(tasks):,} task(s), left empty: {named}.")
        return " ".join(notes)

    @property
    def data(self) -> Iterator[dict[str, Any]]:
        """Each task's fields."""
        return map(_fields, self._texts.data.values())

    def each(self, progress: Progress) -> Iterator[Labelled]:
        """In the order of their ids."""
        item_of, tasks = self._texts.item_of, list(self._texts.item_of)
        self._let_through = self._from_student = 0
        rule = self._figures.acceptance if self._figures else None
        readers = (one.predictor.bulk.reader for one in self.suggesters if one)
        size = min((reader.items_a_step for reader in readers), default=len(tasks) + 1)
        steps = [tasks[start : start + size] for start in range(0, len(tasks), size)]
        for step in progress(steps, "Labelling every task"):
            found = [self._suggested(at, step) for at in range(len(self.snapshots))]
            for task in step:
                item, given = item_of[task], self.given(task)
                own = [one.get(item or (), Suggested()) for one in found]
                is_wanted = not rule or rule.accepts(own[0].guess)
                least = self.least_confidence if is_wanted else math.inf
                row = verdicts(self.form, item, given, own, least)
                self._let_through += row[0].source == "model"
                self._from_student += own[0].is_from_student
                yield Labelled(task, _fields(self._texts.data[task]), item, row, given)

    def given(self, task: int) -> Given:
        found = [_given(answers, task) for answers in self._answers]
        item, weight = self._texts.item_of[task], self._weights.get(task)
        evidence = self._figures.review.evidence if self._figures else None
        if evidence and item and weight and item in evidence.audits:
            # Made without its own label, so that it can check the other rows' probabilities.
            opinion = Opinion(evidence.guesses[item], evidence.probabilities[item])
            held_out = as_shown(self.form.driver, opinion, self._correction)
            found[0] = found[0]._replace(probabilities=held_out.probabilities)
        people = max(len(one.by_annotator.get(task, ())) for one in self._answers)
        return Given(found, people, weight)

    def _suggested(self, control: int, tasks: list[int]) -> Mapping[Item, Suggested]:
        suggester, labelled = self.suggesters[control], self._answers[control].labels
        items = (self._texts.item_of[task] for task in tasks if task not in labelled)
        distinct = list(dict.fromkeys(filter(None, items)))
        return suggester.suggest(distinct)[0] if suggester and distinct else {}

    def _suggester(self, control: ControlLearner, snapshot: Snapshot) -> Suggester | None:
        if not (learner := snapshot.learner):
            return None
        labeling, predictor = snapshot.labeling, control.predictor(learner)
        if self._is_fast:
            if reason := why_no_student(learner):
                self._warnings.append(f"'{labeling.control.name}' is no faster: {reason}.")
            else:
                predictor = replace(predictor, student=Student(learner, predictor.bulk))
        # A k-shot reading of every task would take too long, unless the answer is written.
        examples = snapshot.settings.examples if labeling.question.is_generative else 0
        # The audits are about the driving control, and correct only its confidence.
        correction = self._correction if snapshot is self.snapshots[0] else NO_CORRECTION
        return Suggester(labeling, predictor, examples, correction)


def check_ready(control: ControlLearner, snapshot: Snapshot) -> None:
    if failure := snapshot.reading_failure():
        raise AdaICLError(failure)
    if pool := snapshot.pool:
        is_ready = pool.uses_model or not snapshot.first_reader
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


def _given(answers: Answers, task: int) -> Verdict:
    """What an annotation says. In a dispute, the confidence is the share of answers that agree."""
    if task in answers.labels:
        answer, counts = answers.labels[task], answers.disputed.get(task)
        agreed = round(counts[answer] / counts.total(), 4) if counts else 1.0
        return Verdict(answer, "human", agreed, is_disputed=bool(counts))
    return Verdict(answers.accepted[task], "accepted") if task in answers.accepted else Verdict()


def _fields(data: Any) -> dict[str, Any]:
    return data if isinstance(data, dict) else {}
