"""Carry the audits' results over to the unlabelled rest, with a 95% interval."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy import stats

from adaicl_core.review.evidence import Evidence
from adaicl_core.review.totals import clopper_pearson, total
from adaicl_core.types import Answer, Floats, Indices, Prediction

_UPPER_END = 0.975
_RESAMPLES = 200
_MIXTURE = 15  # the mixture's variance, in audits
_COPIES = 20  # of an average audit: a metric takes no weights, so rows are repeated
_AUDITS_A_STRATUM, _MOST_STRATA = 8, 3


class Estimate(NamedTuple):
    """How good the suggestions for the rest are, with a 95% interval."""

    accuracy: float  # or the question's own metric
    low: float
    high: float
    audited: int


class Audit(NamedTuple):
    """A person's answer to a task that was drawn at random, beside our hidden guess."""

    guess: Prediction  # made without its answer
    answer: Answer
    weight: float = 1.0  # the inverse of its chance of being drawn, beside an even draw


class Rest(NamedTuple):
    """The unlabelled items, or a sample of them."""

    confidence: Floats
    weights: Floats  # how many tasks each stands for


def estimate_accuracy(evidence: Evidence) -> Estimate:
    found = total(evidence.design, evidence.right, evidence.is_unlabelled)
    return Estimate(*found.intervals(evidence.unlabelled)[0], len(evidence.design.drawn))


def unchecked_share(evidence: Evidence) -> float:
    """Of the unlabelled tasks: those that were skipped, would be, or came after the audits."""
    design, unknown = evidence.design, evidence.is_unlabelled & ~evidence.design.is_open
    tasks = unknown @ (1 + design.coefficients()) + design.rest @ (design.boost == 0)
    return float(np.clip(tasks / evidence.unlabelled, 0, 1))


def estimate_score(
    audits: Sequence[Audit],
    rest: Rest,
    score: Callable[[Sequence[Answer | None], Sequence[Answer]], float],
    unchecked: float = 0.0,
) -> Estimate:
    """For any metric: a bootstrap, re-weighted by confidence stratum.

    A bootstrap alone is too narrow on few audits. So its spread only says how many right-or-wrong
    audits these are worth, and the interval is Clopper and Pearson's for as many. The `unchecked`
    share of the rest may score anything.
    """

    def scored(rows: Indices) -> float:
        return score([audits[row].guess.label for row in rows], [audits[r].answer for r in rows])

    count, weights = len(audits), _by_stratum(audits, rest)
    in_proportion = np.repeat(np.arange(count), np.ceil(weights * count * _COPIES).astype(int))
    value, worth = float(np.clip(scored(in_proportion), 0, 1)), 1 / (weights**2).sum()
    resamples = np.random.default_rng(0).choice(count, (_RESAMPLES, round(worth)), p=weights)
    spread = np.var(list(map(scored, resamples)))
    if count >= _AUDITS_A_STRATUM and 0 < value < 1 and spread:
        caution = stats.norm.ppf(_UPPER_END) / stats.t.ppf(_UPPER_END, worth - 1)
        worth = value * (1 - value) / spread * caution**2
    worth = 1 / (1 / worth + 1 / max(rest.weights.sum(), 1))
    low, high = clopper_pearson(worth * value, worth * (1 - value))
    return Estimate(
        value, float(low * (1 - unchecked)), float(high + (1 - high) * unchecked), count
    )


def least_at_any_look(estimate: Estimate) -> float:
    """The interval's low end, moved out so that it holds however often one looks.

    This is the normal mixture boundary (Howard et al. 2021), which is tightest near 100 audits.
    """
    ratio = estimate.audited / _MIXTURE
    reach = np.sqrt((1 + 1 / ratio) * 2 * np.log(np.sqrt(1 + ratio) / (2 * 0.05) + 1))
    gap = (estimate.accuracy - estimate.low) / stats.norm.ppf(_UPPER_END)
    return float(estimate.accuracy - reach * gap)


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
