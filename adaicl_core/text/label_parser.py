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
_THINKING = regex.compile(r"<(?:think|thinking|thought)>|\[THINK]|<\|channel\|>analysis")
_THOUGHT_OVER = regex.compile(
    r"</(?:think|thinking|thought)>|\[/THINK]|<\|channel\|>final<\|message\|>"
)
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
_SCORE = regex.compile(  # after a label, as in '"sport": false' or "sport: 80%"
    r"""[*`"' ]*+(?:, ?["']score["'] ?)?[:=][*`"' ]*+"""
    r"(?:(?P<yes>true|yes)|false|no|(?P<number>[0-9]*\.?[0-9]++(?:e-[0-9]+)?)"
    rf"(?P<percent> ?%)?)(?={_CLOSED.pattern})"
)
_HEADING = regex.compile(r"\W*+\p{Lu}{3}[\p{Lu}_*/ ]* [-\u2013\u2014] (?=(?:\S++ ){3})")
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
        pattern = rf"(?<!{_LETTER}|\d\.|(?<!\w)-(?=\d))\L<names>(?!{_LETTER}|\.\d)"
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
        answer = without_thinking(answer)
        text = _folded(answer[:_ENDS] + answer[_ENDS:][-_ENDS:])
        if scores := self._scores(text):
            return self._by_scores(scores)
        named = [one for one in self._mention.finditer(text) if _is_meant(one)]
        if not named:
            return self._marks(set()) if self._allows_several and _NONE.fullmatch(text) else None
        verdicts = [one for one in named if _VERDICT.match(text, 0, one.start())][-1:]
        leading = [one for one in named[:1] if _OPENING.fullmatch(text, 0, one.start())]
        if not (verdicts or leading) and self._opens_with_other_label(answer):
            return None
        named = next(filter(None, (_listed_from(one, named) for one in verdicts + leading)), named)
        classes = {self._places[one[0]] for one in named}
        return self._marks(classes) if self._allows_several or len(classes) == 1 else None

    def _opens_with_other_label(self, answer: str) -> bool:
        """As in "MIXED - it has positive words", or with a class that has since been split."""
        heading = _HEADING.match(answer[:_ENDS])
        return bool(heading and not self._mention.search(_folded(heading[0])))

    def _scores(self, text: str) -> dict[int, float]:
        """Empty unless every label that it names has a score, or a yes or no."""
        scores, end = {}, 0
        while one := self._mention.search(text, end):
            if not (score := _SCORE.match(text, one.end())) or _is_negated(one):
                return {}
            value = float(score["number"] or bool(score["yes"]))
            scores[self._places[one[0]]] = value / 100 if score["percent"] else value
            end = score.end()
        return scores

    def _by_scores(self, scores: dict[int, float]) -> Floats | None:
        most = max(scores.values())
        if self._allows_several:  # on a scale beyond 1, nothing says where "applies" begins
            return self._marks({at for at in scores if scores[at] >= 0.5}) if most <= 1 else None
        best = {at for at in scores if scores[at] == most}
        return self._marks(best) if most and len(best) == 1 else None

    def _marks(self, classes: set[int]) -> Floats:
        return np.isin(np.arange(self._count), list(classes)).astype(np.float32)


def without_thinking(answer: str) -> str:
    """Nothing is left of an answer that was cut off while the model thought."""
    return str(_THINKING.split(_THOUGHT_OVER.split(answer)[-1])[0])


def _as_text(answer: Any) -> str:
    """A file's cell may hold a number or a list."""
    if isinstance(answer, list):
        return ", ".join(map(_as_text, answer)) or "[]"
    return str(answer)


def _folded(text: str) -> str:
    text = regex.sub(r"_|(?<=\p{L})-(?=\p{L})", " ", unicodedata.normalize("NFKC", text).casefold())
    text = regex.sub(r"(?<=\w) *[/>] *(?=\w)", "/", text)  # between a taxonomy's steps
    text = regex.sub(r"(?<=\d)\.0+(?!\d)", "", text)  # a column with gaps is often saved as floats
    return str(regex.sub(r"[^\S\n]+", " ", text)).strip()


def _is_meant(mention: regex.Match[str]) -> bool:
    text, is_short = mention.string, mention[0].isascii() and len(mention[0]) < _LEAST_IN_PROSE
    is_in_prose = not (
        _CLOSED.match(text, mention.end()) or _ALTERNATIVE.match(text, mention.end())
    )
    return not ((is_short and is_in_prose) or _is_negated(mention))


def _is_negated(mention: regex.Match[str]) -> bool:
    return bool(_NEGATION.match(mention.string, 0, mention.start()))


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
