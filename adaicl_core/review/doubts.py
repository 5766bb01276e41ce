"""Rank all labels by how strongly the others speak against them, so that slips come first.

There is no threshold. The queue serves hard texts, on which the model is never sure, so a threshold
would call a project with many slips clean.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from adaicl_core.estimators.classes import ClassifierFit
from adaicl_core.learning.learner import Learner
from adaicl_core.models.checkpoints import checkpoint
from adaicl_core.questions.choice import Choice
from adaicl_core.types import NO_PREDICTION, Answer, Floats, Item, Prediction

_SUSPECTS = 0.05  # of the labels. A slip also speaks against right labels, and hides other slips.
_TINY = 1e-9


class Doubt(NamedTuple):
    """A label, with the answer that the other labels would sooner give, or give next."""

    item: Item
    label: Answer
    rival: Answer | None


def ranked_by_doubt(learner: Learner, held_out: Mapping[Item, Prediction]) -> list[Doubt]:
    """The most doubtful first. No prediction in `held_out` is made with its own label."""
    labels, question = learner.labels, learner.pool.question
    if labels and isinstance(question, Choice) and isinstance(learner.fit, ClassifierFit):
        return _of_classes(learner, learner.fit, question)
    guesses = {item: held_out.get(item, NO_PREDICTION) for item in labels}

    def strength(item: Item) -> tuple[float, float]:
        answer, confidence = guesses[item]
        gap = 0 if answer is None else 1 - question.agreement(answer, labels[item])
        return -gap * confidence, confidence

    doubts = ((item, labels[item], guesses[item].label) for item in sorted(labels, key=strength))
    return [Doubt(item, label, None if rival == label else rival) for item, label, rival in doubts]


def _of_classes(learner: Learner, fit: ClassifierFit, question: Choice) -> list[Doubt]:
    items, answers = list(learner.labels), list(learner.labels.values())
    chances, given = fit.left_out_probabilities(), question.shares(answers) > 0
    suspects = _odds(chances, given).argsort(kind="stable")[: int(_SUSPECTS * len(items))]
    if len(suspects):
        checkpoint()
        refit = learner.without(items[row] for row in suspects).fit
        assert isinstance(refit, ClassifierFit)
        chances[np.setdiff1d(range(len(items)), suspects)] = refit.left_out_probabilities()
        chances[suspects] = refit.probabilities([learner.readings[items[row]] for row in suspects])
    rivals = np.where(given, -1, chances).argmax(axis=1).tolist()
    order = _odds(chances, given).argsort(kind="stable").tolist()
    return [Doubt(items[row], answers[row], question.answer_of(rivals[row])) for row in order]


def _odds(chances: Floats, given: NDArray[np.bool_]) -> Floats:
    """Of each answer's weakest class, against the likeliest class that it lacks."""
    weakest = chances.min(axis=1, where=given, initial=1)
    return np.asarray(weakest / chances.max(axis=1, where=~given, initial=_TINY))
