"""Look for the texts of one class as an annotator would, until the test says to stop."""

from collections import Counter
from typing import NamedTuple

from adaicl_core.learning.learner import Learner
from adaicl_core.questions.choice import Choice
from adaicl_core.review.recall import Screening
from adaicl_core.simulation.plan import Plan, Rows
from adaicl_core.types import Item

_MOST = 0.95  # the share of the class that `read_for_95` is about
_GROWTH = 10  # the server fits after every label; a simulation waits for a further tenth


class Found(NamedTuple):
    """What one seed's search gave, as shares of the pool and of the class's rows in it."""

    read_for_95: float
    read_at_stop: float
    recall_at_stop: float


def search(plan: Plan, learner: Learner, pool: Rows) -> tuple[list[Item], Found]:
    """The items read, until the stop, 95% of the class and the budget have all been reached.

    A text is read once, and its copies are found with it. `learner` is left as it is.
    """
    question, learner, label, target = (
        learner.pool.question,
        learner.copy(),
        plan.find,
        plan.recall_target,
    )
    assert isinstance(question, Choice)
    assert label is not None
    answers = {item: pool.labels[row] for row, item in reversed(pool.items.items())}
    rows = Counter(item for item, answer in pool.examples() if label in question.classes_of(answer))
    read, hits, found, total = list[Item](), list[bool](), [0], rows.total()
    stop = None
    while not stop or found[-1] < _MOST * total or len(read) < plan.budget:
        for item in learner.likeliest(label, max(1, len(read) // _GROWTH)):
            learner.teach(item, learner.pool.readings[item], answers[item])
            read.append(item)
            hits.append(item in rows)
            found.append(found[-1] + rows[item])
            if not stop and Screening(hits, sum(hits), len(answers) - len(read)).reaches(target):
                stop = len(read)
    most = next(count for count, so_far in enumerate(found) if so_far >= _MOST * total)
    size = len(pool.items)
    return read, Found(most / size, stop / size, found[stop] / total)
