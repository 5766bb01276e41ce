"""Score items for a search for one class, by ridge regression on an even mix of the views.

The blend's probabilities are sharper, and find the first texts as quickly. But a search lasts until
the odd ones are found too. Those look like the many near misses that were read, so here a miss
counts for little, and nothing is fitted closely.
"""

import numpy as np
from scipy.sparse.linalg import LinearOperator, cg
from scipy.special import logit

from adaicl_core.estimators.blend import OFFSET
from adaicl_core.estimators.features import Features, KernelSum
from adaicl_core.types import Floats

_HIT_NOISE, _MISS_NOISE = 2.0, 6.0  # beside views that share a variance of 1
_PRIOR_SPREAD = 0.02  # of what is believed with no label, beside answers of 0 and 1
_TOLERANCE = 1e-3


def relevance(
    pool: Features, pool_prior: Floats, labelled: Features, labelled_prior: Floats, hits: Floats
) -> Floats:
    """A score for each item of the pool. The priors are the class's probability with no label."""
    odds, labelled_odds = (logit(one.clip(1e-6, 1 - 1e-6)) for one in (pool_prior, labelled_prior))
    scale = _PRIOR_SPREAD / (odds.std() + 1e-9)
    prior: Floats = scale * (odds - odds.mean())
    if not len(hits):
        return prior
    mix = np.full(len(pool.views), 1 / len(pool.views))
    noise = np.where(hits, _HIT_NOISE, _MISS_NOISE)

    def fitted(coefficients: Floats, asked: Features) -> Floats:
        return KernelSum(labelled, mix, OFFSET, coefficients.reshape(-1, 1))(asked).ravel()

    shape = len(hits), len(hits)
    covariance = LinearOperator(shape, lambda one: fitted(one, labelled) + noise * one, dtype=float)
    coefficients, _ = cg(covariance, hits - scale * (labelled_odds - odds.mean()), rtol=_TOLERANCE)
    return prior + fitted(coefficients, pool)
