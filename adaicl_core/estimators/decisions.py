"""Choose the suggestions that score best, which need not be the likeliest.

A class's F1 is twice its hits over its size plus its suggestions. Suggesting it once more, with
chance p, adds about (2p - F1) / (size + suggestions). So a rare class is worth suggesting at a
lower chance than a common one. Sizes and F1 are not known, so the pool's probabilities stand in.
"""

from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from adaicl_core.types import Floats

Aim: TypeAlias = Literal["macro-f1", "accuracy"]
DEFAULT_AIM: Aim = "macro-f1"

_ROUNDS = 8
# Below these a pre-fill is more work than help, whatever it might add to a rare class's F1.
_LEAST_RATIO = 0.1  # to the likeliest class's chance
# But as labels come, even the likeliest texts of a very rare class sink under that ratio, and it
# would never be suggested. So once it has an example, so many times its share will do.
_LEAST_LIFT, _LEAST_RARE_RATIO = 3, 0.03
_LEAST_THRESHOLD = 0.15  # the chance of a further label


class Decision:
    """Fitted to a sample of the pool's (items, classes) probabilities.

    `most` is the number of classes in one suggestion, or None where one is right. With several, an
    aim of accuracy means micro-F1. `is_seen` marks the classes that have a labelled example.
    """

    def __init__(
        self,
        sample: Floats,
        aim: Aim,
        most: int | None = None,
        is_seen: NDArray[np.bool_] | bool = False,
    ) -> None:
        self._most, sizes = most, sample.sum(axis=0)
        self._thresholds, self._worth = np.zeros(len(sizes)), np.ones(len(sizes))
        lifted = (_LEAST_LIFT * sample.mean(axis=0)).clip(_LEAST_RARE_RATIO, _LEAST_RATIO)
        self._ratios = _LEAST_RATIO if most else np.where(is_seen, lifted, _LEAST_RATIO)
        if aim == "accuracy" and not most:
            return
        pooled = np.mean if aim == "accuracy" else np.asarray
        hits, count = np.zeros(len(sizes)), np.zeros(len(sizes))
        self._worth, tried = self._worth / np.sqrt(pooled(sizes) / sizes.mean() + 1e-9), []
        # Frank-Wolfe steps. Among many close calls a step can overshoot, so the best one stays.
        for number in range(_ROUNDS):
            chosen = self.chosen(sample)
            new_hits, new_count = (sample * chosen).sum(axis=0), chosen.sum(axis=0)
            score = np.sum(pooled(new_hits) / (pooled(sizes + new_count) + 1e-9))
            tried.append((score, self._thresholds, self._worth))
            step = 2 / (number + 2)
            hits, count = hits + step * (new_hits - hits), count + step * (new_count - count)
            totals = np.broadcast_to(pooled(sizes + count) + 1, sizes.shape)
            self._thresholds, self._worth = pooled(hits) / totals, totals.mean() / totals
        _, self._thresholds, self._worth = max(tried, key=lambda one: one[0])

    def gains(self, probabilities: Floats) -> Floats:
        """What suggesting each class adds to the score."""
        return np.asarray((probabilities - self._thresholds) * self._worth)

    def chosen(self, probabilities: Floats) -> NDArray[np.bool_]:
        """The class that gains most, and with several, the next ones that gain at all."""
        gains, rows = self.gains(probabilities), np.arange(len(probabilities))
        gains[probabilities < self._ratios * probabilities.max(axis=1, keepdims=True)] = -np.inf
        chosen = np.zeros(gains.shape, dtype=bool)
        chosen[rows, gains.argmax(axis=1)] = True
        gains[probabilities < _LEAST_THRESHOLD] = 0
        for _ in range(1, self._most or 1):
            gains[chosen] = 0
            chosen[rows, gains.argmax(axis=1)] |= gains.max(axis=1) > 0
        return chosen

    def margins(self, probabilities: Floats) -> Floats:
        """How far each item's best class leads the next."""
        second, first = np.partition(self.gains(probabilities), -2, axis=1)[:, -2:].T
        return np.asarray(first - second)
