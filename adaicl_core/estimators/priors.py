"""Opinions about an item's class that need no label."""

from collections.abc import Sequence

import numpy as np
from scipy.special import softmax

from adaicl_core.estimators.views import all_scored, embeddings_of, log_probs_of, unit_rows
from adaicl_core.types import Floats, Reading

_NAME_SHARPNESS = 20.0  # turns a cosine to a label's name into a logit
_CLUSTER_ROUNDS, _CLUSTER_SHARPNESS = 3, 10.0
# What each is expected to weigh before any label, in the order of `ClassPriors.__call__`.
_WEIGHTS, _WEIGHTS_WITHOUT_MODEL = np.array([0.05, 0.05, 0.05, 0.2]), np.array([0.1, 0.25])


class ClassPriors:
    """They use the language model only if the whole pool has been read by it."""

    def __init__(self, pool: Sequence[Reading], points: Floats, names: Floats) -> None:
        """`names` are the labels' embeddings, and `points` the pool's place for clustering."""
        self.uses_model, self._names = all_scored(pool), names
        self.weights = _WEIGHTS if self.uses_model else _WEIGHTS_WITHOUT_MODEL
        self._mean = embeddings_of(pool).mean(axis=0)
        if self.uses_model:
            self._bias = log_probs_of(pool).mean(axis=0)
        _, logits = self._logits(pool)
        self._centres: Floats = np.zeros((len(names), points.shape[1]), dtype=np.float32)
        for _ in range(_CLUSTER_ROUNDS):
            self._centres = unit_rows(softmax(self._clustered(logits, points), axis=1).T @ points)

    def __call__(self, readings: Sequence[Reading], points: Floats) -> Floats:
        """(priors, items, labels) probabilities."""
        each, together = self._logits(readings)
        return np.asarray(softmax(np.stack([*each, self._clustered(together, points)]), axis=2))

    def _logits(self, readings: Sequence[Reading]) -> tuple[list[Floats], Floats]:
        """Each model's own, and both together."""
        by_name = _NAME_SHARPNESS * (embeddings_of(readings) - self._mean) @ self._names.T
        if not self.uses_model:
            return [by_name], by_name
        # Removing the model's bias decides most pools and harms skewed ones, so both stay.
        raw = log_probs_of(readings)
        unbiased = raw - self._bias
        return [raw, unbiased, by_name], unbiased + by_name / 2

    def _clustered(self, logits: Floats, points: Floats) -> Floats:
        """One step of soft k-means: lean towards the label whose items are nearest."""
        leaning: Floats = logits + _CLUSTER_SHARPNESS * points @ self._centres.T
        return leaning
