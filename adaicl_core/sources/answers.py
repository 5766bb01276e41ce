"""Another model's answers as a source: a column of the user's file, or a chat model's replies.

Nothing reads them on demand, so they are not cached. They reach the study as events.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np

from adaicl_core.text.label_parser import LabelParser
from adaicl_core.types import Answer, Floats, Item


class AnswerCount(NamedTuple):
    """How many tasks or rows have a model's answer, one that names no label, or none."""

    source: str
    answered: int
    unreadable: int
    empty: int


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
    def parsed(
        cls, name: str, cells: Iterable[tuple[Item | None, Any]], parser: LabelParser
    ) -> Self:
        """From a column. A text that is there several times gets the mean of its answers."""
        found, failed = defaultdict[Item, list[Floats]](list), set[Item]()
        for item, cell in cells:
            if item and (answer := parser(cell)) is not None:
                found[item].append(answer)
            elif item and not parser.is_empty(cell):
                failed.add(item)
        said = {item: own[0] if len(own) == 1 else np.mean(own, 0) for item, own in found.items()}
        return cls(name, said, frozenset(failed - said.keys()))

    @property
    def asked(self) -> set[Item]:
        return {*self.said, *self.unreadable}

    def counted(self, items: Collection[Item | None]) -> AnswerCount:
        answered, failed = (
            sum(map(one.__contains__, items)) for one in (self.said, self.unreadable)
        )
        return AnswerCount(self.name, answered, failed, len(items) - answered - failed)

    def answers(self, allows_several: bool) -> dict[Item, Answer]:
        """Its own choice for each text, as a question with classes has it."""
        if allows_several:
            return {i: tuple(np.flatnonzero(one >= 0.5).tolist()) for i, one in self.said.items()}
        return {item: int(one.argmax()) for item, one in self.said.items()}

    def extended(self, said: Mapping[Item, Floats]) -> Self:
        """With answers for further texts."""
        return replace(self, said={**said, **self.said})
