"""Count how common each class is, in a whole project or in a group of its tasks."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from adaicl_core.review.evidence import Evidence, rest_weights
from adaicl_core.review.proportions import proportions
from adaicl_core.types import Answer, Item

MOST_GROUPS = 50


class Share(NamedTuple):
    """One class's share of some tasks, with its 95% interval."""

    share: float
    low: float
    high: float


def shares(evidence: Evidence, tasks: Sequence[tuple[Item, Answer | None]]) -> list[Share]:
    """One for each label. `tasks` holds each one's text, and its answer if a person gave one.

    Those answers are counted, and only the rest is estimated, from the audits among these tasks.
    """
    labels, group = evidence.learner.labels, dict(tasks)
    answers = [labels.get(item) if answer is None else answer for item, answer in tasks]
    left = Counter(item for (item, _), one in zip(tasks, answers, strict=True) if one is None)
    rest = evidence.rest(rest_weights(evidence.learner, left, group))
    audits = evidence.audited(group)
    if not len(rest.weights):  # the model has read none of them, so the audits stand alone
        audits = audits._replace(probabilities=np.zeros(audits.given.shape))
    known, estimated = evidence.marks(answers).sum(axis=0), np.array(proportions(rest, audits))
    return [Share(*one) for one in ((known + left.total() * estimated) / len(tasks)).T.tolist()]
