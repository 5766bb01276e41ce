"""How many open tasks have some property, from the model's chances and the audits.

This is prediction-powered inference (Angelopoulos et al. 2023): the sum of the chances, plus the
audits' estimate of how far the truth lies from it. A poor model widens the interval, and does not
bias it. The interval is a Bayesian bootstrap of the audits, in which each end gets a part of one
made-up audit that is as bad for it as any could be. With a whole one it would be the bound of
Learned-Miller and Thomas (2019), which for an even draw is Clopper and Pearson's.
"""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaincinv

from adaicl_core.review.design import Design
from adaicl_core.types import Floats

_DRAWS, _TAIL = 2000, 0.025
_MADE_UP = 0.5  # audits; as in Jeffreys' interval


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


def total(
    design: Design,
    marks: Marks,
    counted: NDArray[np.bool_],
    domain: NDArray[np.bool_] | None = None,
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
            base + unchecked @ room + _bootstrap(design, given - chance, room, domain, checked)
            for given, room in ((marks.surely, -chance), (marks.maybe, domain - chance))
        )
    return Total(
        value.clip(0, size) + marks.filled[is_known].sum(axis=0),
        lows.clip(0, size) + marks.surely[is_known].sum(axis=0),
        highs.clip(0, size) + marks.maybe[is_known].sum(axis=0),
    )


def _bootstrap(
    design: Design, residuals: Floats, room: Floats, domain: NDArray[np.bool_], size: Floats
) -> Floats:
    """(draws, columns) of the residuals' total over the domain's `size` open tasks.

    The audits give the domain's mean at their draws, and the tasks that have left are taken off.
    `room` is each row's worst residual.
    """
    reach = design.usual_weight * design.boost
    reach[design.drawn] = np.maximum(reach[design.drawn], design.weights * (design.drawn >= 0))
    worst, columns = np.abs(reach[:, None] * room).argmax(axis=0), np.arange(room.shape[1])
    real, _ = _random(len(design.drawn))
    # A domain shares the made-up audit with the other tasks.
    made_up = _made_up(_MADE_UP if domain.all() else _MADE_UP / 2) * reach[worst]
    ones, shares = domain.astype(float), real / (real @ (1 / design.sizes))[:, None]
    sums = real @ design.of_audits(residuals) + made_up * room[worst, columns]
    mean = sums / (real @ design.of_audits(ones) + made_up).clip(1e-12)
    then = size + shares @ design.of_left(ones)
    return np.asarray(mean * then - shares @ design.of_left(residuals))


@lru_cache(maxsize=2)
def _random(audits: int) -> tuple[Floats, Floats]:
    """Always the same, so that the same records give the same figures."""
    rng = np.random.default_rng(0)
    normal = rng.standard_normal((_DRAWS, 1))
    return rng.standard_exponential((audits, _DRAWS)).T, normal


@lru_cache
def _made_up(audits: float) -> Floats:
    """Evenly spaced quantiles, since the interval's ends hang on the few largest."""
    return np.asarray(gammaincinv(audits, (np.arange(_DRAWS)[:, None] + 0.5) / _DRAWS))
