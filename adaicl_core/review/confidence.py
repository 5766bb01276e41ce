"""Correct the suggestions' confidence by how often the audits found them right."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_expit, logit

from adaicl_core.review.estimate import Audit, relative_weights
from adaicl_core.types import Floats, Guess

# The priors, in log-odds. A few audits move the confidence a little, and many settle it.
_SHIFT_SPREAD, _SLOPE_SPREAD = 0.7, 0.3
_LEAST_SLOPE = 0.1  # so that the order of the suggestions by confidence stays the same
_SUREST = 1 - 1e-6


class Correction(NamedTuple):
    """Platt scaling: a line on the log-odds of the confidence. The default changes nothing."""

    shift: float = 0.0
    slope: float = 1.0

    def of(self, confidence: Floats) -> Floats:
        return np.asarray(expit(self.shift + self.slope * _log_odds(confidence)))

    def applied(self, guess: Guess) -> Guess:
        """A confidence of 1 belongs to a text that someone has labelled."""
        if self == NO_CORRECTION or guess.answer is None or guess.confidence == 1:
            return guess
        return Guess(guess.answer, float(self.of(np.array(guess.confidence))))


NO_CORRECTION = Correction()


def fit_correction(audits: Sequence[Audit]) -> Correction:
    if not audits:
        return NO_CORRECTION
    signs = np.array([1 if audit.guess.answer == audit.answer else -1 for audit in audits])
    odds = _log_odds(np.array([audit.guess.confidence for audit in audits]))
    weights, middle = relative_weights(audits), float(odds.mean())

    def loss(line: Floats) -> float:
        shift, slope = line
        fit = weights @ log_expit(signs * (middle + shift + slope * (odds - middle)))
        return float(((shift / _SHIFT_SPREAD) ** 2 + ((slope - 1) / _SLOPE_SPREAD) ** 2) / 2 - fit)

    shift, slope = minimize(loss, [0, 1], bounds=[(None, None), (_LEAST_SLOPE, None)]).x
    return Correction(float(middle + shift - slope * middle), float(slope))


def agreeing_with(guess: Guess, probabilities: Floats) -> Floats:
    """One text's probabilities, rescaled so that its suggested class has the guess's confidence."""
    others = np.where(np.arange(len(probabilities)) == guess.answer, 0, probabilities + 1e-12)
    scaled = others / others.sum() * (1 - guess.confidence)
    scaled[guess.answer] = guess.confidence
    return np.asarray(scaled)


def _log_odds(confidence: Floats) -> Floats:
    return np.asarray(logit(np.clip(confidence, 1 - _SUREST, _SUREST)))
