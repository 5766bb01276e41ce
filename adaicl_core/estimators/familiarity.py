"""How like the pool a text is. A fit knows nothing of others, however sure it seems."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from adaicl_core.estimators.views import embeddings_of
from adaicl_core.types import Floats, Reading

_LEAST_POOL, _MOST_COMPARED = 50, 1000
_NEIGHBOURS = 3
_OUTLYING = 0.02  # of the pool's own texts are less than fully familiar
_STEEPNESS = 4


class Familiarity:
    """From 0 to 1, by the likeness to the nearest few texts of the pool."""

    def __init__(self, pool: Sequence[Reading]) -> None:
        self._points = embeddings_of(pool[:: 1 + len(pool) // _MOST_COMPARED])

    def __call__(self, readings: Sequence[Reading]) -> Floats:
        if len(self._points) < _LEAST_POOL or not readings:
            return np.ones(len(readings))
        likeness = _nearest(embeddings_of(readings) @ self._points.T)
        return np.asarray((likeness / self._least_usual).clip(0, 1) ** _STEEPNESS)

    @cached_property
    def _least_usual(self) -> float:
        cosines = self._points @ self._points.T
        np.fill_diagonal(cosines, -1)
        return max(float(np.quantile(_nearest(cosines), _OUTLYING)), 1e-6)


def _nearest(cosines: Floats) -> Floats:
    return np.asarray(np.partition(cosines, -_NEIGHBOURS, axis=1)[:, -_NEIGHBOURS:].mean(axis=1))
