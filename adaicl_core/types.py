"""The plain values that the rest of the core passes around."""

import enum
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Indices: TypeAlias = NDArray[np.integer[Any]]

# One thing to label, as the text of each of its fields. Equal texts are one item, which is how
# exact duplicates count once.
Item: TypeAlias = tuple[str, ...]
MAX_CHARACTERS = 100_000  # of a field

Answer: TypeAlias = Any  # hashable, and never None; each kind of question says what it is


class Span(NamedTuple):
    """A labelled stretch of text, counted in Unicode code points."""

    start: int
    end: int
    label: int


class Example(NamedTuple):
    """An item with its label."""

    item: Item
    label: Answer


class _Labelled(NamedTuple):
    label: Answer | None  # None where there is nothing to go by yet
    confidence: float


class Prediction(_Labelled):
    """A suggested label, and how sure it is, from 0 to 1. It unpacks as that pair."""

    probabilities: Floats | None = None  # of each class, where the question has classes
    is_from_student: bool = False

    def __new__(
        cls,
        label: Answer | None,
        confidence: float,
        probabilities: Floats | None = None,
        is_from_student: bool = False,
    ) -> Self:
        made = super().__new__(cls, label, confidence)
        made.probabilities, made.is_from_student = probabilities, is_from_student
        return made

    def changed(self, label: Answer | None, confidence: float) -> "Prediction":
        return Prediction(label, confidence, self.probabilities, self.is_from_student)


NO_PREDICTION = Prediction(None, 0.0)


class Exploration(NamedTuple):
    """A request to spend some picks on classes that are short of examples."""

    promise: Floats  # of each item of the pool; the highest are the best to try
    every: int  # one pick in so many


_NOTHING: Floats = np.empty(0, dtype=np.float32)


def _nothing() -> Floats:
    return _NOTHING


@dataclass(frozen=True)
class Scores:
    """What a language model makes of one prompt."""

    # Of each option; for a written answer, the mean over its tokens; for a list, log-odds.
    log_probs: Floats = field(default_factory=_nothing)
    # (width,) at the answer position; for a list, a row each.
    hidden: Floats = field(default_factory=_nothing)
    text: str = ""  # a written answer
    # (width,): the mean of the prompt's encoder states, from a language model that has an encoder.
    encoded: Floats = field(default_factory=_nothing)


def code_points(text: str) -> Floats:
    """A text as an array. A float32 holds any code point exactly."""
    return np.array(list(map(ord, text)), dtype=np.float32)


def text_of(points: Floats) -> str:
    return "".join(map(chr, points.astype(int)))


class Use(enum.StrEnum):
    """What an array from a source is good for."""

    EMBEDDING = "embedding"  # the view in which neighbours and the labels' names are compared
    VIEW = "view"  # features; a table has a row for each word or option
    OPINION = "opinion"  # a log-score for each option
    LEARNT = "learnt"  # an opinion from a model that was trained on labels, and never of those
    PARTS = "parts"  # the embeddings of the texts that an item compares or lists
    PASSAGES = "passages"  # those of a long text's passages
    LIKENESS = "likeness"  # the cosine of the first two fields
    TEXT = "text"  # the code points of a written answer
    MEMORISED = "memorised"  # is there if the source was trained on the item's label


class Output(NamedTuple):
    """The name of an array that a source gives."""

    source: str
    name: str
    use: Use


Arrays: TypeAlias = Mapping[Output, Floats]


@dataclass(frozen=True, eq=False)
class Reading:
    """What the sources say of one item. Any array but the embedding may be missing."""

    item: Item
    arrays: Arrays
    sources: frozenset[str]  # that have read it, also those that had nothing to say
    is_sought: bool = False  # in a pool for being hard, so it says nothing of the usual item

    @property
    def embedding(self) -> Floats:
        return self.first(Use.EMBEDDING)

    def first(self, use: Use) -> Floats:
        """The first array of that use, or an empty one."""
        for output, array in self.arrays.items():
            if output.use is use:
                return array
        return _NOTHING

    def joined(self, other: "Reading") -> "Reading":
        arrays = {**self.arrays, **other.arrays}
        return Reading(self.item, arrays, self.sources | other.sources, self.is_sought)

    def only(self, sources: frozenset[str]) -> "Reading":
        if self.sources <= sources:
            return self
        arrays = {output: one for output, one in self.arrays.items() if output.source in sources}
        return Reading(self.item, arrays, self.sources & sources, self.is_sought)
