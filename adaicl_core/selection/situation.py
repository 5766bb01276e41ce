"""What a strategy is given, and what it returns."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy.sparse import csr_array

from adaicl_core.types import Floats, Indices


@dataclass(frozen=True)
class Situation:
    """The pool as it stands. Indices are rows of `beliefs` and of `graph`."""

    beliefs: Floats  # (items, labels)
    graph: csr_array  # row v marks the items that have v among their nearest neighbours
    candidates: Indices  # the items that may be picked
    labelled: Indices  # oldest first
    in_hand: Indices  # being labelled right now

    def margins(self) -> Floats:
        """Each item's lead of its likeliest label over the next. Small is hard."""
        ordered = np.sort(self.beliefs, axis=1)
        margins: Floats = ordered[:, -1] - ordered[:, -2]
        return margins


class Strategy(Protocol):
    def __call__(self, situation: Situation, count: int) -> Indices:
        """`count` distinct candidates, or all there are, the most useful first."""
