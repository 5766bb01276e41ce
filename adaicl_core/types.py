"""The plain values that the rest of the core passes around."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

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


class Guess(NamedTuple):
    """A suggested answer, and how sure it is, from 0 to 1."""

    answer: Answer | None  # None where there is nothing to go by yet
    confidence: float


NO_GUESS = Guess(None, 0.0)


class Opinion(NamedTuple):
    """A guess, with each class's probability where the task has classes."""

    guess: Guess = NO_GUESS
    probabilities: Floats | None = None
    is_from_student: bool = False


class Exploration(NamedTuple):
    """A request to spend some picks on classes that are short of examples."""

    promise: Floats  # of each item of the pool; the highest are the best to try
    every: int  # one pick in so many


def _nothing() -> Floats:
    return np.empty(0, dtype=np.float32)


@dataclass(frozen=True)
class Scores:
    """What a language model makes of one prompt, or an encoder of one text."""

    # Of each option; for a written answer, the mean over its tokens; for a list, log-odds.
    log_probs: Floats = field(default_factory=_nothing)
    # (width,) at the answer position; from an encoder, (words, width); for a list, a row each.
    hidden: Floats = field(default_factory=_nothing)
    text: str = ""  # a written answer
    # (width,): the mean of the prompt's encoder states, from a language model that has an encoder.
    encoded: Floats = field(default_factory=_nothing)


@dataclass(frozen=True)
class Reading:
    """What the models make of one item. `scores` is None while only the embedder has read it."""

    embedding: Floats
    scores: Scores | None = None
    likeness: float = 0.0  # the cosine of the first two fields, for kinds that compare them
    is_sought: bool = False  # in a pool for being hard, so it says nothing of the usual item
    is_memorised: bool = False  # the language model was tuned on its label
    item: Item = ()  # whose words are a view too
    is_outdated: bool = False  # an older release stored less; it serves until it is read again
    # The embeddings of its parts: a long text's passages, or the texts that it compares or lists.
    parts: Floats = field(default_factory=_nothing)
