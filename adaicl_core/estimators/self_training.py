"""A second opinion from the unlabelled pool.

The blend's beliefs about a sample of the pool become soft labels, and kernel ridge regression fits
them. An item's own errors do not survive that fit; what it shares with its neighbours does.
"""

import copy

import numpy as np
from scipy.special import softmax

from adaicl_core.estimators.blend import OFFSET, Blend
from adaicl_core.estimators.features import Features, KernelSum
from adaicl_core.types import Floats, Indices

_SAMPLE = 500  # fixed, so that the cost does not depend on the pool's size
_NOISE = 1.0
_SHARPNESS = 15.0  # turns beliefs into soft labels
_EVENNESS = 0.4  # of a class's mean belief is taken off, or a rare class would get no soft label
_MOST_MOVED = 64  # soft labels that are worked out again when a label is left out


class Sample:
    """The part of the work that needs no label."""

    def __init__(self, pool: Features, usual: Indices) -> None:
        self._rows = np.random.default_rng(0).permutation(usual)[:_SAMPLE]
        self.features = pool.only(self._rows)
        kernel = self.features.products(self.features).mean(axis=0) + OFFSET
        self.precision = np.linalg.inv(kernel + _NOISE * np.eye(len(kernel))).astype(np.float32)

    def of(self, pool: Features) -> "Sample":
        """Of the same pool with other priors."""
        twin = copy.copy(self)
        twin.features = pool.only(self._rows)
        return twin


class SelfTraining:
    """The fit to a blend's beliefs about the sample. Its opinions are centred probabilities."""

    def __init__(self, sample: Sample, blend: Blend) -> None:
        self._sample, self._blend = sample, blend
        beliefs = blend.beliefs(sample.features).astype(np.float32)
        self._logits = _SHARPNESS * (beliefs - _EVENNESS * beliefs.mean(axis=0))
        self._soft_labels = softmax(self._logits, axis=1)
        targets, views = self._soft_labels - 1 / beliefs.shape[1], len(sample.features.views)
        even = np.full(views, 1 / views)
        self.opinions = KernelSum(sample.features, even, OFFSET, sample.precision @ targets)

    def left_out(self, labelled: Features) -> Floats:
        """The opinion of each of the blend's labelled items, had its label not been given."""
        products = self._sample.features.products(labelled)
        heard = (self._sample.precision @ (products.mean(axis=0) + OFFSET)).T
        moved = self._blend.influence(products).T
        # Both are (labelled, sample). A label shifts the soft labels of the sample, and they shift
        # the labelled item's own opinion. Only the sample's rows that matter most are corrected.
        rows = np.argsort(-abs(heard * moved), axis=1)[:, :_MOST_MOVED]
        heard, moved = (np.take_along_axis(one, rows, axis=1) for one in (heard, moved))
        shifts = _SHARPNESS * moved[:, :, None] * self._blend.surprises[:, None].astype(np.float32)
        changes = softmax(self._logits[rows] - shifts, axis=2) - self._soft_labels[rows]
        return np.asarray(self.opinions(labelled) + (heard[:, None] @ changes)[:, 0])
