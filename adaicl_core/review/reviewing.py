"""Look at a learner as it stands: its estimate, how much it still changes, and doubtful labels."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from adaicl_core.learning.correction import NO_CORRECTION, Correction
from adaicl_core.learning.learner import Learner
from adaicl_core.learning.predictor import Predictor
from adaicl_core.models import Role
from adaicl_core.models.checkpoints import checkpoint
from adaicl_core.questions.choice import Choice
from adaicl_core.records.records import Records
from adaicl_core.review.acceptance import AcceptanceCurve, AcceptanceRule
from adaicl_core.review.audits import LEAST_AUDITS, audit_odds
from adaicl_core.review.betting import is_below
from adaicl_core.review.comparison import Compared, Rival, comparison, rivals
from adaicl_core.review.confidence import fit_correction
from adaicl_core.review.design import Designs
from adaicl_core.review.doubts import Doubt, ranked_by_doubt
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
from adaicl_core.review.model_weight import ModelWeight, fit_model_weight
from adaicl_core.review.per_class import PerClass, per_class
from adaicl_core.types import NO_PREDICTION, Item, Prediction, Reading, Use

RECENT_LABELS = 20
_LEAST_SCORED = 5  # audits for another metric: a correlation of two is always 1 or -1
_MOST_REFITS = 10  # leaving each label out alone would take a fit for each


@dataclass(frozen=True)
class Review:
    """What the audits and the other labels say of a predictor. `review` makes one."""

    records: Records
    learner: Learner
    held_out: Mapping[Item, Prediction]  # none is made with its own label, or corrected
    doubts: Sequence[Doubt]  # every label, the most doubtful first
    changed: float | None  # of the open tasks' suggestions, by the recent labels
    unreadable: Collection[Item] = ()
    rivals: Sequence[Rival] = ()
    is_count: bool = False

    @property
    def labels(self) -> int:
        return len(self.learner.readings)

    @cached_property
    def designs(self) -> Designs:
        learner = self.learner
        items = list(filter(None, self.records.replies.tasks.item_of.values()))
        odds = dict(zip(items, audit_odds(learner, items, self.is_count).tolist(), strict=True))
        # A model that was tuned on an audit's label would pass it unfairly.
        seen = (item for item, one in learner.readings.items() if one.first(Use.MEMORISED).size)
        unusable = {*seen, *self.unreadable}
        return Designs(self.records, learner.pool, self.held_out, odds, unusable, self.unreadable)

    @cached_property
    def evidence(self) -> Evidence:
        return Evidence(self.records, self.designs.of(), self.held_out)

    @cached_property
    def model_weight(self) -> ModelWeight:
        """For a question with classes. It is the whole job's, since a group has few audits."""
        return fit_model_weight(self.evidence.design, self.evidence.classes)

    @cached_property
    def audits(self) -> dict[Item, Audit]:
        """Those that count and have a label."""
        labels, item_of = self.records.replies.item_labels, self.records.replies.tasks.item_of
        drawn = {item_of[one.task] or (): one.weight for one in self.designs.audits}
        return {i: Audit(self.held_out[i], labels[i], drawn[i]) for i in drawn if i in labels}

    @cached_property
    def correction(self) -> Correction:
        is_right_or_wrong = self.records.question.metric == "accuracy"
        return fit_correction(list(self.audits.values())) if is_right_or_wrong else NO_CORRECTION

    def guess(self, item: Item) -> Prediction:
        """Without its own label, as it is shown."""
        found = self.held_out.get(item, NO_PREDICTION)
        return self.correction.shown([found], self.records.question)[0]

    @cached_property
    def confidence(self) -> float | None:
        """The mean on the open tasks; None if there are none."""
        evidence = self.evidence
        if not (rest := evidence.design.rest).any():
            return None
        return float(np.average(self.correction.of(evidence.confidence), weights=rest))

    @cached_property
    def estimate(self) -> Estimate | None:
        evidence, question = self.evidence, self.records.question
        if not (evidence.design.rest.any() and self.designs.audits):
            return None
        if question.metric == "accuracy":
            return estimate_accuracy(evidence)
        if len(audits := list(self.audits.values())) < _LEAST_SCORED:
            return None
        rest = Rest(evidence.confidence, evidence.design.rest)
        return estimate_score(audits, rest, question.score, unchecked_share(evidence))

    @cached_property
    def per_class(self) -> PerClass | None:
        question = self.records.question
        is_known = self.estimate and isinstance(question, Choice)
        return per_class(self.evidence, question.metric != "accuracy") if is_known else None

    @cached_property
    def shares(self) -> dict[str, Share] | None:
        is_known = self.records.names and (self.designs.audits or self.confidence is None)
        return self.evidence.shares(self.model_weight) if is_known else None

    @cached_property
    def comparison(self) -> list[Compared]:
        if not (self.estimate and self.per_class and self.estimate.audited >= LEAST_AUDITS):
            return []
        return comparison(self.evidence, self.per_class.macro_f1, self.designs.of, self.rivals)

    def worked_out(self) -> Self:
        """With its figures made, so that no page waits for them."""
        _ = self.confidence, self.per_class, self.shares, self.acceptable, self.comparison
        return self

    def shares_of(self, tasks: Collection[int]) -> dict[str, Share]:
        return replace(self.evidence, design=self.designs.of(tasks)).shares(self.model_weight)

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
        if self.records.question.metric != "accuracy":
            return bool(self.estimate and least_at_any_look(self.estimate) >= target)
        evidence, design = self.evidence, self.evidence.design
        wrong, every = ~evidence.right.surely[:, 0], np.ones_like(design.is_open)
        return target < 1 and is_below(design, wrong, every, 1 - target, evidence.unknown * target)

    @cached_property
    def acceptable(self) -> AcceptanceCurve | None:
        """None for a question that has no classes, or with nothing left to label."""
        design = self.evidence.design
        if not (self.records.names and self.evidence.unlabelled):
            return None
        left_out = {*self.designs.uncovered.tolist(), *design.tasks[~design.is_open].tolist()}
        are_made = not self.is_worse_than_none
        return AcceptanceCurve(self.evidence, self.correction, frozenset(left_out), are_made)

    def acceptance(self, max_error: float | None) -> AcceptanceRule | None:
        return self.acceptable.rule(max_error) if max_error and self.acceptable else None


def review(
    predictor: Predictor,
    records: Records,
    readings: Mapping[Item, Reading],
    unreadable: Collection[Item] = (),
    is_count: bool = False,
) -> Review:
    """Slow."""
    learner, replies = predictor.learner, records.replies
    # A prompt for every item would take too long. The audits of a written answer get one below.
    plain = replace(predictor, absent=lambda: [Role.LANGUAGE_MODEL])
    undecided = (item for item in replies.left_at if item in replies.undecided)
    more = [item for item in undecided if item not in learner.pool and item not in unreadable]
    guesses = _held_out(plain, more, readings)
    if records.question.is_generative:
        asked = {i: learner.readings[i] for i in records.audited_items if i in learner.readings}
        guesses |= zip(asked, predictor.in_context(asked), strict=True)
    doubts, changed = ranked_by_doubt(learner, guesses), _changed(plain, guesses)
    others = rivals(plain) if len(records.counted_audits) >= LEAST_AUDITS else []
    return Review(
        records, learner, guesses, doubts, changed, unreadable, others, is_count
    ).worked_out()


def _held_out(
    predictor: Predictor, more: list[Item], known: Mapping[Item, Reading]
) -> dict[Item, Prediction]:
    """Each item's prediction without its own label."""
    learner = predictor.learner
    readings, labels = learner.readings, learner.labels
    items = [item for item in (*learner.pool.items, *more) if item not in labels]
    guesses = predictor.uncorrected(items, known)
    for first in range(min(len(readings), _MOST_REFITS)):
        checkpoint()
        fold = {item: readings[item] for item in list(readings)[first::_MOST_REFITS]}
        guesses |= predictor.without(fold).uncorrected(fold, fold)
    return guesses


def _changed(predictor: Predictor, guesses: Mapping[Item, Prediction]) -> float | None:
    pool, labels = predictor.learner.pool, predictor.learner.labels
    rest = [item for item in pool.items if item not in labels]
    if len(labels) < RECENT_LABELS or not rest or not pool.question.learns_from_readings:
        return None
    checkpoint()
    before = predictor.without(list(labels)[-RECENT_LABELS:]).uncorrected(rest)
    pairs = ((old.label, guesses[item].label) for item, old in before.items())
    kept = [pool.question.agreement(old, new) for old, new in pairs if new is not None]
    return float(1 - np.mean(kept)) if kept else None
