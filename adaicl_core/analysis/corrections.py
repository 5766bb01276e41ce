"""How much each label counts, for tools that correct a model's predictions themselves."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from adaicl_core.review.reviewing import Review
from adaicl_core.types import Item


class Sampled(NamedTuple):
    """How a task's text came to be labelled."""

    probability: float
    weight: float | None = None  # of its label's gap to the prediction, in our own estimates


def sampled(review: Review) -> tuple[dict[int, Sampled], Sampled]:
    """For each task whose text has a label, and for any other.

    A label that is no audit was certain. An audit's chance is that of any draw taking any copy of
    its text, at the odds that it had. The others share what makes the chances add up to the number
    of labels, as dsl expects.
    """
    evidence, design = review.evidence, review.evidence.design
    is_clear = (evidence.classes.surely == evidence.classes.maybe).all(axis=1)
    # Minus the log of the chance that an even draw would miss a task from then on.
    since = np.append(np.cumsum(-np.log1p(-1 / design.sizes.clip(1 + 1e-9))[::-1])[::-1], 0)
    rates = Counter[Item]()
    for item, rate in zip(design.items, since[design.windows[0]].tolist(), strict=True):
        rates[item] += rate
    audits = zip(design.drawn.tolist(), design.weights.tolist(), strict=True)
    chances = {design.items[row]: -np.expm1(-rates[design.items[row]] / one) for row, one in audits}
    weights = 1 + design.coefficients()
    if not design.rest.any():  # nothing is left to estimate
        chances, weights = {}, np.ones(len(weights))
    found = {
        int(design.tasks[row]): Sampled(chances.get(design.items[row], 1.0), weights[row])
        for row in np.flatnonzero(is_clear & ~design.is_open)
    }
    others = len(design.tasks) + design.unread - len(found)
    missing = sum(1 - one.probability for one in found.values())
    return found, Sampled(min(missing / others, 1.0) if missing and others else 1.0)
