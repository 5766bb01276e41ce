"""Which texts a model with a budget of requests is asked about."""

from collections.abc import Collection
from typing import NamedTuple

from adaicl_core.learning.learner import Learner
from adaicl_core.sources.answers import AnswerSource
from adaicl_core.types import Item


class Ask(NamedTuple):
    """A text to ask about. A trial is of a labelled one, and shows how far to trust the model."""

    item: Item
    is_trial: bool


def worth_asking(
    learner: Learner, source: AnswerSource, audited: Collection[Item], budget: int
) -> list[Ask]:
    asked = {*source.said, *source.unreadable}
    trials = [Ask(item, True) for item in learner.labels if item not in asked]
    return [*trials, *(Ask(item, False) for item in learner.rank(budget, asked))][:budget]
