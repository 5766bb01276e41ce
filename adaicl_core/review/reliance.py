"""What the suggestions lose where another model's answer is missing."""

from dataclasses import replace

import numpy as np

from adaicl_core.learning.predictor import Predictor
from adaicl_core.records.records import Records
from adaicl_core.review.audits import LEAST_AUDITS
from adaicl_core.review.reviewing import Review, review


def loss_without(name: str, predictor: Predictor, records: Records, found: Review | None) -> str:
    """A sentence. `found` is the predictor's review, if it has one."""
    learner, pool = predictor.learner, predictor.learner.pool
    # A trial's answer teaches, and is not heard when its own text is predicted.
    sources = (
        replace(one, trial=frozenset(one.said)) if one.name == name else one
        for one in learner.answer_sources
    )
    deaf = replace(predictor, learner=learner.with_answers(sources))
    rest = [item for item in pool.items if item not in learner.readings] or pool.items
    unlabelled = (one.without(rest).learner for one in (predictor, deaf))
    before, after = (one.guess({item: pool.readings[item] for item in rest}) for one in unlabelled)
    changed = np.mean([one.label != other.label for one, other in zip(before, after, strict=True)])
    said = f"In the project, {changed:.0%} of the suggestions change without it"
    if not (found and found.estimate and found.estimate.audited >= LEAST_AUDITS):
        return f"{said}."
    without = review(deaf, records, learner.readings, found.unreadable).estimate or found.estimate
    with_it, without_it = (
        f"{one.accuracy:.0%} ({one.low:.0%} to {one.high:.0%})" for one in (found.estimate, without)
    )
    scores = f"{pool.question.metric} is {with_it} with it, and {without_it} without"
    return f"{said}. By the audits, their {scores}."
