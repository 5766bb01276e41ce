"""The correction that audits make to a prediction's confidence."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from adaicl_core.questions import Question
from adaicl_core.types import Floats, Prediction

_SUREST = 1 - 1e-6


class Correction(NamedTuple):
    """Platt scaling: a line on the log-odds of the confidence. The default changes nothing."""

    shift: float = 0.0
    slope: float = 1.0

    def of(self, confidence: Floats) -> Floats:
        if self == NO_CORRECTION:
            return confidence
        return np.asarray(expit(self.shift + self.slope * log_odds(confidence)))

    def applied(self, guess: Prediction) -> Prediction:
        """A confidence of 1 belongs to a text that someone has labelled."""
        if self == NO_CORRECTION or guess.label is None or guess.confidence == 1:
            return guess
        return guess.changed(guess.label, float(self.of(np.array(guess.confidence))))

    def shown(self, guesses: Iterable[Prediction], question: Question) -> list[Prediction]:
        found = map(self.applied, guesses)
        return list(map(_in_agreement, found) if question.metric == "accuracy" else found)


NO_CORRECTION = Correction()


def log_odds(confidence: Floats) -> Floats:
    return np.asarray(logit(np.clip(confidence, 1 - _SUREST, _SUREST)))


def _in_agreement(guess: Prediction) -> Prediction:
    """With one right class: its probabilities rescaled, so that the label's is the confidence."""
    if guess.probabilities is None or guess.probabilities[guess.label] == guess.confidence:
        return guess
    others = guess.probabilities + 1e-12
    others[guess.label] = 0
    scaled = others / others.sum() * (1 - guess.confidence)
    scaled[guess.label] = guess.confidence
    return Prediction(guess.label, guess.confidence, scaled, guess.is_from_student)
