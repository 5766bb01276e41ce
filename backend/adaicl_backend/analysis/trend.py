"""The points that draw a class's share along a column of numbers."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from adaicl_backend.analysis.covariates import Covariates
from adaicl_backend.errors import AdaICLError
from adaicl_core.analysis.regression import Audited
from adaicl_core.review.reviewing import Review
from adaicl_core.types import Floats

_LINE_POINTS, _MOST_DOTS = 11, 8


class SharePoint(NamedTuple):
    """A class's share at one value of a column, with its 95% interval."""

    place: float  # from 0 at the column's least value to 1 at its greatest
    share: float
    low: float
    high: float


class Trend(NamedTuple):
    """One class's."""

    column: str
    least: float
    most: float
    line: list[SharePoint]  # as fitted, with the other terms at their means
    dots: list[SharePoint]  # in ranges of the column, which no formula shapes


class TrendAxis:
    """What all classes' trends along one column share."""

    def __init__(self, review: Review, covariates: Covariates, column: str) -> None:
        values, self._names = covariates.numbers[column][covariates.cells], review.records.names
        self._column, self._least, self._most = column, values.min(), values.max()
        self._means = dict[float, Floats]()
        for place in np.linspace(0, 1, _LINE_POINTS).tolist():
            with suppress(AdaICLError):  # the formula has no value there, as with 1 / 0
                self._means[place] = covariates.mean_at(
                    column, self._least + place * np.ptp(values)
                )
        # Each range has about as many tasks, and its dot stands at their mean.
        if len(ends := np.unique(places := (values - self._least) / np.ptp(values))) > _MOST_DOTS:
            ends = np.quantile(places, np.arange(1, _MOST_DOTS + 1) / _MOST_DOTS)
        ranges = np.searchsorted(ends, places)
        self._shares = {
            places[own].mean(): review.shares_of(covariates.tasks[own].tolist())
            for own in (ranges == number for number in np.unique(ranges))
        }

    def trend(self, audited: Audited) -> Trend:
        name, line = self._names[audited.regression.outcome], []
        fitted = audited.combined(np.array([*self._means.values()])) if self._means else []
        for place, (value, low, high) in zip(self._means, fitted, strict=True):
            if value is not None:
                ends = [value, -np.inf if low is None else low, np.inf if high is None else high]
                shares = expit(ends) if audited.regression.is_logistic else ends
                line.append(SharePoint(place, *shares))
        dots = [SharePoint(place, *shares[name]) for place, shares in self._shares.items()]
        return Trend(self._column, self._least, self._most, line, dots)


def first_axis(review: Review, covariates: Covariates) -> TrendAxis | None:
    """That of the formula's first column of numbers, if it has one."""
    varied = (name for name, values in covariates.numbers.items() if np.ptp(values))
    return next((TrendAxis(review, covariates, name) for name in varied), None)
