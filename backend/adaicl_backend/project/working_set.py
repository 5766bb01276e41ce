"""The part of a project that the queue is drawn from, however large the project is."""

import hashlib
from dataclasses import dataclass

import faiss
import numpy as np

from adaicl_backend.project.mirror import Texts
from adaicl_backend.project.study import Study
from adaicl_core.types import Item

_HEAD, _RARE = 3, 2  # queries after each label: of the queue's first tasks, and of rare classes
_NEIGHBOURS_EACH, _SEARCHED = 6, 200
_SOUGHT_AT_ONCE = 32  # building a pool costs as much as reading a few tasks
_INDEXED_AT_ONCE = 4096


@dataclass
class _Drawn:
    texts: Texts
    unreadable: int
    order: list[Item]
    embedded: int = 0


class Draw:
    """The readable items in an order set by their hash, so any start of it is a random sample.

    It is the same after a restart, and keeps most of a sample as the project grows.
    """

    def __init__(self, study: Study) -> None:
        self._study, self._latest = study, _Drawn(Texts(), 0, [])

    def order(self) -> list[Item]:
        return self._drawn().order

    def first(self, count: int) -> list[Item]:
        """In the project's own order."""
        drawn = self._drawn()
        return sorted(drawn.order[:count], key=lambda item: drawn.texts.tasks_of[item][0])

    def embedded(self) -> int:
        """How far from its start the order has been embedded."""
        drawn, readings = self._drawn(), self._study.readings
        count = drawn.embedded
        while count < len(drawn.order) and drawn.order[count] in readings:
            count += 1
        drawn.embedded = count
        return count

    def _drawn(self) -> _Drawn:
        drawn, texts, unreadable = self._latest, self._study.texts, self._study.unreadable
        if (drawn.texts, drawn.unreadable) != (texts, count := len(unreadable)):
            order = sorted((item for item in texts.tasks_of if item not in unreadable), key=_lot)
            drawn = self._latest = _Drawn(texts, count, order)
        return drawn


class Scout:
    """Finds what the selection asks for: items outside the pool, like its hardest or its rarest."""

    def __init__(self, study: Study) -> None:
        self._study = study
        self._waiting: list[Item] = []
        self._index: faiss.Index | None = None
        self._indexed: list[Item] = []
        self._labels_seen = 0

    def next_to_read(self, everything: list[Item]) -> list[Item]:
        """After each label, the nearest such items to the head of the queue and to rare classes."""
        study, learner = self._study, self._study.learner
        if not learner or len(learner.pool) >= len(everything):
            return []
        labels = study.labels()
        if len(labels) <= self._labels_seen or not (head := study.head(_HEAD)):
            return []
        self._labels_seen, found = len(labels), list[Item]()
        queries = [study.readings[item].embedding for item in head]
        guide = (study.learner_now() or learner).guide
        if guide and (rare := guide.rare_directions()):
            # The classes take turns, so that one which is nowhere to be found holds up no other.
            turns = range(len(labels) * _RARE, len(labels) * _RARE + min(_RARE, len(rare)))
            queries += [rare[turn % len(rare)] for turn in turns]
        for rows in self._index_of(everything).search(np.stack(queries), _SEARCHED)[1]:
            passed = {*found, *self._waiting, *labels}
            near = (self._indexed[row] for row in rows if row >= 0)
            new = [item for item in near if item not in learner.pool and item not in passed]
            found += new[:_NEIGHBOURS_EACH]
        return found

    def add(self, items: list[Item]) -> None:
        self._waiting += items
        if len(self._waiting) >= _SOUGHT_AT_ONCE:
            study, most = self._study, self._study.settings.working_set // 2
            study.sought, self._waiting = [*study.sought, *self._waiting][-most:], []

    def _index_of(self, items: list[Item]) -> faiss.Index:
        """A flat one, since it answers only a few queries for each label."""
        if self._index is None or self._indexed is not items:
            readings = self._study.readings
            self._index = faiss.IndexFlatIP(len(readings[items[0]].embedding))
            for start in range(0, len(items), _INDEXED_AT_ONCE):
                part = items[start : start + _INDEXED_AT_ONCE]
                self._index.add(np.stack([readings[item].embedding for item in part]))
            self._indexed = items
        return self._index


def _lot(item: Item) -> bytes:
    return hashlib.blake2b("\n".join(item).encode(), digest_size=8).digest()
