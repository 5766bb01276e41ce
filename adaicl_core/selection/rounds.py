"""Turn a rule that picks a batch into a strategy that can be asked after every label.

Nothing is remembered between calls. The round under way is found again from the order of the
labels, so the server, a restarted server and the simulator all pick the same.
"""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from adaicl_core.selection.kmeans import representatives
from adaicl_core.selection.situation import Situation, Strategy
from adaicl_core.types import Indices

# One round's picks, given what is left of the budget: at least one, and no more than that.
Batch: TypeAlias = Callable[[Situation, int], Indices]


def in_rounds(pick: Batch) -> Strategy:
    """A round ends after as many labels as it picked, whichever items they were given to."""

    def strategy(situation: Situation, count: int) -> Indices:
        if not len(situation.candidates):
            return situation.candidates
        labels, budget = len(situation.labelled), situation.options.strategy_budget
        began = labels - max(0, labels - situation.options.start) % budget
        spent_at = began + budget
        while True:
            then = situation.rewound(began)
            batch = pick(then, min(spent_at - began, len(then.candidates)))
            began += len(batch)
            if began > labels:
                return _leading(batch, situation, count, then.by_confidence)

    return strategy


def after_start(strategy: Strategy) -> Strategy:
    """Put the k-means start, if the options ask for one, before a strategy."""

    def started(situation: Situation, count: int) -> Indices:
        options = situation.options
        if len(situation.labelled) >= options.start:
            return strategy(situation, count)
        rows = situation.rewound(0).candidates
        start = representatives(situation.embeddings.points[rows], options.start, options.seed)
        return _leading(rows[start], situation, count, lambda: situation.candidates)

    return started


def _leading(
    batch: Indices, situation: Situation, count: int, rest: Callable[[], Indices]
) -> Indices:
    """What is still open of `batch`, and then of `rest`, which fills the server's reserve."""
    order = batch[np.isin(batch, situation.candidates)]
    if len(order) < count:
        others = rest()
        wanted = np.isin(others, situation.candidates) & ~np.isin(others, order)
        order = np.concatenate([order, others[wanted]])
    return order[:count]
