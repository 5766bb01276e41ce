"""Run all projects' slow reading on one thread, a short step at a time."""

import enum
import threading
from collections.abc import Callable, Sequence
from typing import Protocol

from adaicl_backend.runtime.right_of_way import RightOfWay
from adaicl_core.models.checkpoints import at_checkpoints


class Urgency(enum.Enum):
    """Most urgent first."""

    QUEUE = enum.auto()  # what the ranking is waiting for
    NEXT_TASK = enum.auto()  # k-shot readings of the tasks that may be served next
    POOL = enum.auto()  # the language model's first read
    IDLE = enum.auto()  # other k-shot readings


class Work(Protocol):
    """A project, as the scheduler sees it."""

    def step(self, urgency: Urgency) -> bool:
        """Do a few seconds' work of that urgency at most; say whether there was any."""


class Scheduler:
    """The loop of the reading thread. It sleeps when no project has work, until it is woken."""

    def __init__(self, right_of_way: RightOfWay) -> None:
        self._right_of_way = right_of_way
        self._woken = threading.Event()
        self._turn = 0

    def wake(self) -> None:
        self._woken.set()

    def wake_in(self, seconds: float) -> None:
        timer = threading.Timer(seconds, self.wake)
        timer.daemon = True
        timer.start()

    def run(self, work: Callable[[], Sequence[Work]]) -> None:
        with at_checkpoints(self._right_of_way.give_way):
            while True:
                self._woken.clear()
                self._right_of_way.give_way()
                if not self._step(work()):
                    self._woken.wait()

    def _step(self, projects: Sequence[Work]) -> bool:
        """Projects take turns at each urgency."""
        self._turn = (self._turn + 1) % max(len(projects), 1)
        in_turn = [*projects[self._turn :], *projects[: self._turn]]
        return any(project.step(urgency) for urgency in Urgency for project in in_turn)
