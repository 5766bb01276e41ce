"""Find the label in a chatbot's answer, such as "DOVISH - The sentence suggests..."."""

import unicodedata
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import regex

from adaicl_core.text.words import UNSPACED
from adaicl_core.types import Floats

_ENDS = 2000  # characters at each end of a long answer, where its verdict stands
_LEAST_IN_PROSE = 4  # characters: "no" or "a" inside a sentence is seldom a label
_LETTER = rf"[\p{{L}}\p{{N}}--[{UNSPACED}]]"
_MARKS = r"""[ \t*`"'\p{Pi}\p{Pf}#>(\[{]*"""
_THOUGHTS = regex.compile(r"^.*</think>|<think>.*", regex.S)
_NEGATION = regex.compile(
    r"(?r)(?:\b(?:not|non|no|never|neither|nor|than|instead of)|n['\u2019]t)"
    rf"(?: (?:be|an?|as|very|really|clearly|particularly|necessarily|overtly))*{_MARKS}$"
)
_VERDICT = regex.compile(
    r"(?r)\b(?:answers?|labels?|class|category|classification|classif\w+|choose|verdict|overall)"
    rf"""(?:[*"', ]+(?:is|are|it|this|as|would|be))*[*"' ]*[:=,]?\s*{_MARKS}$"""
)
_OPENING = regex.compile(rf"\W*|{_MARKS}\w{{1,2}}[.):]{_MARKS}")  # such as "**" or "B) "
_CLOSED = regex.compile(r"[ \t]*(?:$|[^\w \t]|because\b|since\b)")
_ALTERNATIVE = regex.compile(rf"{_MARKS}(?:[,/;|]|,? ?(?:or|and)\b)[ ]*{_MARKS}")
_NONE = regex.compile(r"\[\]|\W*none(?: of (?:these|them|the above))?\W*")


class LabelParser:
    """Gives 1 for each class that an answer chooses and 0 for the others, or None if it is unclear.

    `aliases` are further names, such as earlier ones, each with its class's place.
    """

    def __init__(
        self, names: Sequence[str], allows_several: bool = False, aliases: Mapping[str, int] = {}
    ) -> None:
        self._count, self._allows_several = len(names), allows_several
        self._exact = {**aliases, **{name: at for at, name in enumerate(names)}}
        self._places = {_folded(name): at for name, at in self._exact.items() if _folded(name)}
        # Of "not spam" and "spam", the longer is matched first.
        pattern = rf"(?<!{_LETTER}|\d\.)\L<names>(?!{_LETTER}|\.\d)"
        self._mention = regex.compile(pattern, regex.V1, names=list(self._places))
        self._parsed = lru_cache(maxsize=1024)(self._parse)

    def __call__(self, answer: Any) -> Floats | None:
        return None if self.is_empty(answer) else self._parsed(_as_text(answer))

    @staticmethod
    def is_empty(answer: Any) -> bool:
        return answer is None or answer != answer or not _as_text(answer).strip()

    def _parse(self, answer: str) -> Floats | None:
        if (exact := self._exact.get(answer)) is not None:
            return self._marks({exact})
        text = _folded(_THOUGHTS.sub("", answer[:_ENDS] + answer[_ENDS:][-_ENDS:]))
        named = [one for one in self._mention.finditer(text) if _is_meant(one)]
        if not named:
            return self._marks(set()) if self._allows_several and _NONE.fullmatch(text) else None
        verdicts = [one for one in named if _VERDICT.match(text, 0, one.start())][-1:]
        leading = [one for one in named[:1] if _OPENING.fullmatch(text, 0, one.start())]
        named = next(filter(None, (_listed_from(one, named) for one in verdicts + leading)), named)
        classes = {self._places[one[0]] for one in named}
        return self._marks(classes) if self._allows_several or len(classes) == 1 else None

    def _marks(self, classes: set[int]) -> Floats:
        return np.isin(np.arange(self._count), list(classes)).astype(np.float32)


def _as_text(answer: Any) -> str:
    """A file's cell may hold a number or a list."""
    if isinstance(answer, list):
        return ", ".join(map(_as_text, answer)) or "[]"
    return str(answer).removesuffix(".0") if isinstance(answer, float) else str(answer)


def _folded(text: str) -> str:
    text = regex.sub(r"_|(?<=\p{L})-(?=\p{L})", " ", unicodedata.normalize("NFKC", text).casefold())
    text = regex.sub(r"(?<=\w) *[/>] *(?=\w)", "/", text)  # between a taxonomy's steps
    return str(regex.sub(r"[^\S\n]+", " ", text)).strip()


def _is_meant(mention: regex.Match[str]) -> bool:
    text, is_short = mention.string, mention[0].isascii() and len(mention[0]) < _LEAST_IN_PROSE
    is_in_prose = not (
        _CLOSED.match(text, mention.end()) or _ALTERNATIVE.match(text, mention.end())
    )
    return not ((is_short and is_in_prose) or _NEGATION.match(text, 0, mention.start()))


def _listed_from(first: regex.Match[str], named: list[regex.Match[str]]) -> list[regex.Match[str]]:
    """With those that follow it in a list, as in "polite, neutral or impolite"."""
    listed = [first]
    for one in named[named.index(first) + 1 :]:
        between = first.string[listed[-1].end() : one.start()]
        if not (_ALTERNATIVE.fullmatch(between) or regex.fullmatch(r"\W*\n[\W\d]*", between)):
            break
        listed.append(one)
    # One that only begins a sentence is no answer, as in "Polite words aside, ...".
    while listed and not _CLOSED.match(first.string, listed[-1].end()):
        listed.pop()
    return listed
