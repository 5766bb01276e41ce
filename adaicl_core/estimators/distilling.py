"""Learn a fit's probabilities from cheap views of a text, and tell where that copy may be wrong."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, softmax

from adaicl_core.estimators.decisions import Decision
from adaicl_core.estimators.familiarity import Familiarity
from adaicl_core.estimators.features import Features, KernelSum
from adaicl_core.estimators.views import Centred, embeddings_of
from adaicl_core.estimators.vocabulary import Vocabulary
from adaicl_core.types import Floats, Reading

_MIX, _OFFSET = np.array([0.5, 0.5]), 1.0
_RIDGES = (0.03, 0.1, 0.3, 1.0, 3.0)
_FLOOR = 0.02  # spread over the classes, so that no effort goes into tiny probabilities
_DRAWS, _LEAST_FAMILIAR = 64, 0.1


class Imitation(NamedTuple):
    """What the copy makes of some items."""

    probabilities: Floats  # (items, classes)
    chosen: NDArray[np.bool_]  # (items, classes)
    regret: Floats  # how much each item's suggestion is expected to gain from asking the teacher


class Distilled:
    """Ridge regression from an embedding and the words to the teacher's log-odds."""

    def __init__(
        self, readings: Sequence[Reading], taught: Floats, decision: Decision, several: bool
    ) -> None:
        """`taught` are the teacher's (items, classes) probabilities."""
        self._centred = Centred(readings)
        self._vocabulary = Vocabulary([one.item for one in readings])
        self._decision, self._several = decision, several
        self._familiarity = Familiarity.of(embeddings_of(readings))
        floor, features = _FLOOR / taught.shape[1], self._features(readings)
        odds = np.log(taught + floor)
        odds -= np.log(1 - taught + floor) if several else odds.mean(axis=1, keepdims=True)
        coefficients, errors = _ridge(np.tensordot(_MIX, features.products(features), 1), odds)
        self._odds = KernelSum(features, _MIX, _OFFSET, coefficients)
        drawn = np.random.default_rng(0).permutation(errors)[:_DRAWS]
        self._errors = np.vstack([drawn, -drawn])
        self.left_out = self._estimate(odds - errors)  # of each item, without its own target

    def __call__(self, readings: Sequence[Reading]) -> Imitation:
        """A text that is unlike the pool's is left to the teacher, which can tell."""
        found = self._estimate(self._odds(self._features(readings)))
        if not self._familiarity:
            return found
        is_strange = self._familiarity(embeddings_of(readings)) < _LEAST_FAMILIAR
        return found._replace(regret=np.where(is_strange, np.inf, found.regret))

    def _estimate(self, odds: Floats) -> Imitation:
        """The teacher's odds are taken to be ours plus one of our usual errors."""
        possible = odds[:, None] + self._errors
        possible = expit(possible) if self._several else softmax(possible, axis=2)
        mean, flat = possible.mean(axis=1), possible.reshape(-1, odds.shape[1])
        ours, theirs = self._decision.chosen(mean), self._decision.chosen(flat)
        changes = theirs.reshape(possible.shape).astype(float) - ours[:, None]
        gains = self._decision.gains(possible)
        return Imitation(mean, ours, (gains * changes).sum(axis=2).mean(axis=1))

    def _features(self, readings: Sequence[Reading]) -> Features:
        views = self._centred(readings), self._vocabulary([one.item for one in readings])
        return Features(views, np.empty((0, len(readings), 0)), np.zeros(len(readings), dtype=bool))


def _ridge(kernel: Floats, targets: Floats) -> tuple[Floats, Floats]:
    """The coefficients and the leave-one-out errors, for the ridge that has the least of those."""
    values, vectors = np.linalg.eigh(kernel + _OFFSET)
    projected, squares, fits = vectors.T @ targets, vectors**2, []
    for ridge in _RIDGES:
        inverse = 1 / (values + ridge)[:, None]
        coefficients = vectors @ (projected * inverse)
        fits.append((coefficients, coefficients / (squares @ inverse)))
    return min(fits, key=lambda fit: float(np.square(fit[1]).sum()))
