"""Another model's answers as a source: a column of the user's file, or a chat model's replies.

Nothing reads them on demand, so they are not cached. They reach the study as events.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from adaicl_core.text.label_parser import LabelParser
from adaicl_core.types import Floats, Item

__all__ = ["AnswerSource", "LabelParser"]


@dataclass(frozen=True, eq=False)
class AnswerSource:
    """What one model has answered, for any part of the texts. It is never a person's label."""

    name: str
    said: Mapping[Item, Floats] = field(default_factory=dict)  # from 0 to 1, for each class
    unreadable: frozenset[Item] = frozenset()  # whose answer names no label
    # Asked about only because people had labelled them. They show how far to trust the source. An
    # open task would have had no answer, so an audit is predicted without it.
    trial: frozenset[Item] = frozenset()

    @classmethod
    def parsed(cls, name: str, cells: Iterable[tuple[Item, Any]], parser: LabelParser) -> Self:
        """From a column. A text that is there several times gets the mean of its answers."""
        found, failed = defaultdict[Item, list[Floats]](list), set[Item]()
        for item, cell in cells:
            if (answer := parser(cell)) is not None:
                found[item].append(answer)
            elif not parser.is_empty(cell):
                failed.add(item)
        said = {item: own[0] if len(own) == 1 else np.mean(own, 0) for item, own in found.items()}
        return cls(name, said, frozenset(failed - said.keys()))

    def extended(self, said: Mapping[Item, Floats]) -> Self:
        """With answers for further texts."""
        return replace(self, said={**said, **self.said})
