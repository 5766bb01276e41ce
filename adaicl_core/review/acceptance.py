"""Accept the surest suggestions, as far as the audits bound their error rate.

This is learn-then-test (Angelopoulos et al. 2021) with a fixed sequence. Thresholds on the
confidence are tested from high to low, and the first failure ends the search. The order is set
without the audits' answers, so all the tests together err in at most 5% of projects.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import stats

from adaicl_core.review.confidence import Correction
from adaicl_core.review.estimate import Audit, Rest
from adaicl_core.types import Floats, Guess

_LEVEL = 0.05
_PARTS = 10  # of the rest by confidence; the forecast tries the surest one, two, and so on
_MORE_AUDITS = np.unique(np.geomspace(5, 10_000, 120) // 5 * 5)


class Acceptance(NamedTuple):
    """Which suggestions are wrong in at most `max_error` of cases, at 95% confidence."""

    max_error: float
    least_confidence: float | None  # after the correction; None if none can be accepted
    tasks: int = 0
    share: float = 0.0  # of the unlabelled tasks
    more_audits: int | None = None  # before any is accepted; None if audits alone will not do

    def accepts(self, guess: Guess) -> bool:
        least = self.least_confidence
        return least is not None and guess.answer is not None and guess.confidence >= least


def p_value(errors: Floats, audits: Floats, max_error: float) -> Floats:
    """The binomial chance of so few errors at the rate `max_error`. Counts need not be whole."""
    return np.asarray(stats.beta.sf(max_error, errors + 1, np.maximum(audits - errors, 1e-9)))


def accept(
    audits: Sequence[Audit], rest: Rest, correction: Correction, max_error: float
) -> Acceptance:
    """The confidences of `audits` and `rest` are those before the correction."""
    ordered = sorted(audits, key=lambda audit: -audit.guess.confidence)
    confidence = np.array([audit.guess.confidence for audit in ordered])
    wrong = np.array([audit.guess.answer != audit.answer for audit in ordered])
    weights = np.array([audit.weight for audit in ordered])
    # The heaviest audit counts as one, which is safe even if all errors lie among its like.
    heaviest = np.maximum.accumulate(weights)
    count, errors, foreseen = (
        np.cumsum(weights * part) / heaviest for part in (1, wrong, 1 - confidence)
    )
    ends = np.flatnonzero(np.diff(confidence, append=-1))  # a threshold cannot split a tie
    start = _most_promising(count[ends], foreseen[ends], max_error)
    passes = p_value(errors[ends], count[ends], max_error)[start:] <= _LEVEL
    if not (passed := int(np.cumprod(passes).sum())):
        more = _more_audits(confidence, count, errors, rest, correction, max_error)
        return Acceptance(max_error, None, more_audits=more)
    last = ends[start + passed - 1]
    least = confidence[last] if last < len(audits) - 1 else 0
    tasks = rest.weights[rest.confidence >= least].sum()
    shown = float(correction.of(np.array(least))) if least else 0.0
    return Acceptance(max_error, shown, round(tasks), float(tasks / rest.weights.sum()))


def _most_promising(count: Floats, foreseen: Floats, max_error: float) -> int:
    """Where the sequence starts, by the model's own forecast. The surest few could never pass."""
    allowed = stats.binom.ppf(_LEVEL, np.floor(count), max_error) - 1
    chance = np.nan_to_num(stats.poisson.cdf(allowed, foreseen + 1e-9))
    return int(np.argmax(chance * count)) if len(count) else 0


def _more_audits(
    confidence: Floats,
    count: Floats,
    errors: Floats,
    rest: Rest,
    correction: Correction,
    max_error: float,
) -> int | None:
    """A forecast, in which further audits are wrong as often as the corrected confidence says."""
    more, needed = _MORE_AUDITS[rest.weights.sum() > _MORE_AUDITS], []
    for least in rest.quantiles(_PARTS):
        inside, above = rest.confidence >= least, int((confidence >= least).sum())
        rate = 1 - np.average(correction.of(rest.confidence[inside]), weights=rest.weights[inside])
        so_far, wrong = (count[above - 1], errors[above - 1]) if above else (0, 0)
        share = rest.weights[inside].sum() / rest.weights.sum()
        new = more * (so_far + share) / (len(confidence) + 1)
        needed += more[p_value(wrong + rate * new, so_far + new, max_error) <= _LEVEL][:1].tolist()
    return round(min(needed)) if needed else None
