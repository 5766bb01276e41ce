"""A second opinion for more classes than fit into a prompt, where most have one label or none.

A class has a centre: the embeddings of its name, its labelled items and unlabelled ones near it.
"""

import numpy as np
from scipy.special import log_softmax, softmax

from adaicl_core.estimators.features import Features
from adaicl_core.estimators.views import unit_rows
from adaicl_core.types import Floats

_SHARPNESS = 20.0  # turns a cosine to a centre into a logit
_ROUNDS = 3  # of soft k-means
_POOL_WEIGHT = 1.5  # what its unlabelled items add to an average centre, counted in labels
_MOST_ITEM_WEIGHT = 0.3  # of one unlabelled item, which in a small pool would rival a label
_FAITH_IN_NAMES = 3  # labels that it takes to halve the trust in names that say nothing
_UNSEEN_PENALTY = 20.0  # in logits, for a class with no label whose name says nothing


class Centres:
    """Its opinions are log-probabilities. All points are centred embeddings, in unit rows."""

    def __init__(self, sample: Floats, names: Floats, labelled: Floats, given: Floats) -> None:
        self._given, trust = given, _trust_in_names(labelled @ names.T, given)
        is_unseen = given.sum(axis=0) == 0
        self._bias = np.float32(-_UNSEEN_PENALTY * (1 - trust) ** 2) * is_unseen
        self._sums = anchors = trust * names + given.T @ labelled
        weight = min(_POOL_WEIGHT * len(names) / len(sample), _MOST_ITEM_WEIGHT)
        for _ in range(_ROUNDS):
            drawn = softmax(self._logits(sample @ unit_rows(self._sums).T), axis=1)
            self._sums = anchors + weight * drawn.T @ sample

    def opinions(self, features: Features) -> Floats:
        return self._logits(features.views[0] @ unit_rows(self._sums).T)

    def left_out(self, labelled: Features) -> Floats:
        """The opinion of each labelled item, with the item taken out of its centres."""
        dots = labelled.views[0] @ self._sums.T
        squares = (self._sums**2).sum(axis=1) + self._given * (1 - 2 * dots)
        return self._logits((dots - self._given) / np.sqrt(squares.clip(1e-6)))

    def _logits(self, cosines: Floats) -> Floats:
        return np.asarray(log_softmax(_SHARPNESS * cosines + self._bias, axis=1))


def _trust_in_names(similarities: Floats, given: Floats) -> float:
    """1 if labelled items are nearest to their own labels' names, and 0 if that is chance."""
    ranks = similarities.argsort(axis=1).argsort(axis=1) / (similarities.shape[1] - 1)
    above_chance = float(((2 * ranks - 1) * given).sum())
    return max(above_chance + _FAITH_IN_NAMES, 0) / (float(given.sum()) + _FAITH_IN_NAMES)
