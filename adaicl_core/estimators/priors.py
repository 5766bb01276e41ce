"""Opinions about an item's class that need no label."""

from collections.abc import Sequence

import numpy as np
from scipy.special import softmax

from adaicl_core.estimators.views import Opinions, embeddings_of, unit_rows
from adaicl_core.types import Floats, Reading

_NAME_SHARPNESS = 20.0  # turns a cosine to a label's name into a logit
_CLUSTER_ROUNDS, _CLUSTER_SHARPNESS = 3, 10.0
# What a prior is expected to weigh before any label, and the last, which clusters the others.
_WEIGHTS, _WEIGHTS_BY_NAME_ALONE = (0.05, 0.2), (0.1, 0.25)


class ClassPriors:
    """Two for each opinion that the pool has, one by the labels' names, and one of them all."""

    def __init__(self, pool: Sequence[Reading], points: Floats, names: Floats) -> None:
        """`names` are the labels' embeddings, and `points` the pool's place for clustering."""
        self._opinions, self._names = Opinions(pool), names
        self._mean = embeddings_of(pool).mean(axis=0)
        own, last = _WEIGHTS if self._opinions else _WEIGHTS_BY_NAME_ALONE
        self.weights = np.array([*[own] * (2 * len(self._opinions.means) + 1), last])
        _, logits = self._logits(pool)
        self._centres: Floats = np.zeros((len(names), points.shape[1]), dtype=np.float32)
        for _ in range(_CLUSTER_ROUNDS):
            self._centres = unit_rows(softmax(self._clustered(logits, points), axis=1).T @ points)

    def __call__(self, readings: Sequence[Reading], points: Floats) -> Floats:
        """(priors, items, labels) probabilities."""
        each, together = self._logits(readings)
        return np.asarray(softmax(np.stack([*each, self._clustered(together, points)]), axis=2))

    def _logits(self, readings: Sequence[Reading]) -> tuple[list[Floats], Floats]:
        """Each source's own, and all together."""
        by_name = _NAME_SHARPNESS * (embeddings_of(readings) - self._mean) @ self._names.T
        if not self._opinions:
            return [by_name], by_name
        # Removing a model's bias decides most pools and harms skewed ones, so both stay.
        raw, biases = self._opinions.each(readings), self._opinions.means.values()
        unbiased = [own - bias for own, bias in zip(raw, biases, strict=True)]
        return [*raw, *unbiased, by_name], np.mean(unbiased, axis=0) + by_name / 2

    def _clustered(self, logits: Floats, points: Floats) -> Floats:
        """One step of soft k-means: lean towards the label whose items are nearest."""
        leaning: Floats = logits + _CLUSTER_SHARPNESS * (points @ self._centres.T)
        return leaning
