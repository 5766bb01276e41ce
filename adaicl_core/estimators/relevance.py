"""Score items for a search for one class, by ridge regression on a fixed mix of the views.

The blend's probabilities are sharper, and find the first texts as quickly. But a search lasts until
the odd ones are found too. Those look like the many near misses that were read, so here a miss
counts for little, and nothing is fitted closely.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import issparse
from scipy.sparse.linalg import LinearOperator, cg

from adaicl_core.estimators.blend import OFFSET
from adaicl_core.estimators.features import Features, KernelSum
from adaicl_core.types import Floats

_HIT_NOISE, _MISS_NOISE = 2.0, 6.0  # beside views that share a variance of 1
_WORDS = 2.0  # beside 1 for any other view, since two texts have less in common in their words
_CUE_SPREAD = 0.016  # of each cue, beside answers of 0 and 1
_LARGEST_CUE = 5.0  # in standard deviations; a word that few texts have would give hundreds
_TOLERANCE = 1e-3


class Searched(NamedTuple):
    """Some items, as a search sees them."""

    features: Features
    cues: Sequence[Floats]  # scores that need no label, each on a scale of its own


def relevance(pool: Searched, labelled: Searched, hits: Floats) -> Floats:
    """A score for each item of the pool."""
    if not len(hits):
        return _prior(pool, pool)
    mix = np.array([_WORDS if issparse(view) else 1 for view in pool.features.views])
    known, noise = labelled.features, np.where(hits, _HIT_NOISE, _MISS_NOISE)

    def fitted(coefficients: Floats, asked: Features) -> Floats:
        return KernelSum(known, mix / mix.sum(), OFFSET, coefficients.reshape(-1, 1))(asked).ravel()

    shape = len(hits), len(hits)
    covariance = LinearOperator(shape, lambda one: fitted(one, known) + noise * one, dtype=float)
    coefficients, _ = cg(covariance, hits - _prior(labelled, pool), rtol=_TOLERANCE)
    return _prior(pool, pool) + fitted(coefficients, pool.features)


def _prior(asked: Searched, pool: Searched) -> Floats:
    pairs = zip(asked.cues, pool.cues, strict=True)
    standard = np.array([(cue - usual.mean()) / (usual.std() + 1e-9) for cue, usual in pairs])
    return np.asarray(_CUE_SPREAD * standard.clip(-_LARGEST_CUE, _LARGEST_CUE).sum(axis=0))
