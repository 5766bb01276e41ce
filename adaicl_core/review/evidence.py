"""What the figures about classes are worked out from: the audits beside the unlabelled rest."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from adaicl_core.learning.learner import Learner
from adaicl_core.questions.choice import Choice
from adaicl_core.review.proportions import Predicted
from adaicl_core.types import Answer, Floats, Guess, Item


def rest_weights(
    learner: Learner, tasks: Mapping[Item, int], group: Collection[Item] | None = None
) -> dict[Item, float]:
    """How many of the unlabelled `tasks` each item of the pool, or of a `group` in it, stands for.

    Selection has not thinned out the tasks beyond the pool, so labelled items stand for those too.
    """
    labels, pool = learner.readings, learner.pool
    items = pool.items if group is None else [item for item in group if item in pool]
    usual = [item for item in items if not pool.readings[item].is_sought]
    beyond = sum(n for item, n in tasks.items() if item not in pool and item not in labels)
    weights = {item: float(0 if item in labels else tasks.get(item, 0)) for item in items}
    for item in usual:
        weights[item] += beyond / len(usual)
    return {item: weight for item, weight in weights.items() if weight}


@dataclass(frozen=True)
class Evidence:
    """For a task with classes. No guess or probability is made with its item's own label."""

    question: Choice
    learner: Learner
    guesses: Mapping[Item, Guess]
    probabilities: Mapping[Item, Floats]
    audits: Mapping[Item, float]  # the answered ones, with their sampling weights

    def rest(self, weights: Mapping[Item, float]) -> Predicted:
        return self._predicted(weights, [None] * len(weights))

    def audited(self, group: Collection[Item] | None = None) -> Predicted:
        own = {item: one for item, one in self.audits.items() if group is None or item in group}
        labels = self.learner.labels
        return self._predicted(own, [labels[item] for item in own])

    def marks(self, answers: Collection[Answer | None]) -> NDArray[np.bool_]:
        """(answers, labels): whether each answer holds each label."""
        marks = np.zeros((len(answers), len(self.question.options)), dtype=bool)
        for row, answer in zip(marks, answers, strict=True):
            row[[] if answer is None else list(self.question.classes_of(answer))] = True
        return marks[:, : len(self.question.labels)]

    def _predicted(self, weights: Mapping[Item, float], given: list[Answer | None]) -> Predicted:
        rows = np.array([self.probabilities[item] for item in weights])
        return Predicted(
            rows.reshape(len(weights), len(self.question.options))[:, : len(self.question.labels)],
            self.marks([self.guesses[item].answer for item in weights]),
            self.marks(given),
            np.array(list(weights.values()), dtype=float),
        )
