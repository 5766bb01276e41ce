"""Test that an error rate is below a bound, in a way that holds however often one looks.

It is a test by betting (Waudby-Smith and Ramdas 2024). Each audit is a bet on few errors, which is
fair if the rate equals the bound. By Ville's inequality, wealth then grows twentyfold in at most
5% of projects, whenever one stops.
"""

import numpy as np
from numpy.typing import NDArray

from adaicl_core.review.design import Design
from adaicl_core.types import Floats

RISK = 0.05
# Several gamblers share the first wealth. Each stakes a part of the most that an audit could lose.
_STAKES, _WEALTH = np.array([0.1, 0.25, 0.5, 0.75, 0.97]), np.array([0.05, 0.15, 0.25, 0.25, 0.3])


def is_below(
    design: Design,
    wrong: NDArray[np.bool_],
    domain: NDArray[np.bool_],
    bound: float,
    known: float = 0,
    risk: float = RISK,
) -> bool:
    """Whether the open tasks in the domain have fewer errors than `bound` allows, less `known`."""
    if not len(design.drawn):
        return False
    paths = _log_wealth(design, wrong, domain, bound, known)
    # What has been shown stays so, unless later audits were needed for later tasks.
    moments = paths[-1:] if design.windows[0].any() else paths
    return bool(np.logaddexp.reduce(moments, axis=1).max() >= -np.log(risk))


def audits_to_go(
    design: Design,
    wrong: NDArray[np.bool_],
    domain: NDArray[np.bool_],
    bound: float,
    errors: Floats,
    known: float = 0,
    risk: float = RISK,
) -> float:
    """A forecast, in which each open row is wrong with its chance in `errors`."""
    so_far = (
        _log_wealth(design, wrong, domain, bound, known)[-1]
        if len(design.drawn)
        else np.log(_WEALTH)
    )
    weights = design.usual_weight[:, None] * domain[:, None]
    stakes = weights * _STAKES / ((1 - bound) * design.usual_weight.max())
    lost, won = np.log1p(-stakes * (1 - bound)), np.log1p(stakes * bound)
    chances = design.rest / design.usual_weight
    growth = chances @ (errors[:, None] * lost + (1 - errors[:, None]) * won) / chances.sum()
    missing = -np.log(risk) - so_far
    return float(np.min(missing[growth > 0] / growth[growth > 0], initial=np.inf))


def _log_wealth(
    design: Design, wrong: NDArray[np.bool_], domain: NDArray[np.bool_], bound: float, known: float
) -> Floats:
    """(audits, gamblers), after each audit."""
    excess = (wrong - bound) * domain
    shift = known / design.sizes - design.of_left(excess[:, None])[:, 0]
    losses = shift + design.of_audits(excess[:, None])[:, 0]
    worst = shift + (1 - bound) * design.heaviest * design.boost.max()
    steps = np.log1p(-losses[:, None] / max(worst.max(), 1e-9) * _STAKES)
    return np.asarray(np.log(_WEALTH) + steps.cumsum(axis=0))
