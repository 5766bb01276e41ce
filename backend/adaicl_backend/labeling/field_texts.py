"""A field's text, together with the structure that answers must refer to.

Each is a string, so that the models and the learner see only text. Two tasks whose texts are equal
share their labels, and each is answered in its own ids or offsets.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple, Self

from adaicl_backend.labeling.html_text import Page, visible_text

NO_ID, _NO_TEXT = "", "(no text)"


class HtmlText(str):
    """The text of an HTML field in which spans are marked."""

    source: tuple[str, bool]

    @classmethod
    def of(cls, markup: str, is_inline: bool, most: int) -> Self:
        text = cls(Page(markup, is_inline).text[:most])
        text.source = markup, is_inline
        return text

    @cached_property
    def page(self) -> Page:
        """Kept only for the few tasks that are answered."""
        return Page(*self.source)


class DialogueText(str):
    """A dialogue with a line for each turn, which begins with the speaker's name."""

    turns: list[tuple[int, int]]  # where the words of each begin and end

    @classmethod
    def of(cls, turns: Sequence[tuple[str, str]], most: int | None) -> Self:
        lines = [": ".join(filter(None, turn)) for turn in turns]
        text, end = cls("\n".join(lines)[:most]), -1
        text.turns = []
        for line, (_, said) in zip(lines, turns, strict=True):
            end += 1 + len(line)
            text.turns.append((end - len(said), end))
        return text


class Entry(NamedTuple):
    """One item of a `List`, or one of a task's own choices."""

    path: tuple[str, ...]  # its id or its value, after those of the choices that hold it
    text: str


class ListText(str):
    """The entries of a list, with a line for each. It is empty if none has any text."""

    paths: list[tuple[str, ...]]

    @classmethod
    def of(cls, entries: Sequence[Entry], most: int) -> Self:
        lines = [" ".join(one.text.split())[: max(most // len(entries) - 1, 0)] for one in entries]
        text = cls("\n".join(line or _NO_TEXT for line in lines) if any(lines) else "")
        text.paths = [one.path for one in entries] if text else []
        return text


def list_entries(rows: Sequence[Any]) -> Iterator[Entry]:
    for row in (one for one in rows if isinstance(one, dict)):
        own_id = NO_ID if row.get("id") is None else str(row["id"])
        parts = row.get("title"), row.get("body"), visible_text(str(row.get("html") or ""))
        yield Entry((own_id,), ": ".join(map(str, filter(None, parts))))


def choice_entries(rows: Sequence[Any], is_nested: bool) -> Iterator[Entry]:
    """Each choice comes before those that it holds, which the editor shows only if `is_nested`."""
    waiting: list[tuple[tuple[str, ...], Any]] = [((), row) for row in reversed(rows)]
    while waiting:
        above, row = waiting.pop()
        row = row if isinstance(row, dict) else {"value": row}
        path = (*above, str(row.get("alias") or row.get("value")))
        name = visible_text(str(row["html"])) if row.get("html") else str(row.get("value", ""))
        yield Entry(path, ": ".join(map(str, filter(None, (name, row.get("hint"))))))
        if is_nested and isinstance(children := row.get("children"), list):
            waiting += [(path, child) for child in reversed(children)]
