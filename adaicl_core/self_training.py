"""Let the unlabelled pool correct the blend.

The blend's beliefs about a sample of the pool become soft labels, and kernel ridge regression fits
them. An item's own errors do not survive that fit; what it shares with its neighbours does.
"""

import numpy as np
from scipy.special import softmax

from adaicl_core.blend import OFFSET, kernel
from adaicl_core.features import Features
from adaicl_core.types import Floats

_SAMPLE = 500  # fixed, so that neither the cost nor the disagreement depends on the pool's size
_NOISE = 1.0
_SHARPNESS = 8.0  # turns beliefs into soft labels
_FIT_SHARE = 2 / 3


class Sample:
    """The part of the work that needs no label."""

    def __init__(self, pool: Features) -> None:
        items = len(pool.views[0])
        self.features = pool.only(np.random.default_rng(0).permutation(items)[:_SAMPLE])
        similarities = self.similarities(self.features).astype(np.float64)
        self.precision = np.linalg.inv(similarities + _NOISE * np.eye(len(similarities)))

    def similarities(self, features: Features) -> Floats:
        pairs = zip(features.views, self.features.views, strict=True)
        return np.asarray(np.mean([kernel(*pair) for pair in pairs], axis=0) + OFFSET)


class SelfTraining:
    """The fit to the blend's `beliefs` about the sample."""

    def __init__(self, sample: Sample, beliefs: Floats) -> None:
        self._sample, self._uniform = sample, 1 / beliefs.shape[1]
        targets = softmax(_SHARPNESS * beliefs, axis=1) - self._uniform
        self._coefficients = sample.precision @ targets
        left_out = targets - self._coefficients / sample.precision.diagonal()[:, None]
        # The share of the sample whose label the rest of it would not have guessed.
        self.disagreement = float(np.mean(left_out.argmax(axis=1) != beliefs.argmax(axis=1)))

    def correction(self, features: Features, beliefs: Floats) -> Floats:
        """What to add to the blend's `beliefs` about these items."""
        fit = self._sample.similarities(features) @ self._coefficients + self._uniform
        return np.asarray(_FIT_SHARE * (fit - beliefs))
