"""Estimate the regression that all tasks would give if people had labelled them.

The columns are known for every task. So the labels enter only through weighted totals, which the
audits estimate as they do a class's share. A linear coefficient is such a total.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from adaicl_core.analysis.logistic import LogisticFit
from adaicl_core.analysis.sums import ClassSums
from adaicl_core.review.reviewing import Review
from adaicl_core.types import Floats, Indices


class Coefficient(NamedTuple):
    """With its 95% interval. In a logistic regression, None stands for no finite number."""

    value: float | None
    low: float | None
    high: float | None

    def holds(self, truth: float) -> bool:
        slack = 1e-9 * abs(truth)  # for rounding, where the interval has no width
        is_above = self.low is None or self.low <= truth + slack
        return is_above and (self.high is None or truth - slack <= self.high)


@dataclass(frozen=True, eq=False)
class ClassRegression:
    """Tasks that have the same values form a cell, which is one row of the matrix."""

    outcome: int  # the class
    is_logistic: bool
    terms: tuple[str, ...]
    matrix: Floats  # (cells, terms), of full rank
    tasks: Indices  # in rising order
    cells: Indices  # of each task

    @cached_property
    def sizes(self) -> Floats:
        return np.bincount(self.cells).astype(float)

    @cached_property
    def rotation(self) -> Floats:
        """It makes the terms orthonormal, so that years and their squares lose no digits."""
        return np.linalg.inv(np.linalg.qr(np.sqrt(self.sizes)[:, None] * self.matrix, mode="r"))

    @cached_property
    def basis(self) -> Floats:
        return self.matrix @ self.rotation

    def fitted_to(self, has_class: Floats) -> dict[str, float | None]:
        """The ordinary regression, given a label for each task."""
        hits = np.bincount(self.cells, has_class).astype(float)
        if self.is_logistic:
            values = LogisticFit(self.basis, self.sizes, hits).values(self.rotation)
        else:
            values = self.rotation @ (hits @ self.basis)
        return dict(zip(self.terms, map(_finite, values), strict=True))


class Audited:
    """What one review says of one regression."""

    def __init__(self, review: Review, regression: ClassRegression) -> None:
        self.regression = regression
        self._sums = ClassSums(review, regression.outcome, regression.tasks, regression.cells)
        self._hits = self._sums.hits(regression.basis)

    def coefficients(self) -> dict[str, Coefficient]:
        terms = self.regression.terms
        return dict(zip(terms, self.combined(np.eye(len(terms))), strict=True))

    def combined(self, contrasts: Floats) -> list[Coefficient]:
        """For each row, the sum of the coefficients times its numbers."""
        regression, directions = self.regression, contrasts @ self.regression.rotation
        both = np.concatenate([-directions, directions])  # a lower end is the opposite's upper end
        if regression.is_logistic:
            fit = LogisticFit(regression.basis, regression.sizes, self._hits)
            values, is_known = fit.values(both), np.array_equal(self._sums.least, self._sums.most)
            ends = values if is_known else fit.upper_ends(both, self._at_most)
        else:
            weights = regression.basis @ both.T
            values, ends = self._hits @ weights, self._at_most(weights)
        (_, values), (lows, highs) = values.reshape(2, -1), ends.reshape(2, -1)
        return [Coefficient(*map(_finite, one)) for one in zip(values, -lows, highs, strict=True)]

    def _at_most(self, weights: Floats) -> Floats:
        return np.asarray(np.maximum(self._sums.at_most(weights), self._hits @ weights))


def _finite(number: float) -> float | None:
    return float(number) if np.isfinite(number) else None
