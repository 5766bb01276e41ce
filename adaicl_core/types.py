"""The plain values that the rest of the core passes around."""

from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Indices: TypeAlias = NDArray[np.integer[Any]]

# One thing to label, as the text of each of its fields. Equal texts are one item, which is how
# exact duplicates count once.
Item: TypeAlias = tuple[str, ...]
MAX_CHARACTERS = 10_000  # of a field; well past what the models read


class Example(NamedTuple):
    """An item and the index of its label."""

    item: Item
    label: int


@dataclass(frozen=True)
class Scores:
    """What a language model makes of one prompt."""

    log_probs: Floats  # (labels,)
    hidden: Floats  # (width,): a late hidden state at the answer position


@dataclass(frozen=True)
class Reading:
    """What the models make of one item. `scores` is None until the language model has read it."""

    embedding: Floats
    scores: Scores | None = None
