"""Logistic regression on estimated counts, with intervals from inverting the score test.

An estimate plus or minus its error fails for a rare class or a small group, whose log-odds may be
as low as minus infinity. So each end is the coefficient at which the fitted counts leave the
interval that the audits give for them. For a single share, that is the logit of its interval.
"""

from collections.abc import Callable

import numpy as np
from scipy.linalg import null_space
from scipy.optimize.elementwise import find_root
from scipy.special import expit

from adaicl_core.types import Floats, Indices

# Each task counts this much for either outcome, so that a fit exists even under separation.
_TRACE = 1e-10
_FLAT = 1e-7  # with less curvature, nothing but that trace holds a coefficient in place
_FARTHEST = 64  # in log-odds of a typical task; a search that gets so far has found no end
_MOST_STEPS = 200


class LogisticFit:
    """Of so many `hits` among each cell's tasks. The basis is orthonormal over the tasks."""

    def __init__(self, basis: Floats, sizes: Floats, hits: Floats) -> None:
        self._basis, self._sizes = basis, sizes
        self._hits = hits + _TRACE * (sizes - 2 * hits)
        self._odds = self._best(basis, np.zeros(len(sizes)))

    def values(self, directions: Floats) -> Floats:
        """For each row, that sum of the basis's coefficients; NaN where it has no finite value."""
        return self._values(directions, self._odds)

    def upper_ends(self, directions: Floats, at_most: Callable[[Floats], Floats]) -> Floats:
        """`at_most` bounds the hits' sum, for each column of the cells' weights."""
        units = directions / np.linalg.norm(directions, axis=1, keepdims=True).clip(1e-300)
        moves = np.sqrt(self._sizes.sum()) * units @ self._basis.T
        others = [null_space(one[None]) for one in units]
        reached, odds = np.zeros(len(directions)), np.tile(self._odds, (len(directions), 1))

        def excess(distances: Floats, ends: Indices) -> Floats:
            """Above zero if the audits rule out a coefficient that far from the estimate."""
            scores = np.empty((len(ends), len(self._sizes)))
            for at, (distance, end) in enumerate(zip(distances, ends, strict=True)):
                free = self._basis @ others[end]
                odds[end] = self._best(free, odds[end] + (distance - reached[end]) * moves[end])
                weighted = free.T * self._curvatures(odds[end])
                scores[at] = moves[end] - free @ np.linalg.solve(
                    weighted @ free, weighted @ moves[end]
                )
            reached[ends] = distances
            over = (scores * expit(odds[ends])) @ self._sizes - at_most(scores.T)
            return np.asarray(over / (np.abs(scores) @ self._sizes).clip(1e-300) - 100 * _TRACE)

        far = np.full(len(directions), 0.25)
        unbounded: Indices = np.arange(len(directions))
        while len(unbounded := unbounded[excess(far[unbounded], unbounded) <= 0]):
            if far.max() >= _FARTHEST:
                break
            far[unbounded] *= 2
        bounded = np.setdiff1d(np.arange(len(directions)), unbounded)
        bracket = np.where(far > 0.25, far / 2, 0)[bounded], far[bounded]
        found = np.full(len(directions), np.nan)
        if len(bounded):
            roots = find_root(excess, bracket, args=(bounded,), tolerances={"xrtol": 1e-3})
            excess(roots.bracket[1], bounded)
            found[bounded] = [self._values(directions[[end]], odds[end])[0] for end in bounded]
        return found

    def _values(self, directions: Floats, odds: Floats) -> Floats:
        basis = self._basis
        curvatures, axes = np.linalg.eigh(basis.T * self._curvatures(odds) @ basis)
        flat = np.linalg.norm(directions @ axes[:, curvatures < _FLAT], axis=1)
        is_finite = flat <= 1e-5 * np.linalg.norm(directions, axis=1)
        return np.where(is_finite, directions @ (self._sizes * odds @ basis), np.nan)

    def _curvatures(self, odds: Floats) -> Floats:
        return np.asarray(self._sizes * (expit(odds) * expit(-odds) + _TRACE / 100))

    def _best(self, free: Floats, odds: Floats) -> Floats:
        """The likeliest log-odds that differ from these by the `free` columns; Newton's method."""

        def loss(odds: Floats) -> float:
            return float(self._sizes @ np.logaddexp(0, odds) - self._hits @ odds)

        for _ in range(_MOST_STEPS):
            gaps = self._hits - self._sizes * expit(odds)
            step = free @ np.linalg.solve(free.T * self._curvatures(odds) @ free, gaps @ free)
            if gaps @ step < _TRACE / 100:
                return np.asarray(odds + step * (np.abs(step).max() < 1))
            limit = loss(odds) + _TRACE * self._sizes.sum()
            while loss(odds + step) > limit:
                step /= 2
            odds = odds + step
        return odds
