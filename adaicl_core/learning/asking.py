"""Which texts a model with a budget of requests is asked about."""

from collections.abc import Callable, Collection
from math import ceil
from typing import NamedTuple

from adaicl_core.learning.learner import Learner
from adaicl_core.sources.answers import AnswerSource
from adaicl_core.types import Item

# Shares of the budget for labelled texts. Audits come late, and have a share of their own.
_FOR_FIRST_LABELS, _FOR_AUDITS = 0.1, 0.15
_AT_ONCE, _LABELS_TO_SPEND = 0.25, 20  # the rest is spent as labels show where the doubt lies


class Ask(NamedTuple):
    """A text to ask about. A trial is of a labelled one, and shows how far to trust the model."""

    item: Item
    is_trial: bool


def worth_asking(
    learner: Learner,
    source: AnswerSource,
    audited: Collection[Item] | None,
    budget_left: int,
    best: Callable[[Learner, int, Collection[Item]], list[Item]],
) -> list[Ask]:
    """`best` gives so many items that a learner values most, less some that are passed over.
    `audited` is None where no audits are drawn.

    An audit must get a real answer just as often as an open task, or it would not stand for them.
    So it is ranked as if it had no label, and its trial ends only if it is among the best.
    """
    asked, labels, tried = source.asked, learner.labels, len(source.trial)
    budget = budget_left + len(asked)
    for_first = ceil(_FOR_FIRST_LABELS * budget)
    for_trials = for_first + (0 if audited is None else int(_FOR_AUDITS * budget))
    new, audited = [item for item in labels if item not in asked], audited or ()
    trials = [item for item in new if item in audited][: max(for_trials - tried, 0)]
    trials += [item for item in new if item not in audited][
        : max(for_first - tried - len(trials), 0)
    ]
    if trials := trials[:budget_left]:
        return [Ask(item, True) for item in trials]
    pace = min(_AT_ONCE + (1 - _AT_ONCE) * len(labels) / _LABELS_TO_SPEND, 1)
    due = min(ceil(pace * (budget - for_trials)) - (len(asked) - tried), budget_left)
    found = best(learner.without(audited), due, asked - source.trial) if due > 0 else []
    return [Ask(item, False) for item in found]
