"""Look at a learner as it stands: its estimate, how much it still changes, and doubtful labels."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from adaicl_core.learning.learner import Learner
from adaicl_core.models.checkpoints import checkpoint
from adaicl_core.questions.choice import Choice
from adaicl_core.review.acceptance import Acceptance, accept
from adaicl_core.review.confidence import NO_CORRECTION, Correction, fit_correction
from adaicl_core.review.estimate import Audit, Estimate, Rest, estimate_accuracy, estimate_score
from adaicl_core.review.evidence import Evidence, rest_weights
from adaicl_core.review.per_class import PerClass, per_class
from adaicl_core.types import Answer, Floats, Guess, Item, Reading

RECENT_LABELS = 20
_LEAST_SCORED = 5  # audits for another metric: a correlation of two is always 1 or -1
_STRONG_DOUBT = 0.8
_MOST_REFITS = 10  # leaving each label out alone would take a fit for each


class Doubt(NamedTuple):
    """A label that the other labels contradict."""

    item: Item
    label: Answer
    guess: Guess  # what the other labels say

    def is_strong(self) -> bool:
        """The queue seeks out hard tasks, so many a right label is mildly contradicted."""
        return self.guess.confidence >= _STRONG_DOUBT


@dataclass(frozen=True)
class Review:
    """What the audits and the other labels say of a learner."""

    labels: int
    guesses: dict[Item, Guess]  # of the pool and the labelled items, none made with its own label
    doubts: list[Doubt]  # the most contradicted first
    estimate: Estimate | None  # None with too few audits, or nothing left to label
    confidence: float | None  # the mean on the rest
    changed: float | None  # of the rest's suggestions, by the recent labels; None if not known
    correction: Correction = NO_CORRECTION  # already applied to the three confidences above
    audits: Mapping[Item, Audit] = field(default_factory=dict)  # those that count
    rest: Rest | None = None  # None with nothing left to label
    evidence: Evidence | None = None  # None for a kind of question that has no classes
    per_class: PerClass | None = None  # the same, and with no estimate

    def acceptance(self, max_error: float) -> Acceptance | None:
        """None for a kind of question that has no classes, or with nothing left to label."""
        if not (self.evidence and self.rest):
            return None
        return accept(list(self.audits.values()), self.rest, self.correction, max_error)


def review(
    learner: Learner,
    audited: Collection[Item],
    tasks: Mapping[Item, int] | None = None,
    written: Mapping[Item, Guess] | None = None,
) -> Review:
    """`tasks` counts each text's unlabelled tasks, if the pool is only a sample of them.

    `audited` maps each audit to its sampling weight, unless all were drawn evenly. `written` holds
    their guesses where only the language model can make them.
    """
    pool, question, labels = learner.pool, learner.pool.question, learner.labels
    guesses, probabilities, doubts = _held_out(learner)
    guesses |= written or {}
    drawn = audited if isinstance(audited, Mapping) else dict.fromkeys(audited, 1.0)
    # A model that was tuned on an audit's label would pass it unfairly.
    unseen = {item for item, reading in learner.readings.items() if not reading.is_memorised}
    drawn = {item: weight for item, weight in drawn.items() if item in unseen}
    audits = {item: Audit(guesses[item], labels[item], weight) for item, weight in drawn.items()}
    is_right_or_wrong = question.metric == "accuracy"
    correction = fit_correction(list(audits.values())) if is_right_or_wrong else NO_CORRECTION
    evidence = None
    if isinstance(question, Choice):
        evidence = Evidence(question, learner, guesses, probabilities, drawn)

    rest = estimate = mean = changed = classes = None
    if weights := rest_weights(learner, dict.fromkeys(pool.items, 1) if tasks is None else tasks):
        confidence = np.array([guesses[item].confidence for item in weights])
        rest = Rest(confidence, np.array(list(weights.values())))
        estimate = _estimate(learner, list(audits.values()), rest)
        mean = float(np.average(correction.of(confidence), weights=rest.weights))
        changed = _changed(learner, guesses)
        if evidence and estimate:
            several = evidence.question.allows_several
            classes = per_class(evidence.rest(weights), evidence.audited(), several)
    shown = {item: correction.applied(guess) for item, guess in guesses.items()}
    doubts = [doubt._replace(guess=correction.applied(doubt.guess)) for doubt in doubts]
    figures = estimate, mean, changed, correction, audits, rest, evidence, classes
    return Review(len(labels), shown, doubts, *figures)


def _estimate(learner: Learner, audits: Sequence[Audit], rest: Rest) -> Estimate | None:
    question = learner.pool.question
    if audits and question.metric == "accuracy":
        return estimate_accuracy(audits, rest)
    return estimate_score(audits, rest, question.score) if len(audits) >= _LEAST_SCORED else None


def _held_out(learner: Learner) -> tuple[dict[Item, Guess], dict[Item, Floats], list[Doubt]]:
    """Each item's guess and probabilities without its own label, and the labels they contradict."""
    readings, labels, question = learner.readings, learner.labels, learner.pool.question
    guesses, probabilities, strength = (
        dict[Item, Guess](),
        dict[Item, Floats](),
        dict[Item, float](),
    )

    def ask(one: Learner, asked: Mapping[Item, Reading]) -> None:
        guesses.update(zip(asked, one.guess(asked), strict=True))
        if (found := one.probabilities(asked)) is not None:
            probabilities.update(zip(asked, found, strict=True))

    ask(learner, learner.pool.readings)
    for first in range(min(len(readings), _MOST_REFITS)):
        checkpoint()
        fold = {item: readings[item] for item in list(readings)[first::_MOST_REFITS]}
        others = learner.without(fold)
        ask(others, fold)
        believed = others.fit.support(list(fold.values()), [labels[item] for item in fold])
        for row, item in enumerate(fold):
            answer, confidence = guesses[item]
            if answer is not None and (gap := 1 - question.agreement(answer, labels[item])):
                strength[item] = gap * confidence if believed is None else 1 - float(believed[row])
    ordered = sorted(strength, key=lambda item: -strength[item])
    doubts = [Doubt(item, labels[item], guesses[item]) for item in ordered]
    return guesses, probabilities, doubts


def _changed(learner: Learner, guesses: Mapping[Item, Guess]) -> float | None:
    pool, labels = learner.pool, learner.labels
    rest = {item: reading for item, reading in pool.readings.items() if item not in labels}
    if len(labels) < RECENT_LABELS or not rest or not pool.question.learns_from_readings:
        return None
    checkpoint()
    before = learner.without(list(labels)[-RECENT_LABELS:]).guess(rest)
    pairs = ((old.answer, guesses[item].answer) for item, old in zip(rest, before, strict=True))
    kept = [pool.question.agreement(old, new) for old, new in pairs if new is not None]
    return float(1 - np.mean(kept)) if kept else None
