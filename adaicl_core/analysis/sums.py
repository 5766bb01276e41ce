"""Estimate a weighted sum over the tasks of one class, as `review.totals` does their number.

Tasks with the same columns form a cell, and share their weights. Those are known for every task,
also for one that no model has read.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import Bounds, minimize

from adaicl_core.review.reviewing import Review
from adaicl_core.review.totals import bootstrap
from adaicl_core.types import Floats, Indices

_UPPER_END = 0.975
_MADE_UP = 0.5  # audits, as in Jeffreys' interval
_MOST_MADE_UP = 2.5  # what that counts for at the upper end


class ClassSums:
    """For some tasks, in rising order, with the cell of each."""

    def __init__(self, review: Review, outcome: int, tasks: Indices, cells: Indices) -> None:
        design, marks = review.evidence.design, review.evidence.classes
        marks = marks._replace(chance=review.model_weight.applied(marks.chance))
        chance, surely, maybe, filled = (one[:, outcome] for one in (*marks, marks.filled))
        self._design, self._chance, self._given = design, chance, (surely, maybe)
        places = np.searchsorted(tasks, design.tasks) % len(tasks)
        self._cells = np.where(tasks[places] == design.tasks, cells[places], -1)  # of the rows
        self._sizes, has_left = np.bincount(cells), ~design.is_open
        is_late = np.isin(tasks, review.designs.uncovered)
        self._checked = (
            self._sizes - self._by_cell(has_left) - (late := np.bincount(cells, is_late))
        )
        # Of each cell's tasks, so many have the class at least and at most.
        self.least = self._by_cell(surely * has_left)
        self.most = self._by_cell(maybe * has_left) + late + self._checked
        # The working set stands only for how far the chances lie from their mean.
        self._mean = design.rest @ chance / (design.rest.sum() or 1)
        spread = design.stands_for * (chance - self._mean)
        self._expected = self._mean * self._checked + self._by_cell(spread * (design.boost > 0))
        corrections = design.coefficients() * (filled - chance) * design.rest.any()
        self._estimates = self._mean * (self._checked + late)
        self._estimates += self._by_cell(spread + filled * has_left + corrections)
        is_checked = design.is_open & (design.boost > 0) & (self._cells >= 0)
        unread = cells[~np.isin(tasks, design.tasks) & ~is_late]
        self._open_cells = np.append(self._cells[is_checked], unread)
        self._open_chances = np.append(chance[is_checked], np.full(len(unread), self._mean))

    def hits(self, basis: Floats) -> Floats:
        """How many of each cell have the class, such that the sums by the basis are as estimated.

        A few audits can put a small group's share below zero, and then no labels have those sums.
        The nearest that some have are nearer to the truth, too.
        """
        if np.array_equal(self.least, self.most):
            return self.least
        roots, sums = np.sqrt(self._sizes), self._estimates @ basis

        def distance(scaled: Floats) -> tuple[float, Floats]:
            gap = (roots * scaled) @ basis - sums
            return float(gap @ gap / 2), roots * (basis @ gap)

        bounds = Bounds(self.least / roots, self.most / roots)
        start, exactly = (bounds.lb + bounds.ub) / 2, {"ftol": 0, "gtol": 1e-12}
        found = minimize(distance, start, jac=True, bounds=bounds, options=exactly)
        return np.asarray(roots * found.x)

    def at_most(self, weights: Floats) -> Floats:
        """For (cells, columns) of weights, the upper end of each sum's 95% interval.

        A task with no clear label, or that no audit is for, counts as whichever raises the sum.
        """
        gains = weights.clip(min=0)
        possible = self.most @ gains + self.least @ weights.clip(max=0)
        if not len(self._open_cells):
            return np.asarray(possible)
        checked = self._expected @ weights + self._model_error(weights)
        return np.asarray(possible + (checked - self._checked @ gains).clip(max=0))

    def _model_error(self, weights: Floats) -> Floats:
        """By how much the sum over the open tasks may exceed the model's."""
        design, chance = self._design, self._chance[:, None]
        own = weights[self._cells] * (self._cells >= 0)[:, None]
        given = np.where(own > 0, self._given[1][:, None], self._given[0][:, None])
        size, every = design.rest @ (design.boost > 0), np.ones(own.shape, dtype=bool)
        room = self._room(weights, math.ceil(_MOST_MADE_UP * size / len(design.drawn)))
        draws = bootstrap(
            design, own * (given - chance), room * every, every, size * every[0], _MADE_UP
        )
        noise = np.sqrt(design.sample_variance @ (own * (chance - self._mean)) ** 2)
        draws += noise * np.random.default_rng(0).standard_normal((len(draws), 1))
        return np.asarray(np.quantile(draws, _UPPER_END, axis=0))

    def _room(self, weights: Floats, most: int) -> Floats:
        """What the made-up audit adds to each sum. It stands for so many tasks at `most`.

        It leans to the heaviest tasks, so that a small group with no audit may be anything. But
        one outlier cannot stand for many.
        """
        own = weights[self._open_cells]
        rooms, most = own * ((own > 0) - self._open_chances[:, None]), min(most, len(own))
        heavy = (rooms**3).sum(axis=0) / (rooms**2).sum(axis=0).clip(1e-300)
        return np.asarray(
            np.minimum(heavy, np.partition(rooms, -most, axis=0)[-most:].mean(axis=0))
        )

    def _by_cell(self, values: NDArray[Any]) -> Floats:
        """From the design's rows, less those whose task is in no cell."""
        return np.bincount(self._cells + 1, values, len(self._sizes) + 1)[1:].astype(float)
