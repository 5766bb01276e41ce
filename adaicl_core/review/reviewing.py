"""Look at a learner as it stands: its estimate, how much it still changes, and doubtful labels."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from adaicl_core.learner import Learner
from adaicl_core.models.checkpoints import checkpoint
from adaicl_core.review.estimate import Audit, Estimate, Rest, estimate_accuracy, estimate_score
from adaicl_core.types import Answer, Guess, Item

RECENT_LABELS = 20
_LEAST_SCORED = 5  # audits for another metric: a correlation of two is always 1 or -1
_MOST_REFITS = 10  # leaving each label out alone would take a fit for each


class Doubt(NamedTuple):
    item: Item
    label: Answer
    guess: Guess  # what the other labels say


@dataclass(frozen=True)
class Review:
    labels: int
    guesses: dict[Item, Guess]  # of the pool and the labelled items, none made with its own label
    doubts: list[Doubt]  # the most contradicted first
    estimate: Estimate | None  # None with too few audits, or nothing left to label
    confidence: float | None  # the mean on the rest
    changed: float | None  # of the rest's suggestions, by the recent labels; None if not known


def review(
    learner: Learner,
    audited: Collection[Item],
    tasks: Mapping[Item, int] | None = None,
    written: Mapping[Item, Guess] | None = None,
) -> Review:
    """`tasks` counts each text's open tasks, if the pool is only a sample of them.

    `written` holds the audits' guesses where only the language model can make them.
    """
    pool, task, labels = learner.pool, learner.pool.task, learner.labels
    held_out, doubts = _held_out(learner)
    guesses = dict(zip(pool.items, learner.guess(pool.readings), strict=True))
    guesses |= held_out | dict(written or {})
    weights = _weights(learner, dict.fromkeys(pool.items, 1) if tasks is None else tasks)
    if not weights:
        return Review(len(labels), guesses, doubts, None, None, None)

    confidence = np.array([guesses[item].confidence for item in weights])
    rest, estimate = Rest(confidence, np.array(list(weights.values()))), None
    # A model that was tuned on an audit's label would pass it unfairly.
    unseen = {item for item, reading in learner.readings.items() if not reading.is_memorised}
    audits = [Audit(guesses[item], labels[item]) for item in audited if item in unseen]
    if audits and task.metric == "accuracy":
        estimate = estimate_accuracy(audits, rest)
    elif len(audits) >= _LEAST_SCORED:
        estimate = estimate_score(audits, rest, task.score)
    mean = float(np.average(confidence, weights=rest.weights))
    return Review(len(labels), guesses, doubts, estimate, mean, _changed(learner, guesses))


def _held_out(learner: Learner) -> tuple[dict[Item, Guess], list[Doubt]]:
    """Each labelled item's guess without its own label, and the labels that it contradicts."""
    readings, labels, task = learner.readings, learner.labels, learner.pool.task
    guesses, support = dict[Item, Guess](), dict[Item, float]()
    for first in range(min(len(readings), _MOST_REFITS)):
        checkpoint()
        fold = {item: readings[item] for item in list(readings)[first::_MOST_REFITS]}
        others = learner.without(fold)
        guesses.update(zip(fold, others.guess(fold), strict=True))
        believed = others.fit.support(list(fold.values()), [labels[item] for item in fold])
        for row, item in enumerate(fold):
            answer, confidence = guesses[item]
            if answer is not None and (gap := 1 - task.agreement(answer, labels[item])):
                support[item] = -gap * confidence if believed is None else float(believed[row])
    ordered = sorted(support, key=support.__getitem__)
    return guesses, [Doubt(item, labels[item], guesses[item]) for item in ordered]


def _weights(learner: Learner, tasks: Mapping[Item, int]) -> dict[Item, float]:
    """How many unlabelled tasks each item of the pool stands for.

    Selection has not thinned out the tasks beyond the pool, so labelled items stand for those too.
    """
    labels, pool = learner.labels, learner.pool
    usual = [item for item, reading in pool.readings.items() if not reading.is_sought]
    beyond = sum(n for item, n in tasks.items() if item not in pool and item not in labels)
    weights = {item: float(0 if item in labels else tasks.get(item, 0)) for item in pool.items}
    for item in usual:
        weights[item] += beyond / len(usual)
    return {item: weight for item, weight in weights.items() if weight}


def _changed(learner: Learner, guesses: Mapping[Item, Guess]) -> float | None:
    pool, labels = learner.pool, learner.labels
    rest = {item: reading for item, reading in pool.readings.items() if item not in labels}
    if len(labels) < RECENT_LABELS or not rest or not pool.task.learns_from_readings:
        return None
    checkpoint()
    before = learner.without(list(labels)[-RECENT_LABELS:]).guess(rest)
    pairs = ((old.answer, guesses[item].answer) for item, old in zip(rest, before, strict=True))
    kept = [pool.task.agreement(old, new) for old, new in pairs if new is not None]
    return float(1 - np.mean(kept)) if kept else None
