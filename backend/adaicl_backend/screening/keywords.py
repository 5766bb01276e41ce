"""Mark a review's keywords in a text, as HTML in which the text stays text."""

import html
import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple


class _Keyword(NamedTuple):
    """One word or phrase, ready to be looked for."""

    piece: str  # that a text must hold, which is far quicker to test than the pattern
    pattern: re.Pattern[str]
    tag: str


def marked(text: str, keywords: Sequence[str], against: Sequence[str]) -> str:
    """The words that speak `against` a paper get a class of that name. The longest is marked."""
    lower, parts, at = text.casefold(), list[str](), 0
    found = [
        (match.start(), match.end(), one.tag)
        for one in _prepared(tuple(keywords), tuple(against))
        if one.piece in lower
        for match in one.pattern.finditer(text)
    ]
    for start, end, tag in sorted(found, key=lambda one: (one[0], -one[1])):
        if start >= at:
            parts += html.escape(text[at:start]), tag, html.escape(text[start:end]), "</mark>"
            at = end
    return "".join(parts) + html.escape(text[at:])


@lru_cache(maxsize=1)
def _prepared(keywords: tuple[str, ...], against: tuple[str, ...]) -> list[_Keyword]:
    """A phrase may come in the quotes of a database's search."""
    tags = dict.fromkeys(against, '<mark class="against">')
    found = []
    for keyword in (*against, *keywords):
        words = re.findall(r'[^\s"“”-]+', keyword)
        if piece := max((part for one in words for part in _parts(one)), key=len, default=""):
            # A script with no capitals may have no spaces either.
            is_spaced = piece.isascii() or keyword.lower() != keyword.upper()
            phrase = r"[\s-]+".join(r"\w{0,30}".join(map(re.escape, _parts(w))) for w in words)
            pattern = re.compile(rf"(?<!\w){phrase}(?!\w)" if is_spaced else phrase, re.IGNORECASE)
            found.append(_Keyword(piece.casefold(), pattern, tags.get(keyword, "<mark>")))
    return found


def _parts(word: str) -> list[str]:
    """A * stands for any letters. With more than two, a long word could take for ever."""
    return re.split(r"\*+", word, maxsplit=2)
