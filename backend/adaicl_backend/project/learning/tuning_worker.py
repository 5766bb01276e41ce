"""Run the slow learner behind everything else."""

from collections.abc import Callable
from concurrent.futures import Future

from adaicl_backend.errors import Faults
from adaicl_backend.project.learning.tuner import Tuner
from adaicl_backend.runtime.right_of_way import RightOfWay
from adaicl_backend.runtime.worker import IdleWorker
from adaicl_core.models.checkpoints import at_checkpoints


class TuningWorker(IdleWorker):
    """Lets the serving session's tuner catch up, and pauses it while an annotator waits."""

    job = "tuning"

    def __init__(
        self,
        tuner: Callable[[], Tuner | None],
        on_turn: Callable[[], object],
        right_of_way: RightOfWay,
        faults: Faults,
    ) -> None:
        super().__init__(faults)
        self._tuner, self._on_turn, self._right_of_way = tuner, on_turn, right_of_way

    def _work(self, turn: Future[None]) -> None:
        self._right_of_way.give_way()
        if tuner := self._tuner():
            with at_checkpoints(self._right_of_way.give_way):
                tuner.catch_up(is_obsolete=lambda: self._tuner() is not tuner)
            self._on_turn()
