"""Add a tuned model to the blend, as far as labels that it never saw show that it helps.

The two opinions are pooled as a weighted mean of their log-probabilities. The weight is the most
likely one, given a prior and the held-out labels. On those, the blend goes without the label.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import log_softmax

from adaicl_core.types import Floats, Indices

LEAST_HELD_OUT = 15  # fewer labels show nothing
_WEIGHTS = np.linspace(0, 1, 21)
_USUAL_WEIGHT, _WEIGHT_SPREAD = 0.4, 0.2


class Judgement(NamedTuple):
    """What the held-out labels say of a tuned model."""

    held_out: int
    weight: float = 0.0  # its share in the pooled opinion; 0 if it does not help


def judge(blend: Floats, tuned: Floats, answers: Indices) -> Judgement:
    """`blend` are the held-out items' probabilities, and `tuned` their log-probabilities."""
    if len(answers) < LEAST_HELD_OUT:
        return Judgement(len(answers))
    rows = np.arange(len(answers))
    fits = np.array([_pooled(blend, tuned, weight)[rows, answers].sum() for weight in _WEIGHTS])
    best = np.argmax(fits - ((_WEIGHTS - _USUAL_WEIGHT) / _WEIGHT_SPREAD) ** 2 / 2)
    return Judgement(len(answers), round(float(_WEIGHTS[best]), 2) if fits[best] > fits[0] else 0.0)


def pooled(blend: Floats, tuned: Floats, weight: float) -> Floats:
    """Probabilities. A class that the blend rules out stays ruled out."""
    found = np.exp(_pooled(blend, tuned, weight)) * (blend > 0)
    return np.asarray(found / found.sum(axis=1, keepdims=True))


def _pooled(blend: Floats, tuned: Floats, weight: float) -> Floats:
    return np.asarray(log_softmax((1 - weight) * np.log(blend + 1e-9) + weight * tuned, axis=1))
