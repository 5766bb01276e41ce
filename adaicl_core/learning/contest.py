"""Whether the labels show that one set of models does worse than another.

Each label is predicted without itself, by a learner on either set's readings, and the two scores
are compared in a paired test.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from adaicl_core.estimators.classes import Classifier, ClassifierFit
from adaicl_core.learning.learner import Learner
from adaicl_core.models.checkpoints import checkpoint
from adaicl_core.types import Item

_LEAST_LABELS, _FOLDS = 20, 5
# In standard errors. The test is repeated, and the models that serve pick the texts that are hard
# for themselves, so a small deficit says little.
_CLEAR_DEFICIT = 2.5
_GROWTH = 1.25


class Standing(NamedTuple):
    """How the larger models did beside the smaller ones, on so many labels."""

    labels: int = 0  # 0 while there are too few to tell
    is_worse: bool = False


def is_test_due(labels: int, at_last_test: int) -> bool:
    return labels != at_last_test and not at_last_test / _GROWTH < labels < at_last_test * _GROWTH


def standing(pairs: Iterable[tuple[Learner, Learner]], last: Standing) -> Standing:
    """`pairs` are each question's smaller and larger learner, which were taught the same labels.

    Models that were found worse stay so until they have drawn level, or the two would take turns.
    """
    leads: dict[Item, float] = {}
    for smaller, larger in pairs:
        theirs = _left_out_scores(smaller)
        for item, score in _left_out_scores(larger).items():
            if item in theirs:
                leads[item] = leads.get(item, 0) + score - theirs[item]
    if len(leads) < _LEAST_LABELS:
        return Standing()
    each = np.array(list(leads.values()))
    allowed = 0 if last.is_worse else _CLEAR_DEFICIT * each.std(ddof=1) / np.sqrt(len(each))
    return Standing(len(leads), bool(each.mean() < -allowed))


def _left_out_scores(learner: Learner) -> dict[Item, float]:
    """Higher is better. Classes get the Brier score, which tells more than right or wrong does."""
    labels, estimator = learner.labels, learner.pool.estimator
    if labels and isinstance(estimator, Classifier) and isinstance(learner.fit, ClassifierFit):
        given = estimator.classes.shares(list(labels.values())) > 0
        errors = ((learner.fit.left_out_probabilities() - given) ** 2).sum(axis=1) / 2
        return dict(zip(labels, (1 - errors).tolist(), strict=True))
    scores = {}
    for first in range(min(_FOLDS, len(labels))):
        checkpoint()
        fold = {item: learner.readings[item] for item in list(labels)[first::_FOLDS]}
        for item, guess in zip(fold, learner.without(fold).guess(fold), strict=True):
            if guess.label is not None:
                scores[item] = learner.pool.question.agreement(guess.label, labels[item])
    return scores
