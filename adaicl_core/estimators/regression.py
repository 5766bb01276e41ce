"""Numbers: the blend, around the language model's own estimate.

Beside the usual views it gets one more, which rescales that estimate and the likeness of a pair's
texts.
"""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from scipy.special import erf

from adaicl_core.estimators.blend import Blend, Expected
from adaicl_core.estimators.features import Features, Frame
from adaicl_core.estimators.protocols import Fit, Known, KShot
from adaicl_core.estimators.views import Opinions, memorised
from adaicl_core.types import NO_PREDICTION, Floats, Prediction, Reading, Scores, Use

# On a scale from 0 to 1. The estimate starts at its full weight.
_EXPECTED = Expected(prior_weights=np.ones(1), variance=0.02)
_TOLERANCE = 0.1  # the confidence is the chance of being within this share of the scale
_LIKENESS_SPREAD = 0.25
_K_SHOT_PENALTY = 0.2  # the sum of squared changes at which a k-shot reading is half believed


class Scale(Protocol):
    """What the estimator needs to know of a question whose answer is a number."""

    @property
    def bounds(self) -> tuple[float, float] | None: ...

    def expected(self, log_probs: Floats) -> Floats:
        """The language model's estimates, from 0 to 1."""

    def rounded(self, value: float, known: Sequence[float]) -> float: ...


class Regression:
    """The estimator for numbers, on one pool."""

    def __init__(self, pool: Sequence[Reading], scale: Scale) -> None:
        self.scale, self._frame, self.opinions = scale, Frame(pool), Opinions(pool)
        terms = self._terms(pool)
        self._mean, self._spread = terms.mean(axis=0), terms.std(axis=0) + 1e-6
        standard = (terms - self._mean) / self._spread
        if self.opinions:
            # Likeness counts as far as it agrees with the model; if not, this is no such task.
            weights = np.array([max(np.mean(standard[:, 0] * standard[:, 1]), 0), 1])
            self._weights = weights * self._spread[1] / ((standard @ weights).std() + 1e-6)
        else:
            self._weights = np.array([_LIKENESS_SPREAD, 0])
        self.centre, self.pool = float(self._mean[1]), self.features(pool)
        self.points = self._frame.points(self.pool.views)

    def features(self, readings: Sequence[Reading]) -> Features:
        if not readings:
            return self.pool.only(np.arange(0))
        standard = (self._terms(readings) - self._mean) / self._spread
        linear = np.column_stack([np.ones(len(readings)), standard]).astype(np.float32)
        prior = (standard @ self._weights)[None, :, None]
        return Features((*self._frame.views(readings), linear), prior, memorised(readings))

    def fit(self, known: Known) -> "RegressionFit":
        return RegressionFit(self, known)

    def _terms(self, readings: Sequence[Reading]) -> Floats:
        terms = np.array([(float(reading.first(Use.LIKENESS).sum()), 0.5) for reading in readings])
        if self.opinions:
            terms[:, 1] = self.scale.expected(self.opinions.mean(readings))
        return terms


class RegressionFit(Fit):
    """What one set of labels says about a number."""

    def __init__(self, pool: Regression, known: Known) -> None:
        self._pool, self._known = pool, known
        values: list[float] = list(known.answers)
        low, high = pool.scale.bounds or (min(values, default=0), max(values, default=0))
        self._low, self._width = low, high - low or abs(low) or 1
        targets = (np.array(values) - self._low) / self._width - pool.centre
        self._blend = Blend(pool.features(known.readings), targets[:, None], _EXPECTED)

    def pool_beliefs(self) -> Floats:
        return self._confidences(self._pool.pool)[:, None]

    def guesses(self, readings: Sequence[Reading], k_shot: KShot | None) -> list[Prediction]:
        pool = self._pool
        if not self._known.answers and not pool.scale.bounds:
            return [NO_PREDICTION] * len(readings)
        features = pool.features(readings)
        means = pool.centre + self._blend.beliefs(features)[:, 0]
        if k_shot and self._known.answers and pool.opinions:
            # What the examples change counts as far as it made up the labelled items' errors.
            judged = self._changes(k_shot.held_out, self._known.readings)
            weight = judged @ self._blend.surprises[:, 0] / (judged @ judged + _K_SHOT_PENALTY)
            means += max(float(weight), 0) * self._changes(k_shot.asked, readings)
        values = self._low + self._width * means
        return [
            Prediction(pool.scale.rounded(float(value), self._known.answers), float(confidence))
            for value, confidence in zip(values, self._confidences(features), strict=True)
        ]

    def _changes(self, found: Sequence[Scores | None], own: Sequence[Reading]) -> Floats:
        plain = self._pool.opinions.mean(own)
        pairs = zip(found, plain, strict=True)
        guided = np.stack([scores.log_probs if scores else row for scores, row in pairs])
        return self._pool.scale.expected(guided) - self._pool.scale.expected(plain)

    def _confidences(self, features: Features) -> Floats:
        ignorance, noise = self._blend.variances(features)
        return np.asarray(erf(_TOLERANCE / np.sqrt(2 * (ignorance + noise))))
