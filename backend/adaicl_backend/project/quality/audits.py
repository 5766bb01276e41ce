"""Draw the tasks that are served at random, and without pre-fill."""

import random
import threading

from adaicl_backend.project.learning.snapshot import Snapshot
from adaicl_backend.project.learning.state import LearningState
from adaicl_backend.storage.journal import Journal
from adaicl_core.review import is_audit_due
from adaicl_core.types import Item

RUN = 10  # audits for one press of the button


class Audits:
    """A project's audits. The journal holds which tasks were drawn."""

    def __init__(self, state: LearningState, journal: Journal) -> None:
        self._state, self._journal = state, journal
        # While tasks are drawn, so that none is pre-filled and drawn at the same moment.
        self._drawing = threading.RLock()

    def drawn(self) -> list[int]:
        with self._drawing:
            return list(self._journal.audits())

    def pending(self, snapshot: Snapshot | None = None) -> dict[int, Item]:
        """Drawn and not answered, oldest first."""
        now = snapshot or self._state.snapshot
        open_tasks = (task for task in self.drawn() if task not in now.answers.answered)
        found = ((task, now.texts.item_of.get(task)) for task in open_tasks)
        return {task: item for task, item in found if item and item not in now.labels}

    def items(self) -> set[Item]:
        """Of all that were drawn."""
        return set(filter(None, map(self._state.snapshot.texts.item_of.get, self.drawn())))

    def answered(self, snapshot: Snapshot) -> list[Item]:
        tasks = (task for task in self.drawn() if task in snapshot.answers.labels)
        return list(dict.fromkeys(filter(None, map(snapshot.texts.item_of.get, tasks))))

    def draw_if_due(self) -> None:
        """People who label in an order of their own leave no more than a run of them waiting."""
        with self._drawing:
            now, last = self._state.snapshot, max(self._journal.audits().values(), default=None)
            is_due = is_audit_due(len(now.answers.labels), last, now.settings.audit_share)
            if is_due and len(self.pending(now).keys() - now.in_hand()) < RUN:
                self.draw(1)

    def draw_run(self) -> None:
        """A second call only tops the run up."""
        with self._drawing:
            self.draw(max(0, RUN - len(self.pending())))

    def draw(self, count: int) -> list[int]:
        """From the whole project's tasks whose text has no label and has not been seen."""
        with self._drawing:
            now = self._state.snapshot
            if not now.texts.is_whole:
                return []
            seen = {*now.in_hand().values(), *self.pending(now).values()}
            passed, answered = {None, *seen, *now.labels, *now.unreadable}, now.answers.answered
            item_of, drawn = now.texts.item_of, dict[Item | None, int]()
            candidates = [
                t for t, item in item_of.items() if item not in passed and t not in answered
            ]
            for task in random.sample(candidates, min(count, len(candidates))):
                if drawn.setdefault(item_of[task], task) == task:
                    self._journal.add_audit(task, len(now.answers.labels))
            return list(drawn.values())
