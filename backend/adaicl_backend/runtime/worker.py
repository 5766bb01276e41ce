"""The loop that each of a project's background threads runs."""

import os
import sys
import threading
from abc import ABC, abstractmethod
from concurrent.futures import Future
from typing import ClassVar

from adaicl_backend.errors import Faults

_LOWEST_PRIORITY = 19


class Worker(ABC):
    """Does one job again after each request. Requests that pile up meanwhile count as one."""

    job: ClassVar[str]  # as a fault's message names it

    def __init__(self, faults: Faults) -> None:
        self._faults = faults
        self._requested = threading.Event()
        self._rest: float | None = None  # the seconds after which it runs unasked
        self._stopped = False
        self._turn_lock = threading.Lock()
        self._next_turn = Future[None]()

    def request(self) -> Future[None]:
        """The future ends with the first turn that begins after this call."""
        with self._turn_lock:
            self._requested.set()
            return self._next_turn

    def stop(self) -> None:
        self._stopped = True
        self._requested.set()

    def run(self) -> None:
        while not self._stopped:
            self._requested.wait(self._rest)
            if not self._stopped:
                self.take_turn()

    def take_turn(self) -> None:
        """A failure stands as a fault until a turn succeeds."""
        with self._turn_lock:
            self._requested.clear()
            turn, self._next_turn = self._next_turn, Future()
        try:
            self._work(turn)
        except Exception as error:
            self._faults.report(self.job, error)
            if not turn.done():
                turn.set_exception(error)
            self._after_failure()
        else:
            self._faults.clear(self.job)
            if not turn.done():
                turn.set_result(None)

    @abstractmethod
    def _work(self, turn: Future[None]) -> None:
        """It may end `turn` early, once it has done the part that callers wait for."""

    def _after_failure(self) -> None:  # noqa: B027 (most workers just wait for the next request)
        pass


class IdleWorker(Worker):
    """One whose thread gets only the processor time that all else leaves."""

    def run(self) -> None:
        # Pausing covers only our own part of an annotator's wait, and not Label Studio's. Linux
        # alone has a priority for each thread, which the threads that torch starts inherit.
        if sys.platform == "linux":
            os.setpriority(os.PRIO_PROCESS, threading.get_native_id(), _LOWEST_PRIORITY)
        super().run()
