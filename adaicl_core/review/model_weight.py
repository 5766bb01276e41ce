"""Weigh the model's probabilities by how well they do on the audits.

This is the power tuning of PPI++ (Angelopoulos, Duchi and Zrnic 2023). A useless model gets a
weight near zero, and a count is then as good as one of the audits alone.
"""

from typing import NamedTuple

import numpy as np

from adaicl_core.review.design import Design
from adaicl_core.review.totals import Marks
from adaicl_core.types import Floats

_FAITH = 3.0  # in a slope of 1, as so many audits of a model that is always right
_STEEPEST = 2.0
_LEAST_VARIANCE = 0.01  # so that a class with one or two audits does not set the slope


class ModelWeight(NamedTuple):
    """One slope for all classes, since a rare class has too few audits for its own."""

    slope: float
    offsets: Floats  # by class

    def applied(self, probabilities: Floats) -> Floats:
        return (self.offsets + self.slope * probabilities).clip(0, 1)


def fit_model_weight(design: Design, marks: Marks) -> ModelWeight:
    """The slope that makes the shares' intervals narrowest, each beside its class's variance."""
    is_clear = (marks.surely == marks.maybe).all(axis=1)[design.drawn] & (design.drawn >= 0)
    rows, weights = design.drawn[is_clear], design.weights[is_clear]
    if not len(rows):
        return ModelWeight(1.0, np.zeros(marks.chance.shape[1]))
    given, chance = marks.surely[rows], marks.chance[rows]
    share, expected = (np.average(one, axis=0, weights=weights) for one in (given, chance))
    say = np.outer(weights**2, 1 / (expected * (1 - expected) + _LEAST_VARIANCE))
    along, spread = (
        np.sum(say * (chance - expected) * one) for one in (given - share, chance - expected)
    )
    slope = float(np.clip((along + _FAITH) / (spread + _FAITH), 0, _STEEPEST))
    return ModelWeight(slope, share - slope * expected)
