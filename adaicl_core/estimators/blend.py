"""Blend priors and labels into a belief per item.

This is the kernel regression of the AdaICL paper's Equation 2, made Bayesian: a Gaussian process
whose mean is a weighted sum of the priors, and whose kernel is a weighted sum of the views. Both
sets of weights follow the marginal likelihood, so nothing is tuned per project, and a prior or a
view that the labels do not bear out fades.
"""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy.linalg import lapack
from scipy.optimize import nnls

from adaicl_core.estimators.features import Features, KernelSum
from adaicl_core.estimators.views import landmarks
from adaicl_core.types import Floats

MOST_EXACT = 400  # labels: the exact process costs their cube
OFFSET = 0.1  # the kernel's constant, which learns how common each label is
_RUN = 2.0  # the variance of a first run's own constant
_NOISE = 0.5  # before any label, beside views that share a variance of 1 evenly
_FAITH_IN_VIEWS, _FAITH_IN_NOISE = 2.0, 4.0  # how many observations those first values are worth
_PRIOR_WEIGHT_SPREAD = 0.15  # how far a prior's weight is expected to stray from its first value
_ROUNDS = 2  # of updates to the weights; more change nothing that can be measured
_UNSHARED = 0.5  # roughly, the variance of an item that a few hundred centres leave unexplained
_MOST_STEPS, _TOLERANCE, _PROBES = 20, 0.03, 2  # of conjugate gradients

Operator: TypeAlias = Callable[[Floats], Floats]


class Expected(NamedTuple):
    """What a kind of question expects before any label."""

    prior_weights: Floats
    variance: float  # of a target around the priors
    offset: float = OFFSET


class Blend:
    """The posterior, given labelled items' features and their centred (items, outputs) targets.

    Past `MOST_EXACT` labels, a spread of them sets the weights and the variances, and all of them
    are fitted by conjugate gradients.
    """

    def __init__(
        self, labelled: Features, targets: Floats, expected: Expected, run: int = 0
    ) -> None:
        """The first `run` labels share an answer, and may owe that to how they were found."""
        rows, self._offset = landmarks(len(labelled), MOST_EXACT), expected.offset
        self.is_exact, self._centres = len(rows) == len(labelled), labelled.only(rows)
        # Those, and labels that the model was tuned on, say nothing of how far to trust a prior.
        self.is_typical = ~labelled.is_memorised & (np.arange(len(labelled)) >= run)
        typical = np.flatnonzero(self.is_typical[rows])
        products = self._centres.products(self._centres)
        self._mix, self._noise, self._prior_weights, self._scale = _likeliest_weights(
            products[:, typical][:, :, typical],
            self._centres.priors[:, typical],
            targets[rows[typical]],
            expected,
        )
        covariance: Floats = self._kernel(products) + self._noise * np.eye(len(rows))
        if run and self.is_exact:
            # The run gets a constant that no other item shares. It fades as more labels come.
            covariance[:run, :run] += _RUN * run / len(rows)
        self._precision = _inverse(covariance)
        residuals = targets - self.prior(labelled)
        coefficients, own = (
            (self._precision @ residuals, self._precision.diagonal()[:, None])
            if self.is_exact
            else self._solved(labelled, residuals, covariance)
        )
        self._learnt = KernelSum(labelled, self._mix, self._offset, coefficients)
        # How far each target lies from what the other labels say of it.
        self.surprises: Floats = coefficients / own

    def beliefs(self, features: Features) -> Floats:
        """(items, outputs), centred like the targets."""
        return np.asarray(self.prior(features) + self._learnt(features))

    def influence(self, products: Floats) -> Floats:
        """(items, labels): how far a label's surprise moves an item's beliefs, if `is_exact`."""
        return np.asarray(self._kernel(products) @ self._precision.astype(np.float32))

    def variances(self, features: Features) -> tuple[Floats, float]:
        """The variance that more labels could remove from each item's beliefs, and the noise's."""
        products = features.products(self._centres)
        lengths = np.stack([(view * view).sum(axis=1) for view in features.views])
        explained = (self.influence(products) * self._kernel(products)).sum(axis=1)
        return self._scale * (self._kernel(lengths) - explained).clip(0), self._scale * self._noise

    def teaching(self, features: Features) -> Floats:
        """(items, items): how much of each column's variance a label for the row would remove."""
        products = features.products(self._centres)
        explained = self.influence(products) @ self._kernel(products).T
        covariance = self._kernel(features.products(features)) - explained
        return np.asarray(covariance**2 / (covariance.diagonal()[:, None] + self._noise))

    def prior(self, features: Features) -> Floats:
        return np.tensordot(self._prior_weights, features.priors, axes=1)

    def _kernel(self, products: Floats) -> Floats:
        return np.tensordot(self._mix.astype(products.dtype), products, axes=1) + self._offset

    def _solved(
        self, labelled: Features, residuals: Floats, among_centres: Floats
    ) -> tuple[Floats, Floats]:
        """The coefficients, and the precision's mean diagonal by Hutchinson's estimate."""
        # The centres' low-rank kernel is the preconditioner, inverted by Woodbury's identity.
        to_centres, rest = self._kernel(labelled.products(self._centres)), self._noise + _UNSHARED
        inner = _inverse(rest * among_centres + (wide := to_centres.astype(float)).T @ wide)

        def covariance_times(columns: Floats) -> Floats:
            summed = KernelSum(labelled, self._mix, self._offset, columns)
            return summed(labelled) + self._noise * columns

        def roughly_solved(columns: Floats) -> Floats:
            return np.asarray(columns - wide @ (inner @ (wide.T @ columns)))

        probes = np.random.default_rng(0).choice([-1, 1], (len(labelled), _PROBES))
        wanted = np.hstack([residuals, probes])
        solved = _conjugate_gradients(covariance_times, roughly_solved, wanted)
        return solved[:, :-_PROBES], np.mean(solved[:, -_PROBES:] * probes, keepdims=True)


def _likeliest_weights(
    products: Floats, priors: Floats, targets: Floats, expected: Expected
) -> tuple[Floats, float, Floats, float]:
    """The views' mix, the noise, the priors' weights and the scale, by MacKay's updates."""
    views, (items, outputs) = len(products), targets.shape
    freedom = max(outputs - 1, 1)  # centred labels sum to zero
    parts = np.concatenate([products, np.eye(items)[None]])
    first = np.append(np.full(views, 1 / views), _NOISE)
    faith = np.append(np.full(views, _FAITH_IN_VIEWS), _FAITH_IN_NOISE)
    weights, prior_weights, scale = first, expected.prior_weights, expected.variance
    for _ in range(_ROUNDS if items else 0):
        precision = _inverse(np.tensordot(weights, parts, axes=1) + expected.offset)
        prior_weights = _prior_weights(precision, priors, targets, expected)
        residuals = targets - np.tensordot(prior_weights, priors, axes=1)
        coefficients = precision @ residuals
        misfit = float(np.vdot(residuals, coefficients))
        scale = (expected.variance + misfit) / (1 + items * freedom)
        # A part grows if it explains more of the labels than its weight leads one to expect.
        explained = np.tensordot(parts @ coefficients, coefficients) / scale
        foreseen = freedom * np.tensordot(parts, precision)
        weights = (weights * explained + faith) / (foreseen + faith / first)
    return weights[:-1], float(weights[-1]), prior_weights, scale


def _prior_weights(
    precision: Floats, priors: Floats, targets: Floats, expected: Expected
) -> Floats:
    """Generalised least squares, pulled towards the expected weights, with none below zero."""
    whitened, pull = precision @ priors, expected.variance / _PRIOR_WEIGHT_SPREAD**2
    normal = np.tensordot(whitened, priors, axes=([1, 2], [1, 2])) + pull * np.eye(len(priors))
    wanted, root = np.tensordot(whitened, targets), np.linalg.cholesky(normal)
    wanted = np.linalg.solve(root, wanted + pull * expected.prior_weights)
    return np.asarray(nnls(root.T, wanted)[0])


def _inverse(covariance: Floats) -> Floats:
    """By Cholesky's factor, which is three times as fast as the general way."""
    if not len(covariance):
        return covariance
    upper, _ = lapack.dpotri(lapack.dpotrf(covariance)[0])
    return np.asarray(upper + np.triu(upper, 1).T)


def _conjugate_gradients(times: Operator, preconditioned: Operator, wanted: Floats) -> Floats:
    """SciPy's solves one column at a time, which would pass over the views once for each class."""
    found, left, direction = np.zeros(wanted.shape), wanted, np.zeros(wanted.shape)
    enough, before = _TOLERANCE * np.linalg.norm(wanted, axis=0), np.ones(wanted.shape[1])
    for _ in range(_MOST_STEPS):
        if (np.linalg.norm(left, axis=0) <= enough).all():
            break
        guess = preconditioned(left)
        errors = (left * guess).sum(axis=0) + 1e-12
        direction, before = guess + errors / before * direction, errors
        moved = times(direction)
        step = errors / ((direction * moved).sum(axis=0) + 1e-12)
        found, left = found + step * direction, left - step * moved
    return found
