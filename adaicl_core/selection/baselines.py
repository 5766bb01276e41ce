"""Selection that looks at no graph."""

import numpy as np

from adaicl_core.selection.situation import Situation
from adaicl_core.types import Indices


def random_order(situation: Situation, count: int) -> Indices:
    """One shuffle of the pool, which labels do not change."""
    # A stream of its own: the simulator draws its pool with the same seed.
    rng = np.random.default_rng([situation.options.seed, 1])
    order = rng.permutation(len(situation.embeddings.points))
    return order[np.isin(order, situation.candidates)][:count]


def hardest(situation: Situation, budget: int) -> Indices:
    return situation.by_confidence()[:budget]


def smallest_margin(situation: Situation, count: int) -> Indices:
    return situation.by_margin()[:count]
