"""Give every task of a project an answer: the annotators' where there is one, else ours."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any, Literal, NamedTuple

from adaicl_backend.errors import AdaICLError
from adaicl_backend.export.acceptance import acceptance_note
from adaicl_backend.labeling import Labeling
from adaicl_backend.project.learning.control_learner import ControlLearner
from adaicl_backend.project.learning.snapshot import Snapshot
from adaicl_backend.project.session import Session
from adaicl_backend.project.sync.annotations import Answers
from adaicl_core.progress import Progress
from adaicl_core.review.confidence import NO_CORRECTION, agreeing_with
from adaicl_core.types import NO_GUESS, Answer, Floats, Guess, Item
from adaicl_core.unreadable import skipping_unreadable

_GAPS_NAMED = 10


class Verdict(NamedTuple):
    """One control's answer for one task, and where it comes from."""

    answer: Answer | None = None
    source: Literal["human", "accepted", "model"] | None = None
    confidence: float | None = None
    is_disputed: bool = False
    probabilities: Sequence[float] = ()  # of each label, by the model


class Labelled(NamedTuple):
    """One row of an export."""

    id: int
    data: dict[str, Any]
    item: Item | None
    verdicts: list[Verdict]  # one a control, the queue's first
    annotators: int
    audit_weight: float | None  # None unless it is an audit that counts


class _Opinion(NamedTuple):
    """What the model makes of one text, for one control."""

    guess: Guess = NO_GUESS
    probabilities: Sequence[float] = ()


class Labels:
    """The project as it stands when this is made. Unread tasks are read as their turn comes."""

    def __init__(
        self, session: Session, least_confidence: float = 0, max_error: float | None = None
    ) -> None:
        self.form, self._least_confidence = session.form, least_confidence
        self._snapshots = {control: control.snapshot for control in session.controls}
        self._driver, now = session.driver, self._snapshots[session.driver]
        self._texts, self._answers = now.texts, [one.answers for one in self._snapshots.values()]
        for control, snapshot in self._snapshots.items():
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
        self._let_through = 0  # suggestions, by the last pass over the tasks

    def with_notes(self, message: str) -> str:
        """The message, followed by what was accepted, and what is wrong with tasks or answers."""
        notes = [message, *self._warnings]
        if self._figures and self._figures.acceptance:
            notes.insert(1, acceptance_note(self._figures, self._let_through))
        if tasks := self._texts.unlisted:
            named = ", ".join(map(str, tasks[:_GAPS_NAMED])) + ", ..." * (len(tasks) > _GAPS_NAMED)
            notes.append(f"Label Studio fails to list {len(tasks):,} task(s), left empty: {named}.")
        return " ".join(notes)

    @property
    def fields(self) -> list[str]:
        return list({key: None for data in self._texts.data.values() for key in _fields(data)})

    def each(self, progress: Progress) -> Iterator[Labelled]:
        """In the order of their ids."""
        item_of, tasks, self._let_through = self._texts.item_of, list(self._texts.item_of), 0
        size = min(labeling.task.limits.step for labeling in self.form.labelings)
        steps = [tasks[start : start + size] for start in range(0, len(tasks), size)]
        for step in progress(steps, "Labelling every task"):
            opinions = []
            for control, snapshot in self._snapshots.items():
                given = snapshot.answers.labels
                items = list({item: None for t in step if t not in given and (item := item_of[t])})
                opinions.append(self._opinions(control, snapshot, items))
            for task in step:
                data, item = _fields(self._texts.data[task]), item_of[task]
                own = [found.get(item or (), _Opinion()) for found in opinions]
                verdicts, weight = self._verdicts(task, item, own), self._weights.get(task)
                self._let_through += verdicts[0].source == "model"
                people = max(len(one.by_annotator.get(task, ())) for one in self._answers)
                yield Labelled(task, data, item, verdicts, people, weight)

    def _verdicts(self, task: int, item: Item | None, own: Sequence[_Opinion]) -> list[Verdict]:
        rule = self._figures.acceptance if self._figures else None
        is_wanted = not rule or rule.accepts(own[0].guess)
        verdicts = [
            _given(answers, task, opinion) or self._suggested(opinion, is_wanted)
            for answers, opinion in zip(self._answers, own, strict=True)
        ]
        evidence = self._figures.review.evidence if self._figures else None
        if evidence and item and task in self._weights and item in evidence.audits:
            # Made without its own label, so that it can check the other rows' probabilities.
            guess = self._correction.applied(evidence.guesses[item])
            held_out = _opinion(self.form.driver, guess, evidence.probabilities[item])
            verdicts[0] = verdicts[0]._replace(probabilities=held_out.probabilities)
        pairs = list(zip(self.form.labelings, verdicts, strict=True))
        answers = {one.control.name: found.answer for one, found in pairs if found.source}
        regions = self.form.result(answers, item) if item else []
        return [
            found if found.source in ("human", "accepted") or one.is_shown(regions) else Verdict()
            for one, found in pairs
        ]

    def _suggested(self, opinion: _Opinion, is_wanted: bool) -> Verdict:
        (answer, confidence), probabilities = opinion
        if answer is None:
            return Verdict()
        verdict = Verdict(confidence=round(confidence, 4), probabilities=probabilities)
        if not is_wanted or round(confidence, 4) < self._least_confidence:
            return verdict
        return verdict._replace(answer=answer, source="model")

    def _opinions(
        self, control: ControlLearner, snapshot: Snapshot, items: list[Item]
    ) -> Mapping[Item, _Opinion]:
        """A k-shot reading of every task would take too long, unless the answer is written."""
        if not (snapshot.learner and items):
            return {}
        examples = snapshot.settings.examples if snapshot.labeling.task.is_generative else 0
        predictor = control.predictor(snapshot.learner)
        predict = partial(predictor.predict, examples=examples, weigh_examples=False)
        guesses = skipping_unreadable(predict, items)[0]
        has_classes = guesses and snapshot.labeling.class_names
        if (rows := predictor.probabilities(list(guesses)) if has_classes else None) is None:
            return {item: _Opinion(guess) for item, guess in guesses.items()}
        pairs = zip(guesses.items(), rows, strict=True)
        # The audits are about the driving control, and correct only its confidence.
        correction = self._correction if control is self._driver else NO_CORRECTION
        return {
            i: _opinion(snapshot.labeling, correction.applied(one), row) for (i, one), row in pairs
        }


def _opinion(labeling: Labeling, guess: Guess, probabilities: Floats) -> _Opinion:
    if labeling.task.metric == "accuracy":
        probabilities = agreeing_with(guess, probabilities)
    return _Opinion(
        guess, [round(float(one), 4) for one in probabilities[: len(labeling.class_names)]]
    )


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
            "An error rate needs answers that are right or wrong: Choices or a Taxonomy. For this "
            "kind of task, leave out the less sure suggestions with --min-confidence."
        )


def _given(answers: Answers, task: int, opinion: _Opinion) -> Verdict | None:
    """What an annotation says. In a dispute, the confidence is the share of answers that agree."""
    if task in answers.labels:
        answer, counts = answers.labels[task], answers.disputed.get(task)
        agreed = round(counts[answer] / counts.total(), 4) if counts else 1.0
        return Verdict(answer, "human", agreed, is_disputed=bool(counts))
    if task not in answers.accepted:
        return None
    (guessed, confidence), answer = opinion.guess, answers.accepted[task]
    shown = round(confidence, 4) if guessed == answer else None
    return Verdict(answer, "accepted", shown, probabilities=opinion.probabilities)


def _fields(data: Any) -> dict[str, Any]:
    return data if isinstance(data, dict) else {}
