"""`TextArea`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

from adaicl_backend.json_type import Json
from adaicl_backend.labeling.controls.control import Control, MisfitError
from adaicl_backend.labeling.tags import Tag
from adaicl_backend.strings import well_formed
from adaicl_core.questions import FreeText, Wording
from adaicl_core.types import MAX_CHARACTERS, Item


@dataclass(frozen=True)
class TextAreaControl(Control):
    """A control whose answer is typed."""

    key = "text"

    @classmethod
    def from_tag(cls, tag: Tag, shown: Sequence[Tag]) -> Self:
        return cls(tag.get("name"), tag.get("toName"), tag.kind)

    def question(self, wording: Wording, descriptions: Mapping[str, str]) -> FreeText:
        return FreeText(wording=wording)

    def values(self, answer: str, item: Item) -> list[Json]:
        return [{"text": [answer]}]

    def answer(self, values: Sequence[Any], item: Item) -> str | None:
        """Several entries are the lines of one answer."""
        entries = self._content(values) or []
        entries = [entries] if isinstance(entries, str) else entries
        if not isinstance(entries, list) or not all(isinstance(entry, str) for entry in entries):
            raise MisfitError("answer", entries, "is not text")
        return well_formed("\n".join(entries)).strip()[:MAX_CHARACTERS] or None

    def values_in(self, cell: Any) -> list[Any]:
        return [{"text": str(cell) if type(cell) in (int, float) else cell}]
