"""How much more reading a search will take. It is a forecast, and has no part in the stop."""

from bisect import bisect_left
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit, ndtri

from adaicl_core.review.recall import Screening
from adaicl_core.review.words import roughly
from adaicl_core.types import Floats

LEVELS = (0.8, 0.9, 0.95)
# Before any label: a hit's log-odds in the middle of the order, and how steeply they fall.
_USUAL, _SPREADS = np.array([-4.0, 2.5]), np.array([3.0, 0.5])


class RecallCost(NamedTuple):
    """What it takes to be sure of one recall."""

    recall: float
    more_labels: int | None  # 0 once it is met; None while it waits for missing answers


def costs(screening: Screening, target: float, is_waiting: bool = False) -> list[RecallCost]:
    """For the usual levels and the target. None is met while a text waits for a second answer."""
    each = ((level, labels_to_go(screening, level)) for level in sorted({*LEVELS, target}))
    return [RecallCost(level, None if is_waiting and not more else more) for level, more in each]


@lru_cache(maxsize=16)  # pages ask every few seconds
def labels_to_go(screening: Screening, target: float) -> int | None:
    """Until the test reaches the target, if hits go on thinning out as they have."""
    if screening.reaches(target):
        return 0
    if not replace(screening, unread=0).reaches(target):
        return None
    coming = _coming_hits(screening)
    every = np.concatenate([np.array(screening.hits, dtype=bool), coming])

    def reaches_after(more: int) -> bool:
        hits, found = every[: len(screening.hits) + more], screening.found + coming[:more].sum()
        return Screening(hits, found, screening.unread - more, screening.undecided).reaches(target)

    more = bisect_left(range(screening.unread), True, key=reaches_after)
    return min(roughly(more), screening.unread)


def _coming_hits(screening: Screening) -> NDArray[np.bool_]:
    """For each unread text in its turn, whether a hit is due.

    If the scores of hits and misses are both normal, a hit's log-odds are close to a line in the
    normal quantile of its place in the order. That line is fitted to the texts read so far.
    """
    hits, read = np.array(screening.hits, dtype=float), len(screening.hits)
    size = read + screening.unread
    places = np.column_stack([np.ones(size), -ndtri((np.arange(size) + 0.5) / size)])
    weights = np.linspace(1, 0, read, endpoint=False)[::-1]  # the first orders knew little

    def misfit(line: Floats) -> tuple[float, Floats]:
        odds, off = places[:read] @ line, (line - _USUAL) / _SPREADS
        loss = weights @ (np.logaddexp(0, odds) - hits * odds) + off @ off / 2
        return loss, weights * (expit(odds) - hits) @ places[:read] + off / _SPREADS

    expected = expit(places[read:] @ minimize(misfit, _USUAL, jac=True).x).cumsum()
    return np.diff(expected.round(), prepend=0) > 0
