"""Look for the texts of one class as an annotator would, until the test says to stop."""

from collections import Counter
from typing import NamedTuple

from adaicl_core.questions.choice import Choice
from adaicl_core.review.search import screening
from adaicl_core.simulation.plan import Rows
from adaicl_core.study import Study

_MOST = 0.95  # the share of the class that `read_for_95` is about
_GROWTH = 10  # the server fits after every label; a simulation waits for a further tenth


class Found(NamedTuple):
    """What one seed's search gave, as shares of the pool and of the class's rows in it."""

    read_for_95: float
    read_at_stop: float
    recall_at_stop: float


class SearchTally:
    """Follows a search, with the truth at hand. A text is read once, and its copies with it."""

    def __init__(self, study: Study, pool: Rows) -> None:
        question, self._size = study.records.question, len(pool.items)
        assert isinstance(question, Choice)
        assert study.goal.find
        label, self._name = study.records.names.index(study.goal.find), study.goal.find
        self._rows = Counter(i for i, one in pool.examples() if label in question.classes_of(one))
        self._found, self._stop = [0], 0

    def follow(self, study: Study) -> None:
        """To be called after each label."""
        item = study.tasks.item_of[study.replies.every[-1].task] or ()
        self._found.append(self._found[-1] + self._rows[item])
        if not self._stop and screening(study.records, self._name).reaches(
            study.goal.recall_target
        ):
            self._stop = len(self._found) - 1

    @property
    def is_done(self) -> bool:
        return bool(self._stop) and self._found[-1] >= _MOST * self._rows.total()

    def outcome(self) -> Found:
        total = self._rows.total()
        most = next(count for count, so_far in enumerate(self._found) if so_far >= _MOST * total)
        return Found(most / self._size, self._stop / self._size, self._found[self._stop] / total)


def batch_size(study: Study) -> int:
    """How many tasks are taken from one ranking."""
    return max(1, len(study.replies.every) // _GROWTH) if study.goal.find else 1
