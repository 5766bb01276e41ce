"""Correct the suggestions' confidence by how often the audits found them right."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_expit

from adaicl_core.learning.correction import NO_CORRECTION, Correction, log_odds
from adaicl_core.review.estimate import Audit, relative_weights
from adaicl_core.types import Floats

# The priors, in log-odds. A few audits move the confidence a little, and many settle it.
_SHIFT_SPREAD, _SLOPE_SPREAD = 0.7, 0.3
_LEAST_SLOPE = 0.1  # so that the order of the suggestions by confidence stays the same


def fit_correction(audits: Sequence[Audit]) -> Correction:
    if not audits:
        return NO_CORRECTION
    signs = np.array([1 if audit.guess.label == audit.answer else -1 for audit in audits])
    odds = log_odds(np.array([audit.guess.confidence for audit in audits]))
    weights, middle = relative_weights(audits), float(odds.mean())

    def loss(line: Floats) -> float:
        shift, slope = line
        fit = weights @ log_expit(signs * (middle + shift + slope * (odds - middle)))
        return float(((shift / _SHIFT_SPREAD) ** 2 + ((slope - 1) / _SLOPE_SPREAD) ** 2) / 2 - fit)

    shift, slope = minimize(loss, [0, 1], bounds=[(None, None), (_LEAST_SLOPE, None)]).x
    return Correction(float(middle + shift - slope * middle), float(slope))
