"""Which texts a model with a budget of requests is asked about."""

from collections.abc import Callable, Collection
from typing import NamedTuple

from adaicl_core.learning.learner import Learner
from adaicl_core.sources.answers import AnswerSource
from adaicl_core.types import Item

# Shares of the budget for labelled texts. Audits come late, so some is kept for them.
_FOR_FIRST_LABELS, _FOR_TRIALS = 0.1, 0.25
_AT_ONCE, _LABELS_TO_SPEND = 0.25, 40  # the rest is spent as labels show where the doubt lies


class Ask(NamedTuple):
    """A text to ask about. A trial is of a labelled one, and shows how far to trust the model."""

    item: Item
    is_trial: bool


def worth_asking(
    learner: Learner,
    source: AnswerSource,
    audited: Collection[Item],
    budget_left: int,
    best: Callable[[Learner, int, Collection[Item]], list[Item]],
) -> list[Ask]:
    """`best` gives so many items that a learner values most, less some that are passed over.

    An audit must get a real answer just as often as an open task, or it would not stand for them.
    So it is ranked as if it had no label, and its trial ends only if it is among the best.
    """
    asked, labels = source.asked, learner.labels
    budget, tried = budget_left + len(asked), len(source.trial)
    new = [item for item in labels if item not in asked]
    trials = [item for item in new if item in audited][: max(int(_FOR_TRIALS * budget) - tried, 0)]
    room = int(_FOR_FIRST_LABELS * budget) - tried - len(trials)
    trials += [item for item in new if item not in audited][: max(room, 0)]
    if trials := trials[:budget_left]:
        return [Ask(item, True) for item in trials]
    pace = min(_AT_ONCE + len(labels) / _LABELS_TO_SPEND * (1 - _AT_ONCE), 1)
    kept = _FOR_TRIALS if audited else _FOR_FIRST_LABELS
    due = min(int(pace * (1 - kept) * budget) - (len(asked) - tried), budget_left)
    found = best(learner.without(audited), due, asked - source.trial) if due > 0 else []
    return [Ask(item, False) for item in found]
