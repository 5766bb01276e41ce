"""When to serve an audit, and which: a task drawn at random, to show how good the others are."""

import math
from collections.abc import Sequence

import numpy as np

from adaicl_core.learning.learner import Learner
from adaicl_core.types import Floats, Item

LABELS_BEFORE_AUDITS = 30
LEAST_AUDITS = 10  # for advice, and for a figure that leads a page
_EVEN_SHARE = 0.5  # of the draws, so that no audit weighs more than 2


def is_audit_due(labels: int, labels_at_last_audit: int | None, share: float) -> bool:
    """Evenly spaced. Labels that come or go in bulk leave no backlog of audits, and no gap."""

    def turn(count: int) -> int:
        return math.floor((count - LABELS_BEFORE_AUDITS) * share + 1e-9)

    if not share or labels < LABELS_BEFORE_AUDITS:
        return False
    return labels_at_last_audit is None or turn(labels) != turn(labels_at_last_audit)


def audit_odds(learner: Learner | None, items: Sequence[Item], is_count: bool = False) -> Floats:
    """How much likelier each is to be drawn than if all had the same chance.

    Half of the draws are even. The others choose a class evenly, and then an item by its
    probability of that class, so that a rare class gets audits too. In a count they choose it by
    the model's doubt of that class, since the doubtful items make most of a share's error
    (Zrnic and Candès 2024).
    """
    odds = np.ones(len(items))
    if not learner or (on_pool := learner.pool_probabilities()) is None:
        return odds
    if held := [at for at, item in enumerate(items) if item in learner.pool]:
        probabilities = on_pool[learner.pool.rows(items)]
        shares = probabilities.mean(axis=0)
        if is_count:
            probabilities, shares = probabilities * (1 - probabilities), shares * (1 - shares)
        by_class = probabilities @ (1 / (shares + 1e-9)) + 1e-9
        odds[held] = _EVEN_SHARE + (1 - _EVEN_SHARE) * by_class / by_class.mean()
    return odds
