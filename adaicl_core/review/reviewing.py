"""Look at a learner as it stands: its estimate, how much it still changes, and doubtful labels."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from adaicl_core.learning.correction import NO_CORRECTION, Correction
from adaicl_core.learning.predictor import Predictor
from adaicl_core.models import Role
from adaicl_core.models.checkpoints import checkpoint
from adaicl_core.questions.choice import Choice
from adaicl_core.records.records import Records
from adaicl_core.review.acceptance import AcceptanceRule, accept
from adaicl_core.review.audits import LEAST_AUDITS, audit_odds
from adaicl_core.review.betting import is_below
from adaicl_core.review.confidence import fit_correction
from adaicl_core.review.design import Designs
from adaicl_core.review.estimate import (
    Audit,
    Estimate,
    Rest,
    estimate_accuracy,
    estimate_score,
    least_at_any_look,
    unchecked_share,
)
from adaicl_core.review.evidence import Evidence, Share
from adaicl_core.review.per_class import PerClass, per_class
from adaicl_core.types import Answer, Floats, Item, Prediction, Use

RECENT_LABELS = 20
_LEAST_SCORED = 5  # audits for another metric: a correlation of two is always 1 or -1
_STRONG_DOUBT = 0.8
_MOST_REFITS = 10  # leaving each label out alone would take a fit for each


class Doubt(NamedTuple):
    """A label that the other labels contradict."""

    item: Item
    label: Answer
    guess: Prediction  # what the other labels say

    def is_strong(self) -> bool:
        """The queue seeks out hard tasks, so many a right label is mildly contradicted."""
        return self.guess.confidence >= _STRONG_DOUBT


@dataclass(frozen=True)
class Review:
    """What the audits and the other labels say of a predictor. It is slow to work out."""

    labels: int
    designs: Designs
    evidence: Evidence  # with the correction, like every confidence here
    doubts: list[Doubt]  # the most contradicted first
    correction: Correction
    audits: Mapping[Item, Audit]  # those that count and have a label, without the correction
    uncorrected: Floats  # the confidence of each row of `evidence`
    confidence: float | None = None  # the mean on the open tasks; None if there are none
    estimate: Estimate | None = None  # None with too few audits too
    changed: float | None = None  # of the open tasks' suggestions, by the recent labels
    per_class: PerClass | None = None  # None with no classes or no estimate
    shares: dict[str, Share] | None = None  # None with no classes, or open tasks and no audit

    @property
    def guesses(self) -> Mapping[Item, Prediction]:
        """Of the pool and the texts that people have seen, none made with its own label."""
        return self.evidence.guesses

    @property
    def is_worse_than_none(self) -> bool:
        """Whether the commonest class is clearly right more often, and recall is at chance."""
        estimate, classes = self.estimate, self.per_class
        if not (estimate and classes and classes.confusion and estimate.audited >= LEAST_AUDITS):
            return False
        measured = [one.recall.estimate for one in classes.classes.values() if one.recall]
        return estimate.high < classes.baseline and len(measured) > 1 and sum(measured) <= 1

    def meets(self, target: float) -> bool:
        """Whether the audits show that score, however often this is asked."""
        evidence, design = self.evidence, self.evidence.design
        if evidence.records.question.metric != "accuracy":
            return bool(self.estimate and least_at_any_look(self.estimate) >= target)
        unknown = np.sum(evidence.is_unlabelled & ~design.is_open) + design.rest @ (
            design.boost == 0
        )
        wrong, every = ~evidence.right.surely[:, 0], np.ones_like(design.is_open)
        return target < 1 and is_below(design, wrong, every, 1 - target, unknown * target)

    def acceptance(self, max_error: float | None) -> AcceptanceRule | None:
        """None for a question that has no classes, or with nothing left to label."""
        records, design = self.evidence.records, self.evidence.design
        if not (max_error and records.names and self.evidence.unlabelled):
            return None
        left_out = frozenset(
            [*self.designs.uncovered.tolist(), *design.tasks[~design.is_open].tolist()]
        )
        return accept(self.evidence, self.uncorrected, max_error, left_out)

    def shares_of(self, tasks: Collection[int]) -> dict[str, Share]:
        return replace(self.evidence, design=self.designs.of(tasks)).shares()


def review(predictor: Predictor, records: Records, unreadable: Collection[Item] = ()) -> Review:
    learner, question, replies = predictor.learner, records.question, records.replies
    # A prompt for every item would take too long. The audits of a written answer get one below.
    plain = replace(predictor, examples=0, correction=NO_CORRECTION, student=None)
    plain = replace(plain, absent=lambda: [Role.LANGUAGE_MODEL])
    undecided = [item for item in replies.undecided if item not in learner.pool]
    guesses, doubts = _held_out(plain, [item for item in undecided if item not in unreadable])
    on_open = [
        item for item in replies.tasks.item_of.values() if item and item not in replies.left_at
    ]
    odds = dict(zip(on_open, audit_odds(learner, on_open).tolist(), strict=True))
    # A model that was tuned on an audit's label would pass it unfairly.
    seen = {item for item, one in learner.readings.items() if one.first(Use.MEMORISED).size}
    designs = Designs(records, learner.pool, guesses, odds, {*seen, *unreadable}, unreadable)
    drawn = {replies.tasks.item_of[one.task] or (): one.weight for one in designs.audits}
    asked = {item: learner.readings[item] for item in drawn if item in learner.readings}
    if question.is_generative:
        guesses |= zip(asked, predictor.in_context(asked), strict=True)
    audits = {item: Audit(guesses[item], replies.item_labels[item], drawn[item]) for item in asked}
    is_right_or_wrong = question.metric == "accuracy"
    correction = fit_correction(list(audits.values())) if is_right_or_wrong else NO_CORRECTION
    corrected = replace(plain, correction=correction).corrected
    raw = Evidence(records, designs.of(), guesses)
    shown = raw
    if correction != NO_CORRECTION:
        shown = replace(raw, guesses=dict(zip(guesses, corrected(guesses.values()), strict=True)))
    doubts = [doubt._replace(guess=shown.guesses[doubt.item]) for doubt in doubts]
    found = Review(
        len(learner.readings), designs, shown, doubts, correction, audits, raw.confidence
    )
    if records.names and (designs.audits or not raw.design.rest.any()):
        found = replace(found, shares=raw.shares())
    if not (rest := raw.design.rest).any():
        return found
    estimate, classes = _estimate(raw, list(audits.values())), None
    if estimate and isinstance(question, Choice):
        classes = per_class(raw, question.allows_several)
    return replace(
        found,
        confidence=float(np.average(shown.confidence, weights=rest)),
        estimate=estimate,
        changed=_changed(plain, guesses),
        per_class=classes,
    )


def _estimate(evidence: Evidence, audits: Sequence[Audit]) -> Estimate | None:
    question = evidence.records.question
    if question.metric == "accuracy":
        return estimate_accuracy(evidence) if len(evidence.design.drawn) else None
    if len(audits) < _LEAST_SCORED:
        return None
    rest = Rest(evidence.confidence, evidence.design.rest)
    return estimate_score(audits, rest, question.score, unchecked_share(evidence))


def _held_out(predictor: Predictor, more: list[Item]) -> tuple[dict[Item, Prediction], list[Doubt]]:
    """Each item's prediction without its own label, and the labels that these contradict."""
    learner = predictor.learner
    readings, labels, question = learner.readings, learner.labels, learner.pool.question
    items = [item for item in (*learner.pool.items, *more) if item not in labels]
    guesses, strength = dict(zip(items, predictor.predict(items), strict=True)), dict[Item, float]()
    for first in range(min(len(readings), _MOST_REFITS)):
        checkpoint()
        fold = {item: readings[item] for item in list(readings)[first::_MOST_REFITS]}
        others = predictor.without(fold)
        guesses.update(zip(fold, others.predict(fold, fold), strict=True))
        believed = others.learner.fit.support(list(fold.values()), [labels[item] for item in fold])
        for row, item in enumerate(fold):
            answer, confidence = guesses[item]
            if answer is not None and (gap := 1 - question.agreement(answer, labels[item])):
                strength[item] = gap * confidence if believed is None else 1 - float(believed[row])
    ordered = sorted(strength, key=lambda item: -strength[item])
    return guesses, [Doubt(item, labels[item], guesses[item]) for item in ordered]


def _changed(predictor: Predictor, guesses: Mapping[Item, Prediction]) -> float | None:
    pool, labels = predictor.learner.pool, predictor.learner.labels
    rest = [item for item in pool.items if item not in labels]
    if len(labels) < RECENT_LABELS or not rest or not pool.question.learns_from_readings:
        return None
    checkpoint()
    before = predictor.without(list(labels)[-RECENT_LABELS:]).predict(rest)
    pairs = ((old.label, guesses[item].label) for item, old in zip(rest, before, strict=True))
    kept = [pool.question.agreement(old, new) for old, new in pairs if new is not None]
    return float(1 - np.mean(kept)) if kept else None
