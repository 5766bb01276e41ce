"""Mark a review's keywords in a text, as HTML in which the text stays text."""

import html
import re
from collections.abc import Sequence
from functools import lru_cache


def marked(text: str, keywords: Sequence[str], against: Sequence[str]) -> str:
    """The words that speak `against` a paper get a class of that name."""
    parts, at = [], 0
    for found in _pattern(tuple(keywords), tuple(against)).finditer(text):
        kind = ' class="against"' * str(found.lastgroup).startswith("against")
        parts.append(html.escape(text[at : found.start()]))
        parts.append(f"<mark{kind}>{html.escape(found[0])}</mark>")
        at = found.end()
    return "".join(parts) + html.escape(text[at:])


@lru_cache(maxsize=1)
def _pattern(keywords: tuple[str, ...], against: tuple[str, ...]) -> re.Pattern[str]:
    """Each keyword is a group, which is named for its kind. The longest that fits is marked."""
    kinds = dict.fromkeys(keywords, "for") | dict.fromkeys(against, "against")
    whole_words, anywhere = ["(?!)"], list[str]()
    for at, keyword in enumerate(sorted(kinds, key=len, reverse=True)):
        if keyword.strip("* "):
            # A script with no capitals may have no spaces either.
            is_spaced = keyword.isascii() or keyword.lower() != keyword.upper()
            phrase = r"[\s-]+".join(map(_word, keyword.split()))
            (whole_words if is_spaced else anywhere).append(f"(?P<{kinds[keyword]}{at}>{phrase})")
    whole = rf"(?<!\w)(?:{'|'.join(whole_words)})(?!\w)"
    return re.compile("|".join([whole, *anywhere]), re.IGNORECASE)


def _word(word: str) -> str:
    """A * stands for any letters. With more than two, a long word could take for ever."""
    return r"\w{0,30}".join(map(re.escape, re.split(r"\*+", word, maxsplit=2)))
