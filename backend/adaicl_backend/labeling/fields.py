"""Read the text that a tag shows out of a task's data."""

import json
import re
from dataclasses import dataclass
from typing import Any

import lxml.html

from adaicl_core.types import MAX_CHARACTERS

_MAX_MARKUP_CHARACTERS = 1_000_000
VARIABLE = re.compile(r"\$(\w+(?:\.\w+|\[\d+\])*)")
_UNNAMED = "$undefined$"  # the key of a text imported from a plain file before the config was set
_BLOCKS = "p div br li tr td th h1 h2 h3 h4 h5 h6 dt dd pre blockquote section title"


@dataclass(frozen=True)
class TextField:
    template: str  # such as "$text", "$post.body" or "From $author: $text"
    is_markup: bool = False

    def read(self, data: Any) -> tuple[str, str | None]:
        """The field's text, and what is wrong with it, if anything."""
        values = {path: _look_up(data, path) for path in VARIABLE.findall(self.template)}
        if all(value is None for value in values.values()):
            return "", f"{self.template} is missing"
        text = VARIABLE.sub(lambda found: _as_text(values[found[1]]), self.template)
        text = text.encode(errors="replace").decode()  # half an emoji stops a tokenizer
        text = (_visible_text(text) if self.is_markup else text).strip()
        if not text:
            return "", f"{self.template} is empty"
        if len(text) > MAX_CHARACTERS:
            note = (
                f"{self.template} is very long ({len(text):,} characters): only its start is read"
            )
            return text[:MAX_CHARACTERS], note
        for path, value in values.items():
            if not isinstance(value, str | None):
                kind = "a number" if type(value) in (int, float) else "not a string"
                return text, f"${path} is {kind}: it is read as text"
        return text, None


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


def _visible_text(markup: str) -> str:
    page = lxml.html.document_fromstring("<body>" + markup[:_MAX_MARKUP_CHARACTERS])
    for hidden in page.xpath("//script | //style"):
        hidden.drop_tree()
    for block in page.iter(*_BLOCKS.split()):
        block.text, block.tail = f" {block.text or ''}", f" {block.tail or ''}"
    return " ".join(page.text_content().split())
