"""Keep a project's estimate and its doubtful labels current."""

import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress

from adaicl_backend.errors import Faults, ModelAwayError
from adaicl_backend.runtime.right_of_way import RightOfWay
from adaicl_backend.runtime.worker import Worker
from adaicl_core.models.checkpoints import at_checkpoints

_REST_PER_SECOND_OF_WORK = 4  # of processor time, so that reviews take a fifth of a core at most
_LONGEST_REST_SECONDS = 30


class QualityWorker(Worker):
    """Refreshes the estimate, and pauses while an annotator waits."""

    job = "estimating"

    def __init__(
        self,
        refresh: Callable[[], object],
        right_of_way: RightOfWay,
        faults: Faults,
    ) -> None:
        super().__init__(faults)
        self._refresh, self._right_of_way = refresh, right_of_way
        self._rested_at = 0.0

    def _work(self, turn: Future[None]) -> None:
        time.sleep(max(0, self._rested_at - time.monotonic()))
        self._right_of_way.give_way()
        start = time.thread_time()
        with at_checkpoints(self._right_of_way.give_way), suppress(ModelAwayError):
            self._refresh()
        rest = _REST_PER_SECOND_OF_WORK * (time.thread_time() - start)
        self._rested_at = time.monotonic() + min(rest, _LONGEST_REST_SECONDS)
