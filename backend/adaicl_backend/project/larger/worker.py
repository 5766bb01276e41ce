"""Have a project's larger models read in idle time, and let them serve unless they do worse."""

import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future

from adaicl_backend.errors import AdaICLError, Faults
from adaicl_backend.project.larger.choice import ModelChoice
from adaicl_backend.project.session import Session
from adaicl_backend.project.sessions import Sessions
from adaicl_backend.runtime import sizes
from adaicl_backend.runtime.right_of_way import RightOfWay
from adaicl_backend.runtime.scheduler import Urgency
from adaicl_backend.runtime.services import Services
from adaicl_backend.runtime.worker import IdleWorker
from adaicl_core.learning.contest import is_test_due, standing
from adaicl_core.models.checkpoints import at_checkpoints

log = logging.getLogger(__name__)

_LOOK_AGAIN_SECONDS, _RETRY_SECONDS = 2, 600
_stepping = threading.Lock()  # one project at a time, since a step takes every core


class LargerWorker(IdleWorker):
    """Keeps a rival session on the models that do not serve, and decides which of the two does.

    A turn takes one short step. Its faults are not the project's, whose serving models go on.
    """

    job = "Changing the models"

    def __init__(
        self,
        project_id: int,
        sessions: Sessions,
        right_of_way: RightOfWay,
        resync: Callable[[], object],
    ) -> None:
        super().__init__(Faults(f"Project {project_id}"))
        self._sessions, self._right_of_way, self._resync = sessions, right_of_way, resync
        self._retry_at: float | None = None
        self._tested: tuple[object, int] = None, 0  # the rival's journal, and the labels then
        # Held during a review. One that outlasted its session would spoil the project's history.
        self.reviewing = threading.Lock()

    def choose(self, is_wanted: bool) -> None:
        if not (choice := ModelChoice.of(self._sessions)):
            raise AdaICLError("This project has no larger models to change to.")
        choice.choose(is_wanted)
        if self._retry_at:
            self._retry_at = time.monotonic()
            self._faults.clear(self.job)
        self.request()

    def failures(self) -> list[str]:
        return self._faults.messages()

    def take_turn(self) -> None:
        """What has failed is not tried again after every label."""
        self._requested.clear()
        self._rest = self._retry_at - time.monotonic() if self._retry_at else 0
        if self._rest <= 0:
            super().take_turn()

    def _after_failure(self) -> None:
        self._rest, self._retry_at = _RETRY_SECONDS, time.monotonic() + _RETRY_SECONDS

    def _work(self, turn: Future[None]) -> None:
        is_retry, self._retry_at, self._rest = bool(self._retry_at), None, None
        if choice := ModelChoice.of(self._sessions):
            choice.take_default()
        other = self._rival_services(choice) if choice else None
        if other and is_retry:
            other.models.try_again()
        if self._sessions.want_rival(other) and other:
            self._resync()
        if not (choice and other):
            return
        if failures := other.models.failures():
            raise AdaICLError(" ".join(failures))
        self._rest = _LOOK_AGAIN_SECONDS
        serving, rival = choice.serving, self._sessions.rival
        if not (rival and (choice.must_leave or serving.is_read())):
            return
        self._right_of_way.give_way()
        with at_checkpoints(self._right_of_way.give_way):
            if _read(rival, serving):
                self.request()
            elif rival.is_read() and rival.study.learner:
                self._rest = None
                if choice.must_leave or self._deserves_to_serve(rival, choice):
                    self._hand_over(serving, rival)

    def _rival_services(self, choice: ModelChoice) -> Services | None:
        """Downloads the larger models if need be. Raises if this machine cannot take them."""
        if choice.is_larger_serving:
            return choice.usual
        if not (preset := choice.wanted):
            return None
        if lack := choice.usual.lack_of_room(preset):
            raise AdaICLError(lack)
        if sizes.bytes_to_download(preset):
            sizes.download(preset)
            self.request()  # meanwhile the wish and the room may have changed
            return None
        return choice.usual.with_preset(preset)

    def _deserves_to_serve(self, rival: Session, choice: ModelChoice) -> bool:
        sessions = (rival, choice.serving) if choice.is_larger_serving else (choice.serving, rival)
        controls = zip(*(session.controls for session in sessions), strict=True)
        pairs = [(smaller.snapshot, larger.snapshot) for smaller, larger in controls]
        if not choice.is_larger_serving and any(
            new.unsupported - old.unsupported or new.study.unreadable.keys() - old.study.unreadable
            for old, new in pairs
        ):
            raise AdaICLError("They cannot read some texts that the smaller ones can.")
        labels = len(rival.study.replies.item_labels)
        if self._tested[0] is not rival.journal or is_test_due(labels, self._tested[1]):
            learners = [(old.study.learner, new.study.learner) for old, new in pairs]
            found = standing([(old, new) for old, new in learners if old and new], choice.standing)
            choice.note_standing(found)
            self._tested = rival.journal, labels
        return choice.standing.is_worse == choice.is_larger_serving

    def _hand_over(self, old: Session, new: Session) -> None:
        """With its tuned model and its figures, so that neither is missing for a moment."""
        new.take_over(old)
        new.tuner.load_saved()
        with self.reviewing:
            new.refresh_figures()
            if self._sessions.hand_over(old, new):
                preset = new.services.settings.preset
                log.info("Project %d: the %s preset has taken over", new.project_id, preset)
        self.request()


def _read(rival: Session, serving: Session) -> bool:
    """Take a step toward having read as much as the serving session, if one is left to take."""
    goal = serving.study.goal  # a search reads more
    rival.driver.state.change(lambda study: study.with_goal(goal))
    for control, other in zip(rival.controls, serving.controls, strict=True):
        control.pool_reader.read_as_many_as(other.pool_reader)
    with _stepping:
        return rival.step(Urgency.QUEUE) or (not rival.is_read() and rival.step(Urgency.POOL))
