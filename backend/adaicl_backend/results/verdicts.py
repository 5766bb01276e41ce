"""One row's answers: people's where they gave one, else the model's. For exports and `predict`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Literal, NamedTuple

from adaicl_backend.labeling import Form, Labeling
from adaicl_core.learning.predictor import Predictor
from adaicl_core.review.confidence import Correction, agreeing_with
from adaicl_core.text.unreadable import skipping_unreadable
from adaicl_core.types import NO_GUESS, Answer, Guess, Item, Opinion, Reading


class Verdict(NamedTuple):
    """One control's answer for one row, and where it comes from."""

    answer: Answer | None = None
    source: Literal["human", "accepted", "model"] | None = None
    confidence: float | None = None
    is_disputed: bool = False
    probabilities: Sequence[float] = ()  # of each label, by the model


class Given(NamedTuple):
    """What a task's annotations say."""

    verdicts: Sequence[Verdict]  # one a control, with no source where they say nothing
    annotators: int = 0
    audit_weight: float | None = None  # None unless it is an audit that counts


class Suggested(NamedTuple):
    """What the model makes of one text for one control, as a row shows it."""

    guess: Guess = NO_GUESS
    probabilities: Sequence[float] = ()
    is_from_student: bool = False


@dataclass(frozen=True)
class Suggester:
    """One control's predictor, with the audits' correction of its confidence."""

    labeling: Labeling
    predictor: Predictor
    examples: int
    correction: Correction
    known: Mapping[Item, Reading] = field(default_factory=dict)

    def suggest(self, items: list[Item]) -> tuple[dict[Item, Suggested], dict[Item, str]]:
        """Also gives the reason for each item that the models cannot read."""
        if not self.labeling.is_suggested:
            return {}, {}
        ask = partial(
            self.predictor.opinions, examples=self.examples, known=self.known, weigh_examples=False
        )
        found, failed = skipping_unreadable(ask, items)
        shown = {item: as_shown(self.labeling, one, self.correction) for item, one in found.items()}
        return shown, failed


def as_shown(labeling: Labeling, opinion: Opinion, correction: Correction) -> Suggested:
    guess, probabilities, is_from_student = opinion
    if probabilities is None:
        return Suggested(guess)
    guess = correction.applied(guess)
    if labeling.question.metric == "accuracy":
        probabilities = agreeing_with(guess, probabilities)
    rounded = [round(float(one), 4) for one in probabilities[: len(labeling.class_names)]]
    return Suggested(guess, rounded, is_from_student)


def verdicts(
    form: Form, item: Item | None, given: Given, suggested: Sequence[Suggested], least: float
) -> list[Verdict]:
    """One a control. A suggestion that is less sure than `least` keeps only its figures."""
    found = [_verdict(*pair, least) for pair in zip(given.verdicts, suggested, strict=True)]
    pairs = list(zip(form.labelings, found, strict=True))
    regions = []
    if item and any(labeling.conditions for labeling in form.labelings):
        regions = form.result({one.control.name: v.answer for one, v in pairs if v.source}, item)
    return [
        verdict if verdict.source in ("human", "accepted") or one.is_shown(regions) else Verdict()
        for one, verdict in pairs
    ]


def _verdict(given: Verdict, suggested: Suggested, least: float) -> Verdict:
    answer, confidence = suggested.guess.answer, round(suggested.guess.confidence, 4)
    if given.source == "human":
        return given
    if given.source:
        shown = confidence if answer == given.answer else None
        return given._replace(confidence=shown, probabilities=suggested.probabilities)
    if answer is None:
        return Verdict()
    verdict = Verdict(confidence=confidence, probabilities=suggested.probabilities)
    return verdict if confidence < least else verdict._replace(answer=answer, source="model")
