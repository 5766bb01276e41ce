"""`Labels`, which marks spans of a `Text`. Label Studio counts offsets in code points, as we do."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

from adaicl_backend.json_type import Json
from adaicl_backend.labeling.controls.control import Control, MisfitError, folded
from adaicl_backend.labeling.fields import well_formed
from adaicl_backend.labeling.tags import Tag, UnsupportedConfigError
from adaicl_core.tasks import Label, Spans, Wording
from adaicl_core.types import MAX_CHARACTERS, Item, Span

_BREAKS = re.compile(r"\s|\\n")  # the editor writes a line break as a backslash and an n


@dataclass(frozen=True)
class LabelsControl(Control):
    names: tuple[str, ...]
    stored: tuple[str, ...]  # results carry a label's alias where it has one
    field: int

    @classmethod
    def from_tag(cls, tag: Tag, shown: Sequence[Tag]) -> Self:
        texts = {one.get("name"): at for at, one in enumerate(shown) if one.kind == "text"}
        if tag.get("toName") not in texts:
            raise UnsupportedConfigError(f"The {tag} marks no Text tag. Name one in toName")
        labels = [inner for inner in tag.within() if inner.kind == "label"]
        names = tuple(label.value for label in labels)
        if not names or not all(names) or len(set(names)) < len(names):
            raise UnsupportedConfigError(f"The {tag} needs Label tags, each with its own value")
        stored = tuple(label.get("alias") or label.value for label in labels)
        target = tag.get("toName")
        return cls(tag.get("name"), target, tag.kind, names, stored, texts[target])

    def task(self, wording: Wording, descriptions: Mapping[str, str]) -> Spans:
        return Spans(tuple(map(Label, self.names)), self.field, wording=Wording(wording.fields))

    def values(self, answer: Sequence[Span], item: Item) -> list[Json]:
        text = item[self.field]
        return [
            {"start": start, "end": end, "text": text[start:end], "labels": [self.stored[label]]}
            for start, end, label in answer
        ]

    def answer(self, values: Sequence[Any], item: Item) -> tuple[Span, ...]:
        text = item[self.field]
        return tuple(sorted({span for value in values for span in self._spans(value, text)}))

    def values_in(self, cell: Any) -> list[Any]:
        return [self._value_in(one) for one in (cell if isinstance(cell, list) else [cell])]

    def cell(self, answer: Sequence[Span], item: Item) -> list[Json]:
        text = item[self.field]
        return [
            {"start": start, "end": end, "text": text[start:end], "label": self.names[label]}
            for start, end, label in answer
        ]

    def _value_in(self, given: Any) -> Any:
        match given:
            case {"label": str(name)}:
                alike = [own for own in self.names if folded(own) == folded(name)]
                return given | {"labels": alike if len(alike) == 1 else [name]}
            case [start, end, str(name)]:
                return self._value_in({"start": start, "end": end, "label": name})
        return given

    def _spans(self, value: Any, text: str) -> Iterator[Span]:
        match value:
            case {"start": int(start), "end": int(end), "labels": [_, *_] as names}:
                pass
            case _:
                raise MisfitError("span", value, "lacks a start, an end or a label")
        if end > len(text) == MAX_CHARACTERS:
            return  # in the part that was cut off
        marked, quoted = text[start:end], value.get("text")
        is_moved = isinstance(quoted, str) and _letters(quoted) != _letters(marked)
        if not 0 <= start < end <= len(text) or is_moved:
            raise MisfitError("span", value, "is not at that place in the text")
        for name in names:
            spelling = self.stored if name in self.stored else self.names
            if name not in spelling:
                listed = ", ".join(self.names)
                raise MisfitError("label", name, f"is not in the config (it has: {listed})")
            # A drag often takes a space with it.
            if inner := marked.strip():
                first = start + marked.index(inner)
                yield Span(first, first + len(inner), spelling.index(name))


def _letters(text: str) -> str:
    return _BREAKS.sub("", well_formed(text))
