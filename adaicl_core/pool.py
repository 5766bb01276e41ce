"""The items to choose from, with all that can be worked out before any label."""

from collections.abc import Iterable, Mapping

import numpy as np

from adaicl_core.features import Frame
from adaicl_core.selection.graph import Space
from adaicl_core.self_training import Sample
from adaicl_core.types import Floats, Indices, Item, Reading


class Pool:
    """Never changes once built, so learners can share it."""

    def __init__(self, readings: Mapping[Item, Reading], label_embeddings: Floats) -> None:
        if not readings:
            raise ValueError("a pool needs at least one item")
        self.items = list(readings)
        self.frame = Frame(list(readings.values()), label_embeddings)
        self.features = self.frame.features(list(readings.values()))
        self.embeddings, self.joined = Space(self.features.views[0]), Space(self.features.joined())
        self.sample = Sample(self.features)
        self._rows = {item: row for row, item in enumerate(self.items)}

    def __len__(self) -> int:
        return len(self.items)

    def __contains__(self, item: Item) -> bool:
        return item in self._rows

    def rows(self, items: Iterable[Item]) -> Indices:
        """The rows of those `items` that are in the pool."""
        return np.array([self._rows[item] for item in items if item in self], dtype=np.intp)
