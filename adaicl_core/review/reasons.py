"""Say why the strategy wants a label for an item."""

from collections.abc import Sequence

import numpy as np

from adaicl_core.learning.learner import Learner
from adaicl_core.review.words import counted
from adaicl_core.selection import DEFAULT_STRATEGY
from adaicl_core.selection.coverage import MOST_PROMISING, hard_items
from adaicl_core.types import Item


def reasons(learner: Learner, items: Sequence[Item], strategy: str) -> dict[Item, str]:
    """For those `items` that the learner can choose from. `strategy` is the name of its own."""
    situation, pool = learner.situation(), learner.pool
    candidates = {pool.items[row] for row in situation.candidates}
    asked = [item for item in items if item in candidates]
    if strategy != DEFAULT_STRATEGY:
        return dict.fromkeys(asked, f"The strategy {strategy} chose it.")
    hard, _, sets = hard_items(situation, situation.by_usefulness())
    search = learner.guide.search() if learner.guide else None
    promising = situation.by_promise(search)[:MOST_PROMISING] if search else hard[:0]

    def reason(row: int, covered: int) -> str:
        if row in promising and row not in hard:
            return "It may be of a class that has few or no examples."
        if covered:
            return f"It is like {counted(covered, 'other text')} that the model finds hard."
        return "The model is likely to learn much from it."

    rows = pool.rows(asked)
    return dict(zip(asked, map(reason, rows, np.diff(sets(rows).indptr).tolist()), strict=True))
