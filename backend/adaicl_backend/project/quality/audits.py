"""Draw the tasks that are served at random, and without pre-fill."""

import threading
from statistics import median

import numpy as np

from adaicl_backend.project.learning.snapshot import Snapshot
from adaicl_backend.project.learning.state import LearningState
from adaicl_backend.storage.journal import Journal
from adaicl_core.review import is_audit_due
from adaicl_core.review.audits import audit_odds, draw_audit
from adaicl_core.types import Item

RUN = 10  # audits for one press of the button
_FEW_LATE = 0.05  # of the unlabelled tasks


class Audits:
    """A project's audits. The journal holds which tasks were drawn, and their sampling weights."""

    def __init__(self, state: LearningState, journal: Journal) -> None:
        self._state, self._journal = state, journal
        self._rng = np.random.default_rng()
        self._deciding = threading.RLock()  # so that two threads do not both fill one gap
        # While a task is entered, so that none is pre-filled and drawn at the same moment.
        self._entering = threading.Lock()

    def drawn(self) -> list[int]:
        with self._entering:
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

    def weights(self, snapshot: Snapshot) -> dict[int, float]:
        """The tasks that count, with their weights. Only a person's blind answer does."""
        weights = self._journal.audit_weights().items()
        return {task: weight for task, weight in weights if task in snapshot.answers.blind}

    def answered(self, snapshot: Snapshot) -> dict[Item, float]:
        """The same by their texts."""
        item_of, weights = snapshot.texts.item_of, self.weights(snapshot).items()
        return {item: weight for task, weight in weights if (item := item_of.get(task))}

    def caveats(self, snapshot: Snapshot) -> list[str]:
        """Audits say nothing of tasks that they could not have drawn."""
        counted = self.weights(snapshot)
        newest = [one for task, one in self._journal.newest_at_audits().items() if task in counted]
        if not newest or (usual := median(newest)) >= snapshot.texts.newest:
            return []
        rest = snapshot.texts.item_of.keys() - snapshot.answers.labels.keys()
        if (late := sum(task > usual for task in rest)) <= _FEW_LATE * len(rest):
            return []
        return [
            f"{late:,} unlabelled tasks were imported after most audits were drawn. The figures "
            "hold for them only if they are like the earlier tasks. More audits will settle that."
        ]

    def draw_if_due(self, share: float) -> None:
        """People who label in an order of their own leave no more than a run of them waiting."""
        with self._deciding:
            now, last = self._state.snapshot, max(self._journal.audits().values(), default=None)
            is_due = is_audit_due(len(now.answers.labels), last, share)
            if is_due and len(self.pending(now).keys() - now.in_hand()) < RUN:
                self.draw(1)

    def draw_run(self) -> None:
        """A second call only tops the run up."""
        with self._deciding:
            self.draw(max(0, RUN - len(self.pending())))

    def draw(self, count: int) -> list[int]:
        """From the whole project's tasks whose text has no label and has not been seen."""
        with self._deciding:
            now, drawn = self._state.snapshot, list[int]()
            if not now.texts.is_whole:
                return []
            seen = {*now.in_hand().values(), *self.pending(now).values()}
            passed, answered = {*seen, *now.labels, *now.unreadable}, now.answers.answered
            tasks = now.texts.item_of.items()
            candidates = {t: i for t, i in tasks if i and i not in passed and t not in answered}
            while candidates and len(drawn) < count:
                odds = audit_odds(now.learner, list(candidates.values()))  # may wait for a fit
                place, weight = draw_audit(odds, self._rng)
                task, item = list(candidates.items())[place]
                with self._entering:
                    if item not in self._state.snapshot.in_hand().values():
                        labels, newest = len(now.answers.labels), now.texts.newest
                        self._journal.add_audit(task, labels, weight, newest)
                        drawn.append(task)
                for copy in now.texts.tasks_of[item]:
                    candidates.pop(copy, None)
            return drawn
