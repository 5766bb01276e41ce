"""Draw a project's audits, and store each before anyone is served it."""

import threading

import numpy as np

from adaicl_backend.project.learning.state import LearningState
from adaicl_backend.storage.journal import Journal
from adaicl_core.records.records import Serving
from adaicl_core.study import AUDIT_RUN
from adaicl_core.types import Item


class Audits:
    """The study says when and which. This keeps two threads from drawing at once."""

    def __init__(self, state: LearningState, journal: Journal) -> None:
        self._state, self._journal = state, journal
        self._rng = np.random.default_rng()
        self._deciding = threading.RLock()  # so that two threads do not both fill one gap
        # While a task is entered, so that none is pre-filled and drawn at the same moment.
        self._entering = threading.Lock()

    def pending(self) -> dict[int, Item]:
        """Drawn and not answered, oldest first."""
        return self._state.snapshot.study.records.pending_audits

    def blind(self) -> dict[int, Item]:
        """Those whose suggestion nobody may see."""
        with self._entering:
            return self._state.snapshot.study.records.blind_audits

    def draw_if_due(self) -> None:
        with self._deciding:
            while self._state.snapshot.study.is_audit_due() and self.draw(1):
                pass

    def draw_run(self) -> None:
        """A second call only tops the run up."""
        with self._deciding:
            self.draw(AUDIT_RUN - len(self.pending()))

    def draw(self, count: int) -> list[int]:
        drawn = list[int]()
        with self._deciding:
            while len(drawn) < count and (
                audit := self._state.snapshot.study.draw_audit(self._rng)
            ):
                drawn += self._entered(audit)
        return drawn

    def _entered(self, audit: list[Serving]) -> list[int]:
        """None if its text was seen during the draw, which may have waited for a fit."""
        with self._entering:
            study = self._state.snapshot.study
            item = study.tasks.item_of.get(audit[0].task)
            if item in study.items_in_hand().values() or item in study.replies.left_at:
                return []
            self._journal.add_servings(audit)
            self._state.change(lambda study: study.with_servings(audit))
            return [audit[0].task]
