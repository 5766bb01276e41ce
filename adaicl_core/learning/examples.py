"""The kNN example store: the labelled items, searchable by embedding."""

import copy
from collections.abc import Container, Iterator

import numpy as np

from adaicl_core.selection.neighbours import nearest_to
from adaicl_core.types import Example, Floats, Item


class ExampleStore:
    """Iterates from the oldest label to the newest."""

    def __init__(self) -> None:
        self._examples: list[Example] = []
        self._embeddings: list[Floats] = []
        self._table: Floats | None = None  # the embeddings in one array, made for a search

    def __len__(self) -> int:
        return len(self._examples)

    def __iter__(self) -> Iterator[Example]:
        return iter(self._examples)

    def add(self, example: Example, embedding: Floats) -> None:
        """Add an example for an item that the store does not hold."""
        self._examples.append(example)
        self._embeddings.append(embedding)
        self._table = None

    def remove(self, items: Container[Item]) -> None:
        kept = [at for at, one in enumerate(self._examples) if one.item not in items]
        self._examples = [self._examples[at] for at in kept]
        self._embeddings, self._table = [self._embeddings[at] for at in kept], None

    def nearest(self, item: Item, embedding: Floats, count: int) -> list[Example]:
        """The examples nearest to `item`, nearest first, and never the item itself."""
        if self._table is None:
            self._table = np.reshape(self._embeddings, (-1, len(embedding)))
        (order,) = nearest_to(embedding[None], self._table, count + 1)
        return [one for one in (self._examples[at] for at in order) if one.item != item][:count]

    def copy(self) -> "ExampleStore":
        twin = copy.copy(self)
        twin._examples, twin._embeddings = list(self._examples), list(self._embeddings)
        return twin
