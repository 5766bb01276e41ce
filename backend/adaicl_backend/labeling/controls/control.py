"""What every control has."""

import json
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

from adaicl_backend.json_type import Json
from adaicl_backend.labeling.tags import Tag
from adaicl_core.questions import Question, Wording
from adaicl_core.types import Answer, Item


class MisfitError(ValueError):
    """An answer does not fit the config. The message goes on from "it has"."""

    def __init__(self, what: str, found: Any, why: str) -> None:
        super().__init__(f"the {what} {json.dumps(found, ensure_ascii=False)[:80]}, which {why}")


@dataclass(frozen=True)
class Control(ABC):
    """Two controls are equal if each can take the other's answers."""

    name: str
    to_name: str
    kind: str  # a result's type

    @classmethod
    @abstractmethod
    def from_tag(cls, tag: Tag, shown: Sequence[Tag]) -> Self:
        """`shown` are the tags of the item's fields. May raise UnsupportedConfigError."""

    @abstractmethod
    def question(self, wording: Wording, descriptions: Mapping[str, str]) -> Question: ...

    @abstractmethod
    def values(self, answer: Answer, item: Item) -> list[Json]:
        """The value of each region that writes the answer."""

    @abstractmethod
    def answer(self, values: Sequence[Any], item: Item) -> Answer | None:
        """The reverse, or None if they leave the question open. May raise MisfitError."""

    @abstractmethod
    def values_in(self, cell: Any) -> list[Any]:
        """The same values, from an answer as people write it in a file."""

    def prefill(self, answer: Answer, item: Item) -> Answer | None:
        """As much of a suggestion as the editor can show and submit."""
        return answer

    def cell(self, answer: Answer, item: Item) -> Any:
        """An answer as we write it in a file, where `values_in` can read it back."""
        return answer

    def say(self, answer: Answer, item: Item) -> str:
        """An answer as the dashboard shows it."""
        cell = self.cell(answer, item)
        return (", ".join(cell) or "none") if isinstance(cell, list) else str(cell)

    @property
    def key(self) -> str:
        """Under which a result's value holds the answer."""
        return self.kind

    @property
    def cell_keys(self) -> tuple[str, ...]:
        """Those of each entry, if a cell is a list of objects."""
        return ()

    @property
    def other_spellings(self) -> dict[str, int]:
        """Further names by which a file may give one of `label_names`, with its place."""
        return {}

    @property
    def label_names(self) -> Sequence[str]:
        """Those that can be given a description."""
        return ()

    def result(self, answer: Answer, item: Item) -> list[Json]:
        region = {"from_name": self.name, "to_name": self.to_name, "type": self.kind}
        return [region | {"value": value} for value in self.values(answer, item)]

    def _content(self, values: Sequence[Any]) -> Any:
        """What the one region of a whole-task answer holds, or None if there is none."""
        key = self.key
        if len(values) > 1 or not all(isinstance(one, dict) and key in one for one in values):
            raise MisfitError("answer", values, f"is not one {self.kind} result")
        return values[0][key] if values else None


def without_full_stop(name: str) -> str:
    return name.rstrip(".,; 。")


def label_words(value: str) -> str:
    return value.replace("_", " ").strip()
