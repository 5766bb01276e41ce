"""Carry the audits' results over to the unlabelled rest, with a 95% interval.

Early audits were drawn while the pool still held its hardest items, so a plain mean over them is
too low. Both methods therefore compare an audit only with items of like confidence.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy import stats
from scipy.special import expit, log_expit, logit, softmax

from adaicl_core.types import Answer, Floats, Guess, Indices

_TAILS = (0.025, 0.975)
_DRAWS, _RESAMPLES = 4000, 200
_COPIES = 20  # of an average audit: a metric takes no weights, so rows are repeated
_SUREST, _POINTS = 0.998, 100
_INTERCEPTS = np.linspace(-18, 10, 281)
# At 1, the odds of being wrong follow the confidence exactly; at 0, it says nothing.
_SLOPES, _SLOPE_ODDS = np.array([0.0, 0.5, 1.0, 1.5, 2.0]), np.array([1, 2, 4, 2, 1])
# An audit is scored by a refit and not by today's model itself, so it says less than a fresh label.
_WORTH = 0.75
_AUDITS_A_STRATUM, _MOST_STRATA = 8, 3


class Estimate(NamedTuple):
    """How good the suggestions for the rest are, with a 95% interval."""

    accuracy: float  # or the question's own metric
    low: float
    high: float
    audited: int


class Audit(NamedTuple):
    """A person's answer to a task that was drawn at random, beside our hidden guess."""

    guess: Guess  # made without its answer
    answer: Answer
    weight: float = 1.0  # the inverse of its chance of being drawn, beside an even draw


class Rest(NamedTuple):
    """The unlabelled items, or a sample of them."""

    confidence: Floats
    weights: Floats  # how many tasks each stands for

    def quantiles(self, count: int) -> Floats:
        """The middles of `count` equal parts."""
        middles = (np.arange(count) + 0.5) / count
        return np.quantile(self.confidence, middles, weights=self.weights, method="inverted_cdf")


def estimate_accuracy(audits: Sequence[Audit], rest: Rest) -> Estimate:
    """A Bayesian logistic regression of being wrong on the confidence, applied to the rest.

    The confidence only says which items are likelier to be wrong. How many are is left to the
    audits, under Jeffreys' prior, so a model that is sure and wrong cannot talk the estimate up.
    """
    wrong = np.array([audit.guess.answer != audit.answer for audit in audits])
    doubt, audit_doubt = _log_odds(rest.quantiles(_POINTS)), _log_odds(_confidence(audits))

    def log_odds_wrong(of: Floats) -> Floats:
        """(slopes, intercepts, items)."""
        return np.asarray(_INTERCEPTS[:, None] + _SLOPES[:, None, None] * (of - doubt.mean()))

    errors = expit(log_odds_wrong(doubt)).mean(axis=2)
    jeffreys = np.gradient(np.arcsin(np.sqrt(errors)), axis=1)
    fits = log_expit(np.where(wrong, 1, -1) * log_odds_wrong(audit_doubt))
    evidence = _WORTH * fits @ relative_weights(audits)

    posterior = evidence + np.log(jeffreys * _SLOPE_ODDS[:, None])
    rng, tasks = np.random.default_rng(0), max(1, round(rest.weights.sum()))

    def shares_right(log_weights: Floats) -> Floats:
        rates = rng.choice(errors.ravel(), _DRAWS, p=softmax(log_weights).ravel())
        return 1 - rng.binomial(tasks, rates) / tasks  # a small rest strays from its rate

    low, middle = map(float, np.quantile(shares_right(posterior), (_TAILS[0], 0.5)))
    # Selection takes out more errors than the confidence shows, so the top end forgives half of
    # one, as Clopper and Pearson's does.
    high = np.quantile(shares_right(posterior - logit(errors) / 2), _TAILS[1])
    return Estimate(middle, low, float(high), len(audits))


def estimate_score(
    audits: Sequence[Audit],
    rest: Rest,
    score: Callable[[Sequence[Answer | None], Sequence[Answer]], float],
) -> Estimate:
    """For any metric: a bootstrap, re-weighted by confidence stratum.

    A bootstrap alone is too narrow on few audits. So its spread only says how many right-or-wrong
    audits these are worth, and the interval is Clopper and Pearson's for as many.
    """

    def scored(rows: Indices) -> float:
        return score([audits[row].guess.answer for row in rows], [audits[r].answer for r in rows])

    count, weights = len(audits), _by_stratum(audits, rest)
    in_proportion = np.repeat(np.arange(count), np.ceil(weights * count * _COPIES).astype(int))
    value, worth = float(np.clip(scored(in_proportion), 0, 1)), 1 / (weights**2).sum()
    resamples = np.random.default_rng(0).choice(count, (_RESAMPLES, round(worth)), p=weights)
    spread = np.var(list(map(scored, resamples)))
    if count >= _AUDITS_A_STRATUM and 0 < value < 1 and spread:
        caution = stats.norm.ppf(_TAILS[1]) / stats.t.ppf(_TAILS[1], worth - 1)
        worth = value * (1 - value) / spread * caution**2
    worth = 1 / (1 / worth + 1 / max(rest.weights.sum(), 1))
    right, wrong = worth * value, worth * (1 - value)
    low = stats.beta.ppf(_TAILS[0], right, wrong + 1) if right else 0
    high = stats.beta.ppf(_TAILS[1], right + 1, wrong) if wrong else 1
    return Estimate(value, float(low), float(high), count)


def relative_weights(audits: Sequence[Audit]) -> Floats:
    """For a regression on the confidence, which needs weights only among audits of like confidence.

    In each stratum they add up to Kish's effective number of audits.
    """
    weights = np.array([audit.weight for audit in audits])
    own = np.digitize(_confidence(audits), _edges(audits))
    return np.asarray(weights * np.bincount(own, weights)[own] / np.bincount(own, weights**2)[own])


def _by_stratum(audits: Sequence[Audit], rest: Rest) -> Floats:
    """Each audit's share of the rest."""
    edges, drawn = _edges(audits), np.array([audit.weight for audit in audits])
    own, others = np.digitize(_confidence(audits), edges), np.digitize(rest.confidence, edges)
    sizes = np.bincount(others, rest.weights, len(edges) + 1) + 1
    weights = sizes[own] * drawn / np.bincount(own, drawn)[own]
    return np.asarray(weights / weights.sum())


def _edges(audits: Sequence[Audit]) -> Floats:
    """Between strata of confidence. They hold equally many audits, so none is empty."""
    count = min(max(len(audits) // _AUDITS_A_STRATUM, 1), _MOST_STRATA)
    return np.asarray(np.quantile(_confidence(audits), np.arange(1, count) / count))


def _confidence(audits: Sequence[Audit]) -> Floats:
    return np.array([audit.guess.confidence for audit in audits])


def _log_odds(confidence: Floats) -> Floats:
    """Of being wrong."""
    return np.asarray(logit(1 - confidence.clip(1 - _SUREST, _SUREST)))
