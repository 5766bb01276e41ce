"""Read the text that a tag shows out of a task's data."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from adaicl_backend.json_type import Json
from adaicl_backend.labeling.field_texts import (
    NO_ID,
    DialogueText,
    Entry,
    HtmlText,
    ListText,
    choice_entries,
    list_entries,
)
from adaicl_backend.labeling.html_text import visible_text
from adaicl_backend.labeling.tags import Tag
from adaicl_backend.strings import well_formed
from adaicl_core.questions.listed import MOST_LISTED
from adaicl_core.types import MAX_CHARACTERS

OBJECTS = {"text", "hypertext", "paragraphs", "table", "list"}
WORDED = {"text", "hypertext", "header", "markdown"}  # fields, or fixed text if they name no data
VARIABLE = re.compile(r"\$(\w+(?:\.\w+|\[\d+\])*)")
_UNNAMED = "$undefined$"  # the key of a text imported from a plain file before the config was set
LISTS = ("list", "choices", "taxonomy")
_CHOICE_KEYS = ("value", "alias", "id", "hint", "html", "hotkey")  # the editor takes only strings


@dataclass(frozen=True)
class TextField:
    """One tag that shows a part of a task's data."""

    template: str  # such as "$text", "$post.body" or "From $author: $text"
    kind: str = "text"
    is_marked: bool = False  # answers refer to its characters or its ids, so they must stand
    speaker_key: str = "author"
    speech_key: str = "text"
    is_inline: bool = False  # HTML that the editor shows without a frame of its own
    fixed: tuple[Entry, ...] = ()  # choices that the config lists before the task's own
    is_nested: bool = False  # choices may hold choices

    @classmethod
    def from_tag(cls, tag: Tag, is_marked: bool) -> "TextField":
        keys = tag.get("nameKey") or cls.speaker_key, tag.get("textKey") or cls.speech_key
        fixed = tuple(Entry(_path(one), one.value) for one in tag.within() if one.kind == "choice")
        return cls(tag.value, tag.kind, is_marked, *keys, tag.is_on("inline"), fixed, tag.is_nested)

    def read(self, data: Any) -> tuple[str, str | None]:
        """The field's text, and what is wrong with it, if anything."""
        values = {path: _look_up(data, path) for path in self.paths}
        if all(value is None for value in values.values()):
            return self._listed([])[0] if self.fixed else "", f"{self.template} is missing"
        if self.kind in LISTS:
            return self._listed(_rows(values[self.paths[0]]))
        values = {path: self._laid_out(value) for path, value in values.items()}
        whole = self._text(values)
        if not whole.strip():
            return "", f"{self.template} is empty"
        if len(whole) >= MAX_CHARACTERS:
            start = whole if len(whole) == MAX_CHARACTERS else whole[:MAX_CHARACTERS]
            return start, f"{self.template} is very long: {MAX_CHARACTERS:,} characters are read"
        for path, value in values.items():
            if not isinstance(value, str | None):
                kind = "a number" if type(value) in (int, float) else "not a string"
                return whole, f"${path} is {kind}: it is read as text"
        return whole, None

    def editor_fault(self, data: Any) -> str | None:
        """Why the editor cannot show this task's options, though a file may hold them so."""
        if self.kind not in LISTS or not (rows := _look_up(data, self.paths[0])):
            return None
        if not isinstance(rows, list) or not all(isinstance(row, dict) for row in rows):
            example = '[{"id": "a", "title": "A"}]' if self.kind == "list" else '[{"value": "A"}]'
            return f"Label Studio shows {self.template} only as a list such as {example}"
        faults = map(_choice_fault, rows if self.kind == "choices" else ())
        fault = next(filter(None, faults), None)
        return fault and f"Label Studio cannot show an option in {self.template}, since {fault}"

    def for_editor(self, data: Json) -> Json:
        """A file's row, with this field's list as the editor needs it, and not as JSON text."""
        name = self.paths[0]
        if self.kind not in (*LISTS, "paragraphs", "table") or not (rows := _rows(data.get(name))):
            return data
        if self.kind in ("choices", "taxonomy"):
            rows = [row if isinstance(row, dict) else {"value": str(row)} for row in rows]
        if self.kind == "table":  # it shows one object otherwise than a list of them
            rows = json.loads(data[name]) if isinstance(data[name], str) else data[name]
        return data | {name: rows}

    @property
    def paths(self) -> list[str]:
        return VARIABLE.findall(self.template)

    def _text(self, values: dict[str, Any]) -> str:
        if isinstance(first := values[self.paths[0]], DialogueText):
            return first
        text = well_formed(VARIABLE.sub(lambda found: _as_text(values[found[1]]), self.template))
        if self.kind == "hypertext" and self.is_marked:
            return HtmlText.of(text, self.is_inline, MAX_CHARACTERS)
        text = visible_text(text) if self.kind == "hypertext" else text
        return text if self.is_marked else text.strip()

    def _listed(self, rows: list[Any] | None) -> tuple[str, str | None]:
        if rows is None:
            return "", f"{self.template} is not a list"
        own = list_entries(rows) if self.kind == "list" else choice_entries(rows, self.is_nested)
        entries = [one._replace(text=well_formed(one.text)) for one in (*self.fixed, *own)]
        if not (text := ListText.of(entries, MAX_CHARACTERS)):
            return "", f"{self.template} holds no text, so its options are not suggested"
        if self.is_marked and len(set(text.paths) - {(NO_ID,)}) < len(entries):
            return "", f"{self.template} needs a different id for each item, or it cannot be ranked"
        if (count := len(entries)) > MOST_LISTED:
            limit = f"with more than {MOST_LISTED} none is suggested"
            return text, f"{self.template} has {count:,} options, and {limit}"
        return text, None

    def _laid_out(self, value: Any) -> Any:
        """A dialogue or a table as lines of text. Any other value stays as it is."""
        if self.kind not in ("paragraphs", "table") or (rows := _rows(value)) is None:
            return value
        if self.kind == "table":
            return "\n".join(map(_table_line, rows))
        turns = [self._turn(row) for row in rows]
        text = DialogueText.of(turns, MAX_CHARACTERS if self.is_marked else None)
        return text if self.is_marked else str(text)

    def _turn(self, row: Any) -> tuple[str, str]:
        row = row if isinstance(row, dict) else {self.speech_key: row}
        speaker, said = (_as_text(row.get(key)) for key in (self.speaker_key, self.speech_key))
        return well_formed(speaker), well_formed(said)


def _choice_fault(choice: Json) -> str | None:
    for key in _CHOICE_KEYS:
        if not isinstance(choice.get(key), str | None):
            return f"its {key} is not in quotes"
    has_own_words = choice.get("alias") and choice.get("html")
    if (found := VARIABLE.search(choice.get("value") or "")) and not has_own_words:
        return f"it takes {found[0][:40]} for a field's name"
    return None


def _path(choice: Tag) -> tuple[str, ...]:
    steps = (*(one for one in choice.above() if one.kind == "choice"), choice)
    return tuple(one.get("alias") or one.value for one in steps)


def _look_up(data: Any, path: str) -> Any:
    if isinstance(data, dict) and (path in data or _UNNAMED in data):
        return data.get(path, data.get(_UNNAMED))
    for step in re.findall(r"\w+", path):
        if isinstance(data, list):
            data = {str(index): entry for index, entry in enumerate(data)}
        data = data.get(step) if isinstance(data, dict) else None
    return data


def _as_text(value: Any) -> str:
    if isinstance(value, str | None):
        return value or ""
    return json.dumps(value, ensure_ascii=False)


def _rows(value: Any) -> list[Any] | None:
    if isinstance(value, str):
        with suppress(ValueError, RecursionError):  # a CSV import leaves it as JSON text
            value = json.loads(value)
    return [value] if isinstance(value, dict) else value if isinstance(value, list) else None


def _table_line(row: Any) -> str:
    if not isinstance(row, dict):
        return _as_text(row)
    return "; ".join(f"{key}: {_as_text(cell)}" for key, cell in row.items())


def root_of(path: str) -> str:
    """The key of a task's data that a path such as "post.body" begins with."""
    return re.split(r"[.\[]", path)[0]
