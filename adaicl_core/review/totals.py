"""How many open tasks have some property, from the model's chances and the audits.

This is prediction-powered inference (Angelopoulos et al. 2023): the sum of the chances, plus the
audits' estimate of how far the truth lies from it. A poor model widens the interval, and does not
bias it. The interval is a Bayesian bootstrap of the audits. A few audits can all agree with a poor
model by luck, so each end gets a made-up audit that contradicts the model that way, or a part of
one. With a whole one, an even draw and no model, it is Clopper and Pearson's interval.
"""

from functools import cache, lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import betaincinv, gammaincinv

from adaicl_core.review.design import Design
from adaicl_core.types import Floats

_DRAWS, _TAIL = 2000, 0.025


class Interval(NamedTuple):
    """An estimate with its 95% interval."""

    estimate: float
    low: float
    high: float


class Marks(NamedTuple):
    """(rows, columns). Of a task that has left with no clear label, only a range is known."""

    chance: Floats
    surely: NDArray[Any]  # both are true or false, or else from 0 to 1
    maybe: NDArray[Any]

    @property
    def filled(self) -> Floats:
        return self.chance.clip(self.surely, self.maybe)

    def inside(self, domain: NDArray[np.bool_]) -> "Marks":
        return Marks(self.chance * domain, self.surely & domain, self.maybe & domain)


class Total(NamedTuple):
    """For each column an estimate, and (draws, columns) of what it may be at least and at most."""

    value: Floats
    lows: Floats
    highs: Floats

    def intervals(self, size: Floats | float) -> list[Interval]:
        """As shares of so many tasks."""
        low = np.quantile(self.lows, _TAIL, axis=0)
        high = np.quantile(self.highs, 1 - _TAIL, axis=0)
        table = np.stack([self.value, np.minimum(low, self.value), np.maximum(high, self.value)])
        return [Interval(*one) for one in (table / np.maximum(size, 1e-9)).clip(0, 1).T.tolist()]


def clopper_pearson(right: float, wrong: float) -> tuple[float, float]:
    """The 95% interval of a share, from an even draw and no model."""
    low = betaincinv(right, wrong + 1, _TAIL) if right else 0
    high = betaincinv(right + 1, wrong, 1 - _TAIL) if wrong else 1
    return float(low), float(high)


def total(
    design: Design,
    marks: Marks,
    counted: NDArray[np.bool_],
    domain: NDArray[np.bool_] | None = None,
    made_up: float = 1.0,
) -> Total:
    """Among the open tasks, and the `counted` rows of those that have left.

    A `domain` marks the (rows, columns) that it is limited to.
    """
    if domain is None:
        domain, size = np.ones(marks.maybe.shape, bool), design.is_open.sum() + design.unread
    else:
        marks, size = marks.inside(domain), (design.stands_for @ domain).clip(0)
    chance = marks.chance
    if design.unread and not design.sample_variance.any():  # no row stands for the unread tasks
        chance = np.zeros(chance.shape)
    expected, is_known = design.stands_for @ chance, counted & ~design.is_open
    value = expected + design.coefficients() @ (marks.filled - chance)
    lows, highs = np.zeros((1, len(value))), size + np.zeros((1, len(value)))
    if len(design.drawn) and np.any(size):
        unchecked = design.rest * (design.boost == 0)
        centred = chance - design.rest @ chance / (design.rest.sum() or 1)
        noise = np.sqrt(design.sample_variance @ centred**2) * _random(len(design.drawn))[1]
        base, checked = expected + noise, size - unchecked @ domain
        lows, highs = (
            base
            + unchecked @ room
            + bootstrap(design, given - chance, room, domain, checked, made_up)
            for given, room in ((marks.surely, -chance), (marks.maybe, domain - chance))
        )
    return Total(
        value.clip(0, size) + marks.filled[is_known].sum(axis=0),
        lows.clip(0, size) + marks.surely[is_known].sum(axis=0),
        highs.clip(0, size) + marks.maybe[is_known].sum(axis=0),
    )


def bootstrap(
    design: Design,
    residuals: Floats,
    room: Floats,
    domain: NDArray[np.bool_],
    size: Floats,
    made_up: float,
) -> Floats:
    """(draws, columns) of the residuals' total over the domain's `size` open tasks, for one end.

    The audits give the domain's mean at their draws, and the tasks that have left are taken off.
    `room` is each row's worst residual for that end.
    """
    real, ones = _random(len(design.drawn))[0] * design.say, domain.astype(float)
    reach = design.usual_weight * design.boost
    # If the model errs this way, a task is as likely to show it as it has room to.
    likely = np.abs(room) * (design.rest * (reach > 0))[:, None] + 1e-12 * ones
    likely /= likely.sum(axis=0).clip(1e-300)
    sums = real @ design.of_audits(residuals) + _gamma(made_up) * (reach @ (likely * room))
    audits = real @ design.of_audits(ones) + _gamma(made_up) * (reach @ likely)
    shares = real / (real @ (1 / design.sizes))[:, None]
    then = size + shares @ design.of_left(ones)
    return np.asarray(sums / audits.clip(1e-12) * then - shares @ design.of_left(residuals))


@lru_cache(maxsize=2)
def _random(audits: int) -> tuple[Floats, Floats]:
    """Always the same, so that the same records give the same figures."""
    rng = np.random.default_rng(0)
    normal = rng.standard_normal((_DRAWS, 1))
    return rng.standard_exponential((audits, _DRAWS)).T, normal


@cache
def _gamma(audits: float) -> Floats:
    """Evenly spaced quantiles, since the interval's ends hang on the few largest."""
    return np.asarray(gammaincinv(audits, (np.arange(_DRAWS)[:, None] + 0.5) / _DRAWS))
