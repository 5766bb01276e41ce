"""Find texts that differ only in form, so that a single label answers them all.

It goes by the words, because an embedder barely tells "good" from "not good". Missing a copy costs
a label, while a false one spreads a wrong answer, so the rules are strict.
"""

import re
import unicodedata
import zlib
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache

import regex
from rapidfuzz.distance import Indel

from adaicl_core.text.words import UNSPACED
from adaicl_core.types import Item

_FORWARDED = regex.compile(r"^(?:\s*(?:re|fwd?|aw|wg|rt @\w+)\s*:)+")
# Punctuation is dropped unless it can change the sense, as in a number, a smiley or a question.
_NUMBER, _MARK = r"(?<!\w)-?\d+(?:[.,:/-]\d+)*(?!\w)", r"[:;]-?[()]|!=|\?(?!\?)|[%#*]"
_TOKEN = regex.compile(rf"{_NUMBER}|[\w--[{UNSPACED}]]+|{_MARK}|[^\p{{P}}\s]", regex.V1)
# The same for ASCII, and three times as fast.
_ASCII_TOKEN = re.compile(rf"{_NUMBER}|\w+|{_MARK}|[$+<=>^`|~\x00-\x08\x0e-\x1f\x7f]", re.ASCII)
# Only these headings say nothing, unlike "RETRACTED:".
_HEADING = regex.compile(
    r"\b((?:abstract|aim|background|conclusion|design|discussion|finding|introduction|method"
    r"|objective|participant|purpose|result|setting)s?)\s*:"
)
_BRITISH_LETTER = regex.compile(r"(?<=o)u(?=r)|[ao](?=e)")
# A text of this many words may also differ in a tenth of them, in the ways that `_is_slight` lists.
_LONG, _MOST_CHANGED = 30, 0.1
_SHORTEST_RESPELT = 6  # letters
_KEYS, _MOST_COMPARED = 4, 4  # texts under one key: a shared footer can put thousands there


class CopyIndex:
    """Some items, in which the near-copies of any other can be looked up."""

    def __init__(self, items: Iterable[Item]) -> None:
        self._under: defaultdict[int, list[Item]] = defaultdict(list)
        self._found: dict[Item, list[Item]] = {}
        for item in items:
            for key in _keys(item):
                self._under[key].append(item)

    def copies_of(self, item: Item) -> list[Item]:
        """An item is no copy of itself."""
        if not self._under:
            return []
        if item not in self._found:
            *partial, whole = (self._under.get(key, []) for key in _keys(item))
            others = [
                other for held in partial for other in held[-_MOST_COMPARED:] if other != item
            ]
            alike = [other for other in dict.fromkeys(others) if are_copies(item, other)]
            self._found[item] = [one for one in dict.fromkeys(alike + whole) if one != item]
        return self._found[item]


@lru_cache(maxsize=2**16)
def are_copies(one: Item, other: Item) -> bool:
    """Every field must be: two pairs with one premise are different tasks."""
    return all(map(_are_alike, one, other))


def _are_alike(one: str, other: str) -> bool:
    first, second = _words(one), _words(other)
    if first == second:
        return True
    allowed = int(_MOST_CHANGED * (length := min(len(first), len(second))))
    if length < _LONG or Indel.distance(first, second, score_cutoff=allowed) > allowed:
        return False
    start = new_start = 0
    for end, new_end, size in Indel.opcodes(first, second).as_matching_blocks():
        old, new = first[start:end], second[new_start:new_end]
        if old != new and not _is_slight(old, new, f"{one} {other}"):
            return False
        start, new_start = end + size, new_end + size
    return True


def _is_slight(old: list[str], new: list[str], texts: str) -> bool:
    """Another spelling, or the heading of an abstract's section."""
    if not (old and new):
        return {*old, *new} <= set(_HEADING.findall(_folded(texts)))
    before, after = "".join(old), "".join(new)
    is_respelt = _in_one_spelling(before) == _in_one_spelling(after)
    return before == after or (is_respelt and len(max(before, after, key=len)) >= _SHORTEST_RESPELT)


def _in_one_spelling(word: str) -> str:
    """British or American. Any other changed letter may turn an employer into an employee."""
    return str(_BRITISH_LETTER.sub("", word)).replace("z", "s")


@lru_cache(maxsize=2**15)
def _keys(item: Item) -> tuple[int, ...]:
    """Hashes that near-copies are likely to share (MinHash), and last that of all the words."""
    fields = list(map(_words, item))
    runs = set[bytes]()
    for words in (words for words in fields if len(words) >= _LONG):
        spelt = ascii(" ".join(words))[1:-1].encode().split(b" ")
        runs.update(map(b"'%b %b %b'".__mod__, zip(spelt, spelt[1:], spelt[2:], strict=False)))
    return (*sorted(map(zlib.crc32, runs))[:_KEYS], hash(tuple(map(_spaced, item))))


def _words(text: str) -> list[str]:
    return _spaced(text).split(" ")


@lru_cache(maxsize=2**12)
def _spaced(text: str) -> str:
    """One string takes far less memory than its words. A text with no word stands for itself."""
    token = _ASCII_TOKEN if text.isascii() else _TOKEN
    return " ".join(token.findall(_FORWARDED.sub("", _folded(text)))) or text


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()
