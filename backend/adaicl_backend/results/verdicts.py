"""One row's answers: people's where they gave one, else the model's. For exports and `predict`."""

from collections.abc import Sequence
from functools import partial
from typing import Literal, NamedTuple

from adaicl_backend.labeling import Form, Labeling
from adaicl_core.learning.predictor import Predictor
from adaicl_core.text.unreadable import skipping_unreadable
from adaicl_core.types import Answer, Item, Prediction


class Verdict(NamedTuple):
    """One control's answer for one row, and where it comes from."""

    answer: Answer | None = None
    source: Literal["human", "accepted", "model"] | None = None
    confidence: float | None = None
    is_disputed: bool = False
    probabilities: Sequence[float] = ()  # of each label, by the model
    is_unresolved: bool = False  # people's answers tie or do not fit, and the model's is no use

    @property
    def is_from_people(self) -> bool:
        return self.source == "human" or self.is_unresolved


class Given(NamedTuple):
    """What a task's annotations say."""

    verdicts: Sequence[Verdict]  # one a control, with no source where they say nothing
    annotators: int = 0
    audit_weight: float | None = None  # None unless it is an audit that counts


def predictions(
    labeling: Labeling, predictor: Predictor, items: list[Item]
) -> tuple[dict[Item, Prediction], dict[Item, str]]:
    """Also gives the reason for each item that the models cannot read."""
    if not (labeling.is_suggested and items):
        return {}, {}
    return skipping_unreadable(partial(predictor.predict, weigh_examples=False), items)


def rounded(labeling: Labeling, guess: Prediction) -> list[float]:
    """Each label's probability."""
    found = () if guess.probabilities is None else guess.probabilities[: len(labeling.class_names)]
    return [round(float(one), 4) for one in found]


def verdicts(
    form: Form, item: Item | None, given: Given, suggested: Sequence[Prediction], least: float
) -> list[Verdict]:
    """One a control. A suggestion that is less sure than `least` keeps only its figures."""
    found = [
        _verdict(*one, least) for one in zip(form.labelings, given.verdicts, suggested, strict=True)
    ]
    pairs = list(zip(form.labelings, found, strict=True))
    regions = []
    if item and any(labeling.conditions for labeling in form.labelings):
        regions = form.result({one.control.name: v.answer for one, v in pairs if v.source}, item)
    return [
        verdict
        if verdict.is_from_people or verdict.source == "accepted" or one.is_shown(regions)
        else Verdict()
        for one, verdict in pairs
    ]


def _verdict(labeling: Labeling, given: Verdict, guess: Prediction, least: float) -> Verdict:
    answer, confidence = guess.label, round(guess.confidence, 4)
    if given.is_from_people:
        return given
    if given.source:
        shown = confidence if answer == given.answer else None
        return given._replace(confidence=shown, probabilities=rounded(labeling, guess))
    if answer is None:
        return Verdict()
    verdict = Verdict(confidence=confidence, probabilities=rounded(labeling, guess))
    return verdict if confidence < least else verdict._replace(answer=answer, source="model")
