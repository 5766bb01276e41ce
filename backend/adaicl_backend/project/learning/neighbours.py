"""Find items beyond the working set that are like its hardest or its rarest."""

import numpy as np

from adaicl_backend.project.learning.snapshot import Snapshot
from adaicl_backend.project.learning.state import LearningState
from adaicl_core.selection.neighbours import nearest_to
from adaicl_core.types import Floats, Item

_HEAD, _RARE = 3, 2  # queries after each label: of the queue's first tasks, and of rare classes
_NEIGHBOURS_EACH, _SEARCHED = 6, 200
_ADDED_AT_ONCE = 32  # building a pool costs as much as reading a few tasks


class NeighbourSearch:
    """A search over the embeddings of the whole project. Only the reading thread uses it."""

    def __init__(self, state: LearningState) -> None:
        self._state = state
        self._waiting: list[Item] = []
        self._embeddings: Floats = np.empty(0)
        self._indexed: list[Item] = []
        self._labels_seen = 0

    def next_to_read(self, snapshot: Snapshot, everything: list[Item]) -> list[Item]:
        """After each label, the nearest such items to the head of the queue and to rare classes."""
        learner, labels = snapshot.study.learner, snapshot.study.replies.item_labels
        if not learner or len(learner.pool) >= len(everything):
            return []
        if len(labels) <= self._labels_seen or not (head := snapshot.study.best_items(_HEAD)):
            return []
        self._labels_seen, found = len(labels), list[Item]()
        queries = [snapshot.study.readings[item].embedding for item in head]
        if learner.guide and (rare := learner.guide.rare_directions()):
            # The classes take turns, so that one which is nowhere to be found holds up no other.
            turns = range(len(labels) * _RARE, len(labels) * _RARE + min(_RARE, len(rare)))
            queries += [rare[turn % len(rare)] for turn in turns]
        points = self._embeddings_of(snapshot, everything)
        for rows in nearest_to(np.stack(queries), points, _SEARCHED):
            passed = {*found, *self._waiting, *labels}
            near = (self._indexed[row] for row in rows)
            new = [item for item in near if item not in learner.pool and item not in passed]
            found += new[:_NEIGHBOURS_EACH]
        return found

    def add(self, items: list[Item]) -> None:
        """Let these join the pool, once enough are waiting. The oldest neighbours make room."""
        self._waiting += items
        if len(self._waiting) >= _ADDED_AT_ONCE:
            snapshot = self._state.snapshot
            most = snapshot.settings.working_set // 2
            self._state.set_neighbours([*snapshot.neighbours, *self._waiting][-most:])
            self._waiting = []

    def _embeddings_of(self, snapshot: Snapshot, items: list[Item]) -> Floats:
        if self._indexed is not items:
            self._embeddings = np.stack([snapshot.study.readings[item].embedding for item in items])
            self._indexed = items
        return self._embeddings
