"""The items to choose from, with all that can be worked out before any label."""

from collections.abc import Iterable, Mapping

import numpy as np

from adaicl_core.estimators.familiarity import Familiarity, typical
from adaicl_core.estimators.views import (
    Centred,
    arrays_in,
    embeddings_of,
)
from adaicl_core.questions import Question
from adaicl_core.selection.graph import Space
from adaicl_core.text.near_copies import CopyIndex
from adaicl_core.types import Floats, Indices, Item, Reading, Use

_LENDERS = 5


class Pool:
    """Never changes once built, so learners can share it."""

    def __init__(self, question: Question, readings: Mapping[Item, Reading], names: Floats) -> None:
        """`names` are the embeddings of the question's options."""
        if not readings:
            raise ValueError("a pool needs at least one item")
        self.question, self.items, read = question, list(readings), list(readings.values())
        self.names = names
        self.sources = frozenset.intersection(*(reading.sources for reading in read))
        self.estimator, self.centred = question.estimator(read, names), Centred(read)
        self.embeddings = Space(self.centred(read))
        self.joined, self.readings = Space(self.estimator.points), dict(readings)
        self.familiarity = Familiarity.of(embeddings_of(typical(read)))
        self._rows = {item: row for row, item in enumerate(self.items)}
        self._copies = CopyIndex(self.items if question.shares_answers else ())
        self._later_copies = [
            item
            for item, row in self._rows.items()
            if any(self._rows[other] < row for other in self._copies.copies_of(item))
        ]

    def __len__(self) -> int:
        return len(self.items)

    def __contains__(self, item: Item) -> bool:
        return item in self._rows

    def rows(self, items: Iterable[Item]) -> Indices:
        """The rows of those `items` that are in the pool."""
        return np.array([self._rows[item] for item in items if item in self], dtype=np.intp)

    def copies(self, taken: Iterable[Item]) -> Indices:
        """The rows that need no label of their own: near-copies of `taken`, or of earlier rows."""
        found = (other for item in taken for other in self._copies.copies_of(item))
        return self.rows([*self._later_copies, *found])

    def completed(self, reading: Reading) -> Reading:
        """For the sources that have not read an item, it borrows its neighbours' mean arrays."""
        question = self.question
        can_lend = question.takes_prompts and question.learns_from_readings
        if self.sources <= reading.sources or not can_lend:
            return reading
        order = (self.embeddings.points @ -self.centred([reading])[0]).argsort()
        near = [self.readings[self.items[row]] for row in order[:_LENDERS]]
        tables = arrays_in(near, Use.OPINION) | arrays_in(near, Use.VIEW)
        lent = (output for output in tables if output.source not in reading.sources)
        means = {output: tables[output].mean(axis=0) for output in lent}
        return Reading(reading.item, means, self.sources).joined(reading)
