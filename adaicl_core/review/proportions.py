"""Each class's share of some unlabelled texts, from all their probabilities and the audits.

This is prediction-powered inference (Angelopoulos et al. 2023): the mean probability, plus the
audits' weighted mean of how far the truth lay from it. A poor model widens the interval, and does
not bias it.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import stats

from adaicl_core.types import Floats

Z = float(stats.norm.ppf(0.975))


class Predicted(NamedTuple):
    """Some items, with what is thought of each without its own label."""

    probabilities: Floats  # (items, classes)
    suggested: NDArray[np.bool_]  # the same shape
    given: NDArray[np.bool_]  # the same; all false for unlabelled items
    weights: Floats  # the tasks that an unlabelled item stands for, or an audit's sampling weight

    def only(self, rows: NDArray[np.bool_]) -> "Predicted":
        return Predicted(*(part[rows] for part in self))  # type: ignore[arg-type]

    def mean(self, values: Floats | NDArray[np.bool_]) -> Floats:
        return np.asarray(self.weights @ values / (self.weights.sum() or 1))


class Proportions(NamedTuple):
    """For each class, an estimate and its 95% interval."""

    value: Floats
    low: Floats
    high: Floats


def proportions(rest: Predicted, audits: Predicted) -> Proportions:
    """Wilson's interval, for as many plain labels as the audits are worth with the model's help.

    With no audit, the interval is from 0 to 1.
    """
    errors = audits.given - audits.probabilities
    bias = audits.mean(errors)
    value = (rest.mean(rest.probabilities) + bias).clip(0, 1)
    if not (count := len(audits.weights)):
        return Proportions(value, np.zeros_like(value), np.ones_like(value))
    weights, tasks = audits.weights / audits.weights.sum(), rest.weights.sum() or np.inf
    squares = (errors - bias) ** 2 * count / max(count - 1, 1)
    of_audits = weights**2 @ squares
    of_rest = weights @ squares / tasks  # a small rest strays from its rate
    # Where an item stands for several tasks, the mean probability is a sample's too.
    spread = (rest.probabilities - rest.mean(rest.probabilities)) ** 2
    of_sample = (rest.weights * (rest.weights - 1)).clip(0) @ spread / tasks**2
    # One made-up miss is added, since a few audits can all agree with a poor model by luck.
    miss = weights @ weights + 1 / tasks
    worth = (value * (1 - value) + miss) / (of_audits + of_rest + of_sample + miss**2)
    middle = (value * worth + Z**2 / 2) / (worth + Z**2)
    half = Z * np.sqrt(value * (1 - value) * worth + Z**2 / 4) / (worth + Z**2)
    low, high = (middle - half).clip(0, value), (middle + half).clip(value, 1)
    return Proportions(value, np.where(value > 0, low, 0), np.where(value < 1, high, 1))
