"""Put the predictions beside what people said, a row for each task of a design."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from adaicl_core.questions.choice import Choice
from adaicl_core.records.records import Records
from adaicl_core.review.design import Design
from adaicl_core.review.model_weight import ModelWeight
from adaicl_core.review.totals import Marks, total
from adaicl_core.types import NO_PREDICTION, Floats, Item, Prediction

_MADE_UP = 1 / 3  # audits, for a share; as in Kerman's neutral prior (2011)


class Share(NamedTuple):
    """One class's share of some tasks, with its 95% interval."""

    share: float
    low: float
    high: float


@dataclass(frozen=True)
class Evidence:
    """No prediction is made with its item's own label."""

    records: Records
    design: Design
    guesses: Mapping[Item, Prediction]

    @cached_property
    def rows(self) -> list[Prediction]:
        return [self.guesses.get(item, NO_PREDICTION) for item in self.design.items]

    @cached_property
    def confidence(self) -> Floats:
        return np.array([guess.confidence for guess in self.rows])

    @cached_property
    def is_unlabelled(self) -> NDArray[np.bool_]:
        labels = self.records.replies.item_labels
        return np.array([item not in labels for item in self.design.items], dtype=bool)

    @property
    def unlabelled(self) -> int:
        """Tasks, the skipped ones too."""
        return int(self.is_unlabelled.sum()) + self.design.unread

    @property
    def unknown(self) -> float:
        """Those of them that no audit speaks for."""
        design = self.design
        return float(
            np.sum(self.is_unlabelled & ~design.is_open) + design.rest @ (design.boost == 0)
        )

    @cached_property
    def right(self) -> Marks:
        """One column: whether the suggestion is the very answer."""
        labels, outdated = self.records.replies.item_labels, self.records.outdated
        pairs = zip(self.rows, self.design.items, strict=True)
        is_same = np.array([guess.label == labels.get(item, ...) for guess, item in pairs], bool)
        is_unclear = self.is_unlabelled | [item in outdated for item in self.design.items]
        surely, maybe = is_same & ~is_unclear, is_same | is_unclear
        return Marks(self.confidence[:, None], surely[:, None], maybe[:, None])

    @cached_property
    def classes(self) -> Marks:
        """For a question with classes: a column for each."""
        shape = len(self.rows), len(self.records.names)
        chance = np.zeros(shape)
        known = [row for row, guess in enumerate(self.rows) if guess.probabilities is not None]
        if known:
            chance[known] = np.array([self.rows[row].probabilities for row in known])[:, : shape[1]]
        # The last column is for "none of these".
        surely, maybe = np.zeros((2, shape[0], shape[1] + 1), dtype=bool)
        left = np.flatnonzero(~self.design.is_open).tolist()
        found = [self.records.possible(task) for task in self.design.tasks[left].tolist()]
        for marks, part in ((surely, 0), (maybe, 1)):
            places = [(row, at) for row, one in zip(left, found, strict=True) for at in one[part]]
            marks[tuple(np.array(places, dtype=int).reshape(-1, 2).T)] = True
        maybe[self.design.is_open] = True
        return Marks(chance, surely[:, :-1], maybe[:, :-1])

    @cached_property
    def suggested(self) -> NDArray[np.bool_]:
        """(rows, classes)."""
        question = self.records.question
        assert isinstance(question, Choice)
        marks = np.zeros((len(self.rows), len(question.options)), dtype=bool)
        own = ((row, one.label) for row, one in enumerate(self.rows) if one.label is not None)
        if places := [(row, at) for row, label in own for at in question.classes_of(label)]:
            marks[tuple(zip(*places, strict=True))] = True
        return marks[:, : len(self.records.names)]

    def class_tasks(self) -> Floats:
        """(rows, classes), whose sum over any rows estimates those rows' unlabelled tasks."""
        design, (chance, _, _), filled = self.design, self.classes, self.classes.filled
        is_known = self.is_unlabelled & ~design.is_open
        expected = design.stands_for[:, None] * chance + is_known[:, None] * filled
        return np.asarray(expected + design.coefficients()[:, None] * (filled - chance))

    def shares(self, weight: ModelWeight) -> dict[str, Share]:
        """People's labels are counted, and only the rest is estimated."""
        design, rows = self.design, len(self.rows)
        marks = self.classes._replace(chance=weight.applied(self.classes.chance))
        every = total(design, marks, np.ones(rows, bool), made_up=_MADE_UP)
        found = every.intervals(rows + design.unread)
        return {name: Share(*one) for name, one in zip(self.records.names, found, strict=True)}
