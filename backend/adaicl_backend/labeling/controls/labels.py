"""`Labels`, `HyperTextLabels` and `ParagraphLabels`, which mark spans of one field."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

from adaicl_backend.json_type import Json
from adaicl_backend.labeling.controls import offsets
from adaicl_backend.labeling.controls.control import Control, MisfitError
from adaicl_backend.labeling.field_texts import DialogueText
from adaicl_backend.labeling.tags import Tag, UnsupportedConfigError
from adaicl_backend.strings import matching, well_formed
from adaicl_core.questions import Label, Spans, Wording
from adaicl_core.types import MAX_CHARACTERS, Item, Span

_BREAKS = re.compile(r"\s|\\n")  # the editor writes a line break as a backslash and an n
_MARKED = {
    "labels": ("Text", "HyperText"),
    "hypertextlabels": ("HyperText", "Text"),
    "paragraphlabels": ("Paragraphs",),
}


@dataclass(frozen=True)
class LabelsControl(Control):
    """An answer's offsets count in the field's text as the models read it."""

    names: tuple[str, ...]
    stored: tuple[str, ...]  # results carry a label's alias where it has one
    field: int
    allows_several: bool  # labels on one region

    @classmethod
    def from_tag(cls, tag: Tag, shown: Sequence[Tag]) -> Self:
        kinds, target = _MARKED[tag.kind], tag.get("toName")
        able = {
            one.get("name"): at for at, one in enumerate(shown) if one.kind in map(str.lower, kinds)
        }
        if target not in able:
            raise UnsupportedConfigError(f"The {tag} marks no {kinds[0]} tag. Name one in toName")
        labels = [inner for inner in tag.within() if inner.kind == "label"]
        names = tuple(label.value for label in labels)
        if not names or not all(names) or len(set(names)) < len(names):
            raise UnsupportedConfigError(f"The {tag} needs Label tags, each with its own value")
        stored = tuple(label.get("alias") or label.value for label in labels)
        several = tag.get("choice").lower() == "multiple"
        return cls(tag.get("name"), target, tag.kind, names, stored, able[target], several)

    @property
    def cell_keys(self) -> tuple[str, ...]:
        return ("turn",) * (self.kind == "paragraphlabels") + ("start", "end", "text", "label")

    def question(self, wording: Wording, descriptions: Mapping[str, str]) -> Spans:
        return Spans(tuple(map(Label, self.names)), self.field, wording=Wording(wording.fields))

    def values(self, answer: Sequence[Span], item: Item) -> list[Json]:
        labels: dict[tuple[int, int, int | None], list[str]] = {}
        for start, end, label in answer:
            region = start, end, None if self.allows_several else label
            labels.setdefault(region, []).append(self.stored[label])
        return [
            value | {self.key: own}
            for (start, end, _), own in labels.items()
            for value in offsets.regions(item[self.field], start, end)
        ]

    def prefill(self, answer: Sequence[Span], item: Item) -> tuple[Span, ...]:
        text = item[self.field]
        return tuple(one for one in answer if offsets.is_unambiguous(text, one.start, one.end))

    def answer(self, values: Sequence[Any], item: Item) -> tuple[Span, ...]:
        text = item[self.field]
        return tuple(sorted({span for value in values for span in self._spans(value, text)}))

    def values_in(self, cell: Any) -> list[Any]:
        return [self._value_in(one) for one in (cell if isinstance(cell, list) else [cell])]

    def cell(self, answer: Sequence[Span], item: Item) -> list[Json]:
        text = item[self.field] if answer else ""  # a task with no text has no fields
        if not isinstance(text, DialogueText):
            found = ((start, end, text[start:end], self.names[at]) for start, end, at in answer)
            return [dict(zip(("start", "end", "text", "label"), one, strict=True)) for one in found]
        return [
            {"turn": turn, "start": first, "end": last}
            | {"text": text[slice(*text.turns[turn])][first:last], "label": self.names[label]}
            for start, end, label in answer
            for turn, first, last in offsets.in_turns(text, start, end)
        ]

    def say(self, answer: Sequence[Span], item: Item) -> str:
        parts = (f"{one['text']} ({one['label']})" for one in self.cell(answer, item))
        return ", ".join(parts) or "none"

    def _value_in(self, given: Any) -> Any:
        match given:
            case {"label": str(name)}:
                return given | {self.key: [matching(name, self.names) or name]}
            case [start, end, str(name)]:
                return self._value_in({"start": start, "end": end, "label": name})
        return given

    def _spans(self, value: Any, text: str) -> Iterator[Span]:
        has_ends = isinstance(value, dict) and {"start", "end"} <= value.keys()
        if not (has_ends and isinstance(names := value.get(self.key), list) and names):
            raise MisfitError("span", value, "lacks a start, an end or a label")
        fitting = (one for one in offsets.places(text, value) if _fits(text, *one, value))
        if not (place := next(fitting, None)):
            read = (
                f"{MAX_CHARACTERS:,} characters that are read"
                if len(text) == MAX_CHARACTERS
                else "text"
            )
            raise MisfitError("span", value, f"is not at that place in the {read}")
        for name in names:
            spelling = self.stored if name in self.stored else self.names
            if name not in spelling:
                listed = ", ".join(self.names)
                raise MisfitError("label", name, f"is not in the config (it has: {listed})")
            yield from (Span(*one, spelling.index(name)) for one in _pieces(text, *place))


def _fits(text: str, start: int, end: int, value: Json) -> bool:
    """What a region across turns quotes depends on the editor's layout, so it is not compared."""
    quoted = value.get("text")
    is_across = isinstance(text, DialogueText) and "\n" in text[start:end]
    is_moved = isinstance(quoted, str) and _letters(quoted) != _letters(text[start:end])
    return 0 <= start < end <= len(text) and (is_across or not is_moved)


def _pieces(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """One for each turn of a dialogue, without the spaces that a drag often takes with it."""
    for first, last in text.turns if isinstance(text, DialogueText) else [(start, end)]:
        marked = text[max(start, first) : min(end, last)]
        if inner := marked.strip():
            at = max(start, first) + marked.index(inner)
            yield at, at + len(inner)


def _letters(text: str) -> str:
    return _BREAKS.sub("", well_formed(text)).casefold()  # a page's style can change the case
