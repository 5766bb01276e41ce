"""Accept the surest suggestions, as far as the audits bound their error rate.

This is learn-then-test (Angelopoulos et al. 2021) with two fixed sequences. Each goes through ever
lower error rates, tests a part of the open tasks by betting, and ends at its first failure. One
tests all that may be accepted, and the other the part that the model expects to pass soonest. The
order is set without the audits' answers, so all the tests together err in at most 5% of projects.
A rate may therefore be chosen after seeing what each would give.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import rel_entr

from adaicl_core.learning.correction import NO_CORRECTION, Correction
from adaicl_core.questions.choice import Choice
from adaicl_core.review.betting import RISK, audits_to_go, is_below
from adaicl_core.review.evidence import Evidence
from adaicl_core.review.words import roughly
from adaicl_core.types import Floats, Item, Prediction

_PARTS = np.linspace(0.25, 1, 16)  # of the tasks that may be accepted, the surest first
# Of a class's tasks, the share that may be accepted as another class: by the model's own chances,
# and by the audits.
_MOST_EXPECTED_LOSS, _MOST_LOSS = 0.25, 0.5
_RATES = [one / 1000 for one in (*range(900, 500, -100), *range(500, 0, -10), 5, 2, 1)]
_MOST_OFFERED = 0.5  # a higher rate is of use to nobody
_RISKS = np.array([2, 1]) * RISK / 3  # of the promising part's sequence, and of the whole's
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


class _Part(NamedTuple):
    """The suggestions from some confidence up, less those that may be of another class."""

    least_confidence: float
    rows: NDArray[np.bool_]
    tasks: float
    expected_error: float  # by the model's own word
    gives_up_a_class: bool


class AcceptanceCurve:
    """How many suggestions can be accepted at each error rate."""

    def __init__(
        self, evidence: Evidence, correction: Correction, left_out: frozenset[int], are_made: bool
    ) -> None:
        """Unless suggestions `are_made`, none is accepted."""
        self._evidence, self._left_out = evidence, left_out
        self._wrong, design = ~evidence.right.surely[:, 0], evidence.design
        confidence, chance = correction.of(evidence.confidence), evidence.classes.chance
        if correction != NO_CORRECTION:  # as in the predictions that are shown
            chance = chance * ((1 - confidence) / (1 - evidence.confidence).clip(1e-9))[:, None]
            chance = np.where(evidence.suggested, confidence[:, None], chance)
        self._errors, self._limits = 1 - confidence, _limits(evidence, chance)
        is_safe = np.logical_and(
            ((chance < self._limits) | evidence.suggested).all(axis=1), are_made
        )
        self._is_covered = (design.boost > 0) | (not len(design.drawn))
        self._parts = list(self._nested_parts(confidence, is_safe))
        self._passed = list(self._tested()) if self._parts else []
        self._summaries: dict[float, Acceptance] = {}

    def steps(self) -> list[Acceptance]:
        """Each rate at which more is accepted than at any lower one, the lowest first."""
        found = list[Acceptance]()
        for rate, _ in reversed(self._passed):
            if rate <= _MOST_OFFERED and (one := self.at(rate)).tasks > (
                found[-1].tasks if found else 0
            ):
                found.append(one)
        return found

    def at(self, max_error: float) -> Acceptance:
        if max_error not in self._summaries:
            if part := self._largest(max_error):
                share = part.tasks / self._evidence.unlabelled
                found = Acceptance(max_error, part.least_confidence, round(part.tasks), share)
            else:
                found = Acceptance(max_error, None, more_audits=self._audits_to_go(max_error))
            self._summaries[max_error] = found
        return self._summaries[max_error]

    def rule(self, max_error: float) -> AcceptanceRule:
        design, question = self._evidence.design, self._evidence.records.question
        assert isinstance(question, Choice)
        part = self._largest(max_error)
        rows = np.flatnonzero(part.rows & design.is_open & self._is_covered) if part else ()
        items = frozenset(design.items[row] for row in rows)
        return AcceptanceRule(self.at(max_error), question, self._limits, self._left_out, items)

    def _nested_parts(self, confidence: Floats, is_safe: NDArray[np.bool_]) -> Iterator[_Part]:
        evidence = self._evidence
        if not (weights := evidence.design.rest * is_safe * self._is_covered).any():
            return
        tasks, labelled = evidence.class_tasks(), evidence.classes.surely.sum(axis=0)
        lost = tasks * ~evidence.suggested
        most_lost = (_MOST_LOSS * (tasks.sum(axis=0).clip(0) + labelled)).clip(1)
        cuts = np.quantile(confidence, (1 - _PARTS).clip(0), weights=weights, method="inverted_cdf")
        for least in dict.fromkeys((cuts - _ROUNDING).tolist()):
            rows = is_safe & (confidence >= least)
            size, errors = float(weights @ rows), (weights * rows) @ (1 - evidence.confidence)
            yield _Part(least, rows, size, errors / size, (rows @ lost > most_lost).any())

    def _tested(self) -> Iterator[tuple[float, _Part]]:
        """The rates and parts that pass, the highest rate first."""
        risks = _RISKS.copy()
        for rate in _RATES:
            for part, sequences in self._tests(rate):
                if not (risk := risks[sequences].sum()):
                    continue
                if not is_below(self._evidence.design, self._wrong, part.rows, rate, risk=risk):
                    risks[sequences] = 0
                elif not part.gives_up_a_class:
                    yield rate, part
            if not risks.any():
                return

    def _tests(self, rate: float) -> list[tuple[_Part, list[int]]]:
        """Each sequence's part. Where both have the same, they join their risks."""
        errors = np.array([part.expected_error for part in self._parts]).clip(max=rate)
        speeds = rel_entr(errors, rate) + rel_entr(1 - errors, 1 - rate)
        promising = self._parts[int(np.argmax(speeds * [part.tasks for part in self._parts]))]
        whole = self._parts[-1]
        return [(whole, [0, 1])] if promising is whole else [(promising, [0]), (whole, [1])]

    def _largest(self, max_error: float) -> _Part | None:
        passed = (part for rate, part in self._passed if rate <= max_error)
        return max(passed, key=lambda part: part.tasks, default=None)

    def _audits_to_go(self, max_error: float) -> int | None:
        design, rate = self._evidence.design, next((r for r in _RATES if r <= max_error), None)
        if not (rate and self._parts):
            return None
        forecasts = (
            audits_to_go(design, self._wrong, part.rows, rate, self._errors, risk=_RISKS[own].sum())
            for part, own in self._tests(rate)
            if not part.gives_up_a_class
        )
        return (
            roughly(more) if (more := min(forecasts, default=np.inf)) < design.rest.sum() else None
        )


def _limits(evidence: Evidence, chance: Floats) -> Floats:
    """For each class, the chance below which the texts that do not get it hold little of it."""
    expected = evidence.design.rest[:, None] * chance
    allowed = _MOST_EXPECTED_LOSS * (expected.sum(axis=0) + evidence.classes.surely.sum(axis=0))
    order = chance.argsort(axis=0)
    lost = np.take_along_axis(expected * ~evidence.suggested, order, axis=0).cumsum(axis=0)
    chances = np.take_along_axis(chance, order, axis=0)
    return np.asarray(np.where(lost > allowed, chances, np.inf).min(axis=0) * (1 - _ROUNDING))
