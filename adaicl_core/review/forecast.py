"""About how many more labels a job will take. These are guesses, and no guarantee rests on them."""

import math
from bisect import bisect_left

import numpy as np

from adaicl_core.review.betting import audits_to_go
from adaicl_core.review.estimate import Estimate, least_at_any_look
from adaicl_core.review.reviewing import Review

# Errors fall about as this power of the labels: doubling those mends a tenth of the errors.
_PACE = 0.15
_PROVABLE = 2 / 3  # of the errors that a target allows: with more, its proof takes too many audits


def open_texts(found: Review) -> int:
    replies = found.records.replies
    return len(replies.tasks.tasks_of.keys() - replies.left_at.keys())


def audits_to_meet(found: Review, estimate: Estimate, target: float) -> float:
    """If the suggestions stay as good as they seem.

    An estimate that is near the target is seldom the truth. So where the interval reaches well
    above the target, the score is taken to lie half way there.
    """
    score = max(estimate.accuracy, (target + estimate.high) / 2)
    if estimate.high <= target or estimate.accuracy < 2 * target - estimate.high:
        return math.inf
    if found.records.question.metric != "accuracy":
        low = score - estimate.accuracy + least_at_any_look(estimate)
        return audits_to_clear(estimate._replace(accuracy=score, low=low), target)
    evidence, design = found.evidence, found.evidence.design
    wrong, every = ~evidence.right.surely[:, 0], np.ones_like(design.is_open)
    # A few audits with no error do not mean that none will come.
    errors = every * max(1 - score, 0.5 / (estimate.audited + 1))
    return audits_to_go(design, wrong, every, 1 - target, errors, evidence.unknown * target)


def audits_to_clear(estimate: Estimate, level: float) -> float:
    """Until the whole interval lies above that level."""
    if estimate.accuracy <= level:
        return math.inf
    ratio = (estimate.accuracy - estimate.low) / (estimate.accuracy - level)
    return estimate.audited * (ratio**2 - 1)


def labels_to_improve(found: Review, estimate: Estimate, allowed_error: float) -> float:
    """Until the suggestions are good enough for the audits to show it."""
    error = max(1 - estimate.accuracy, allowed_error, 1e-9)
    ratio = error / max(_PROVABLE * allowed_error, 1e-9)
    return float(found.labels * (ratio ** (1 / _PACE) - 1))


def audits_to_narrow(found: Review, margin: float, wanted: float) -> int:
    """A share's interval narrows as the audits grow, and as the texts that it is about run out."""
    audits, left = len(found.designs.audits), open_texts(found)

    def is_enough(more: int) -> bool:
        return margin * (1 - more / left) * math.sqrt(audits / (audits + more)) <= wanted

    return bisect_left(range(left), True, key=is_enough)
