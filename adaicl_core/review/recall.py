"""How many texts of a sought class may still be unread (Callaghan and Müller-Hansen 2020).

The texts read last are taken for a random sample of all that were unread before them. They were
the likeliest ones, so they hold more of the class than such a sample would, and the test errs on
the safe side.
"""

import math
from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.stats import hypergeom

_LEVEL = 0.05
_MOST_HITS_IN_SAMPLE = 100  # longer samples cost time, and seldom decide the test
_EARLIER_LOOKS = 10


class Recall(NamedTuple):
    """The share of a class's texts that have been found."""

    estimate: float
    low: float  # at 95% confidence


class Screening(NamedTuple):
    """How far the search for one class has come."""

    hits: Sequence[bool]  # for each text that was read likeliest first, the oldest first
    found: int  # those, and the texts of the class that were labelled in any other order
    unread: int
    undecided: int = 0  # texts that were read, and may be of the class

    def p_value(self, missed: int) -> float:
        """The chance of so few recent hits if `missed` texts of the class were still unread."""
        if missed > self.unread:
            return 0.0
        newest_first = np.flatnonzero(np.asarray(self.hits, dtype=bool)[::-1])
        # Of the samples that hold a given number of hits, the longest says most.
        sizes = np.append(newest_first, len(self.hits))[: _MOST_HITS_IN_SAMPLE + 1]
        hits = np.arange(len(sizes))
        return float(hypergeom.cdf(hits, self.unread + sizes, hits + missed, sizes).min())

    def reaches(self, target: float) -> bool:
        """Whether the test rules out a recall below the target."""
        return (
            allowed := math.floor(self.found / target - self.found + 1e-9) - self.undecided
        ) >= 0 and self.p_value(allowed + 1) < _LEVEL

    def recall(self, expected_missed: float) -> Recall:
        """`expected_missed` is the model's guess. It has no part in the lower bound."""
        most = self.most_missed()
        shares = (
            self.found / (self.found + missed) if missed else 1.0
            for missed in (min(expected_missed, most), most + self.undecided)
        )
        return Recall(*shares)

    def most_missed(self) -> int:
        """A late hit takes nothing from what has been shown, so earlier moments count too."""
        ends = [*np.flatnonzero(self.hits)[-_EARLIER_LOOKS:].tolist(), len(self.hits)]
        most = self.unread
        for end in reversed(ends):
            since = sum(self.hits[end:])
            then = Screening(self.hits[:end], 0, self.unread + len(self.hits) - end)
            most = min(most, max(then._first_ruled_out(most + since) - 1 - since, 0))
        return most

    def _first_ruled_out(self, most: int) -> int:
        return bisect_left(range(most + 1), True, 1, key=lambda n: self.p_value(n) < _LEVEL)
