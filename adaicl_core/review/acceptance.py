"""Accept the surest suggestions, as far as the audits bound their error rate.

This is learn-then-test (Angelopoulos et al. 2021) with a fixed sequence. Ever larger parts of the
open tasks are tested by betting, and the first failure ends the search. The order is set without
the audits' answers, so all the tests together err in at most 5% of projects.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import rel_entr

from adaicl_core.learning.correction import NO_CORRECTION, Correction
from adaicl_core.questions.choice import Choice
from adaicl_core.review.betting import audits_to_go, is_below
from adaicl_core.review.evidence import Evidence
from adaicl_core.types import Floats, Item, Prediction

_PARTS = np.linspace(0.25, 1, 16)  # of the tasks that may be accepted, the surest first
# Of a class's tasks, the share that may be accepted as another class: by the model's own chances,
# and by the audits.
_MOST_EXPECTED_LOSS, _MOST_LOSS = 0.25, 0.5


_ROUNDING = 1e-5  # a text's figures differ by less from one batch to another


class Acceptance(NamedTuple):
    """How many suggestions are wrong in at most `max_error` of cases, at 95% confidence."""

    max_error: float
    least_confidence: float | None  # None if none can be accepted
    tasks: int = 0
    share: float = 0.0  # of the unlabelled tasks
    more_audits: int | None = None  # before any is accepted; None if audits alone will not do


class AcceptanceRule(NamedTuple):
    """Which suggestions those are."""

    summary: Acceptance
    question: Choice
    limits: Floats  # from this chance of a class that is not suggested, a text stays with people
    left_out: frozenset[int]  # the tasks that the audits say nothing of
    items: frozenset[Item] = frozenset()  # the accepted ones, of those that have been read

    def accepts(self, task: int, guess: Prediction) -> bool:
        least = self.summary.least_confidence
        if least is None or guess.probabilities is None or task in self.left_out:
            return False
        may_be = np.flatnonzero(guess.probabilities[: len(self.limits)] >= self.limits).tolist()
        return guess.confidence >= least and {*may_be} <= {*self.question.classes_of(guess.label)}


def accept(
    evidence: Evidence, correction: Correction, max_error: float, left_out: frozenset[int]
) -> AcceptanceRule:
    design, question = evidence.design, evidence.records.question
    confidence, chance = correction.of(evidence.confidence), evidence.classes.chance
    if correction != NO_CORRECTION:  # as in the predictions that are shown
        chance = chance * ((1 - confidence) / (1 - evidence.confidence).clip(1e-9))[:, None]
        chance = np.where(evidence.suggested, confidence[:, None], chance)
    assert isinstance(question, Choice)
    labelled = evidence.classes.surely.sum(axis=0)
    limits, none = _limits(evidence, chance, labelled), Acceptance(max_error, None)
    is_safe = ((chance < limits) | evidence.suggested).all(axis=1)
    if not (
        weights := design.rest * is_safe * ((design.boost > 0) | (not len(design.drawn)))
    ).any():
        return AcceptanceRule(none, question, limits, left_out)
    steps = np.quantile(confidence, (1 - _PARTS).clip(0), weights=weights, method="inverted_cdf")
    parts = [
        (least, is_safe & (confidence >= least))
        for least in dict.fromkeys((steps - _ROUNDING).tolist())
    ]
    start = _most_promising(
        [weights * part for _, part in parts], 1 - evidence.confidence, max_error
    )
    wrong, tasks = ~evidence.right.surely[:, 0], evidence.class_tasks()
    lost = tasks * ~evidence.suggested
    most_lost = _MOST_LOSS * (tasks.sum(axis=0).clip(0) + labelled)
    found, rows = none, list[int]()
    for least, part in parts[start:]:
        if (part @ lost > most_lost.clip(1)).any() or not is_below(design, wrong, part, max_error):
            break
        count = weights @ part
        rows = np.flatnonzero(part & design.is_open & (design.boost > 0)).tolist()
        found = Acceptance(max_error, least, round(count), float(count / evidence.unlabelled))
    if found is none and not (parts[start][1] @ lost > most_lost.clip(1)).any():
        more = audits_to_go(design, wrong, parts[start][1], max_error, 1 - confidence)
        if more < design.rest.sum():
            found = none._replace(more_audits=5 * max(math.ceil(more / 5), 1))
    return AcceptanceRule(
        found, question, limits, left_out, frozenset(design.items[r] for r in rows)
    )


def _limits(evidence: Evidence, chance: Floats, labelled: Floats) -> Floats:
    """For each class, the chance below which the texts that do not get it hold little of it."""
    expected = evidence.design.rest[:, None] * chance
    allowed = _MOST_EXPECTED_LOSS * (expected.sum(axis=0) + labelled)
    order = chance.argsort(axis=0)
    lost = np.take_along_axis(expected * ~evidence.suggested, order, axis=0).cumsum(axis=0)
    chances = np.take_along_axis(chance, order, axis=0)
    return np.asarray(np.where(lost > allowed, chances, np.inf).min(axis=0) * (1 - _ROUNDING))


def _most_promising(parts: list[Floats], errors: Floats, max_error: float) -> int:
    """Where the sequence starts: the part whose test should end soonest, by the model's word."""
    sizes = np.array([part.sum() for part in parts])
    rates = (np.array([part @ errors for part in parts]) / sizes).clip(max=max_error)
    speeds = sizes * (rel_entr(rates, max_error) + rel_entr(1 - rates, 1 - max_error))
    return int(speeds.argmax())
