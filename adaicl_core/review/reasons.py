"""Say why the strategy wants a label for an item."""

from collections.abc import Sequence

import numpy as np

from adaicl_core.learning.learner import Learner
from adaicl_core.selection import DEFAULT_STRATEGY
from adaicl_core.selection.coverage import MOST_PROMISING, hard_items
from adaicl_core.types import Item


def reasons(learner: Learner, items: Sequence[Item], strategy: str) -> dict[Item, str]:
    """For those `items` that the learner can choose from. `strategy` is the name of its own."""
    situation, pool = learner.situation(), learner.pool
    is_default = strategy == DEFAULT_STRATEGY
    ordered = situation.by_usefulness() if is_default else situation.by_margin()
    places = {pool.items[row]: at for at, row in enumerate(ordered)}
    asked = [item for item in items if item in places]
    by = "usefulness" if is_default and learner.guide else "doubt"
    doubt = {item: f"No. {places[item] + 1:,} of {len(ordered):,} by {by}" for item in asked}
    if not is_default:
        return {item: f"Chosen by the strategy {strategy}. {doubt[item]}." for item in asked}
    hard, _, sets = hard_items(situation, ordered)
    search = learner.guide.search() if learner.guide else None
    promising = situation.by_promise(search)[:MOST_PROMISING] if search else hard[:0]

    def reason(item: Item, row: int, covered: int) -> str:
        if row in promising and row not in hard:
            return "It may be of a class that has few or no examples."
        near = f", and near {covered} of the other hardest" if covered else ""
        return f"{doubt[item]}{near}."

    rows = pool.rows(asked)
    return dict(zip(asked, map(reason, asked, rows, np.diff(sets(rows).indptr)), strict=True))
