"""How many texts of a sought class may still be unread (Callaghan and Müller-Hansen 2020).

The texts read last are taken for a random sample of all that were unread before them. They were
the likeliest ones, so they hold more of the class than such a sample would, and the test errs on
the safe side.
"""

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.stats import hypergeom

# The test is repeated after every label. As in Pocock (1977), its level is lowered until a search
# in random order stops under its target in 5% of runs at most, whatever the class's size.
_LEVEL = 0.038
_MOST_HITS_IN_SAMPLE = 40  # longer samples cost time, and seldom decide the test


class Recall(NamedTuple):
    """The share of a class's texts that have been found."""

    estimate: float
    low: float  # at 95% confidence


@dataclass(frozen=True)
class Screening:
    """How far the search for one class has come."""

    hits: Sequence[bool] | NDArray[np.bool_]  # of the texts read likeliest first, the oldest first
    found: int  # those, and the texts of the class that were labelled in any other order
    unread: int
    undecided: int = 0  # texts that were read, and may be of the class

    def rules_out(self, missed: int) -> bool:
        """Whether recent hits are too few for so many texts of the class to be still unread."""
        if missed > self.unread:
            return True
        newest_first = np.flatnonzero(np.asarray(self.hits, dtype=bool)[::-1])
        # Of the samples that hold a given number of hits, the longest says most.
        sizes = np.append(newest_first, len(self.hits))[: _MOST_HITS_IN_SAMPLE + 1]
        hits, then_unread = np.arange(len(sizes)), self.unread + sizes
        # Short samples are many, and so are those with hits, so each gets less of the level.
        levels = _LEVEL * sizes / then_unread / (1 + hits)
        return bool((hypergeom.cdf(hits, then_unread, hits + missed, sizes) < levels).any())

    def reaches(self, target: float) -> bool:
        """Whether the test rules out a recall below the target."""
        allowed = math.floor(self.found / target - self.found + 1e-9) - self.undecided
        return allowed >= 0 and self.rules_out(allowed + 1)

    def recall(self, expected_missed: float) -> Recall:
        """`expected_missed` is the model's guess. It has no part in the lower bound."""
        most = self.most_missed
        shares = (
            self.found / (self.found + missed) if missed else 1.0
            for missed in (min(expected_missed, most), most + self.undecided)
        )
        return Recall(*shares)

    @cached_property
    def most_missed(self) -> int:
        return bisect_left(range(1, self.unread + 1), True, key=self.rules_out)
