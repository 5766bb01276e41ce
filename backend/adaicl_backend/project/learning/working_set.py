"""The part of a project that the queue is drawn from, however large the project is."""

import math
from dataclasses import dataclass, field

from adaicl_backend.project.learning.snapshot import Snapshot
from adaicl_backend.project.sync.tasks import Texts
from adaicl_core.types import Item

_EMBEDDED_SETS = (1, 3, 10)  # with no model to wait for, it grows to so many times the setting
SEARCHED_SETS = 20  # a search can only find what the model has read
_READ_SETS = (1, 3, 10, 50)  # a fast model reads so many times the default
_READING_SECONDS = 60  # if it needs no longer for them


@dataclass
class _Shuffled:
    """The order for one set of texts, kept because sorting a large project takes a while."""

    texts: Texts
    unreadable: int
    order: list[Item]
    embedded: int = 0
    drawn: list[Item] = field(default_factory=list)  # the start of it that was last asked for


class WorkingSet:
    """The start of the readable items in their shuffled order. It is the same after a restart."""

    def __init__(self) -> None:
        self._latest = _Shuffled(Texts(), 0, [])
        self.speed = 0.0  # of the model, in items a second

    def order(self, snapshot: Snapshot) -> list[Item]:
        """Every readable item of the project."""
        return self._shuffled(snapshot).order

    def size(self, snapshot: Snapshot) -> int:
        """It grows as labels use the set up, a quarter at a time."""
        size = snapshot.settings.working_set
        if snapshot.study.goal.find:
            size *= SEARCHED_SETS
        elif snapshot.slow:
            affordable = 0 if snapshot.settings.is_chosen("working_set") else self.speed
            affordable = max(affordable * _READING_SECONDS, size)
            size *= max(sets for sets in _READ_SETS if sets * size <= affordable)
            size = min(size, snapshot.labeling.question.limits.pool)
        else:
            embedded = math.inf if self.is_embedded(snapshot) else self.embedded(snapshot)
            size *= max(sets for sets in _EMBEDDED_SETS if sets * size <= max(embedded, size))
        return size + len(snapshot.study.replies.closed) // (size // 4) * (size // 4)

    def items(self, snapshot: Snapshot) -> list[Item]:
        """In the project's own order."""
        shuffled, tasks_of = self._shuffled(snapshot), snapshot.texts.tasks_of
        drawn, size = shuffled.drawn, min(self.size(snapshot), len(shuffled.order))
        if len(drawn) != size:
            drawn = shuffled.drawn = sorted(shuffled.order[:size], key=tasks_of.__getitem__)
        return drawn

    def embedded(self, snapshot: Snapshot) -> int:
        """How far from its start the order has been embedded."""
        shuffled = self._shuffled(snapshot)
        count = shuffled.embedded
        while count < len(shuffled.order) and shuffled.order[count] in snapshot.study.readings:
            count += 1
        shuffled.embedded = count
        return count

    def is_embedded(self, snapshot: Snapshot) -> bool:
        """Whether the whole project is."""
        return self.embedded(snapshot) == len(self.order(snapshot))

    def _shuffled(self, snapshot: Snapshot) -> _Shuffled:
        shuffled, texts, unreadable = self._latest, snapshot.texts, snapshot.study.unreadable
        if (shuffled.texts, shuffled.unreadable) != (texts, len(unreadable)):
            order = [item for item in texts.shuffled if item not in unreadable]
            shuffled = self._latest = _Shuffled(texts, len(unreadable), order)
        return shuffled
