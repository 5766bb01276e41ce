"""Compare two titles, or two abstracts, as databases spell, cut and extend them."""

import re
import unicodedata
from collections.abc import Iterator
from enum import IntEnum

from rapidfuzz.distance import LCSseq, Levenshtein

_LETTERS = str.maketrans(
    {"α": "alpha", "β": "beta", "γ": "gamma", "δ": "delta", "κ": "kappa", "μ": "mu", "ω": "omega"}  # noqa: RUF001
    | {"ø": "o", "æ": "ae", "œ": "oe", "ł": "l", "đ": "d", "ı": "i", "’": ""}  # noqa: RUF001
    | dict.fromkeys(map(chr, range(0x300, 0x370)), "")  # accents
)
_WORD = re.compile(r"[^\W\d_]+|\d+")
_COPYRIGHT = re.compile(
    r"(?:(?<=[.?!] )(?:©|copyright\b)|(?:copyright )?(?:©|\(c\)) ?\d{4}|copyright \d{4},? \w"
    r"|\(psycinfo ).*",
    re.IGNORECASE,
)
# What a database says of a paper after its title, such as [Review] [52 refs] or [German].
# A translated title is in brackets too, from its beginning.
_REMARKS = re.compile(r"(?<=.{5})(?:\[(?![Pp]art\b)(?=[^][]*[a-z])[^][]*\][^\w[]*)+$")
_BRITISH = re.compile(r"(?<=\w{3}[iy])s(?=e|ation|ing)|[ao](?=e\w\w)|(?<=\w\wo)u(?=r)")
_SHORT_WORDS = {"the", "an", "and", "of", "in", "on", "for", "to", "with"}
_NUMBERS = {
    name: str(number)
    for names in ("i ii iii iv v vi vii viii", "one two three four five six seven eight")
    for number, name in enumerate(names.split(), 1)
}
_TURNING = {"part", "no", "not", "non", "first", "second", "third", "update", "updated"}
_TELLING_WORDS, _TELLING_SIGNS, _ABSTRACT_WORDS = 3, 6, 10
_TITLE_CHARACTERS = 1000
_LONG_WORD = 5  # letters. In a shorter one, another letter makes another word.
_SHORT_GAP = 5  # words. A longer one is a subtitle, whose numbers say little.


class Likeness(IntEnum):
    """Of two titles, from the least alike to the most."""

    OTHER = 0
    NUMBERED = 1  # as Part I and Part II are
    REWORDED = 2  # as two translations are, or papers on men and on women
    VARIANT = 3  # by slips of one letter, or by words before or after it
    EQUAL = 4


def words_of(text: str) -> list[str]:
    """Without capitals, accents and punctuation."""
    text = text.casefold().replace("'", "")
    if not text.isascii():
        text = unicodedata.normalize("NFKD", re.sub("[™®]", "", text)).translate(_LETTERS)
    return _WORD.findall(text)


def without_remarks(title: str) -> str:
    title = title[:_TITLE_CHARACTERS]
    if re.search(r"©|\d{4}", title):  # without either, copyright is the paper's topic
        title = _COPYRIGHT.sub("", title)
    return _REMARKS.sub("", title) if "]" in title else title


def title_words(title: str) -> tuple[str, ...]:
    text = " ".join(words_of(without_remarks(title))).removeprefix("a ")
    words = _BRITISH.sub(lambda found: "z" * (found[0] == "s"), text).split()
    return tuple(_NUMBERS.get(word, word) for word in words if word not in ("the", "an", "and"))


def abstract_words(abstract: str) -> tuple[str, ...]:
    return tuple(words_of(_COPYRIGHT.sub("", abstract)))


def is_telling(title: tuple[str, ...]) -> bool:
    """Unlike "Editorial". Thai and the scripts of East Asia have no spaces between words."""
    own = [word for word in title if word not in _SHORT_WORDS]
    return len(own) >= _TELLING_WORDS or sum(len(w) for w in own if w > "\u0e00") >= _TELLING_SIGNS


def likeness(a: tuple[str, ...], b: tuple[str, ...]) -> Likeness:
    if not (a and b):
        return Likeness.OTHER
    if _are_equal(a, b):
        return Likeness.EQUAL
    own, others = set(a) - _SHORT_WORDS, set(b) - _SHORT_WORDS
    if 2 * len(own & others) < min(len(own), len(others)) or not own & others:
        return Likeness.OTHER
    found = Likeness.VARIANT if is_telling(a) and is_telling(b) else Likeness.REWORDED
    for x, y, is_at_end in _gaps(a, b):
        if _are_equal(x, y):
            continue
        is_added = not (x and y)
        if _turns(x) != _turns(y) and (len(x + y) <= _SHORT_GAP or "part" in x + y):
            return Likeness.NUMBERED
        shortest = min(len("".join(x)), len("".join(y)))
        is_slip = shortest >= _LONG_WORD and Levenshtein.distance("".join(x), "".join(y)) == 1
        if not (is_slip or (is_added and is_at_end) or set(x + y) <= _SHORT_WORDS):
            found = Likeness.REWORDED
    return found


def same_abstract(a: tuple[str, ...], b: tuple[str, ...]) -> bool | None:
    """One may be cut. It is None if one is missing, or too short to tell."""
    if (shortest := min(len(a), len(b))) < _ABSTRACT_WORDS:
        return None
    figures = ((_figures(x), _figures(y)) for x, y, is_at_end in _gaps(a, b) if not is_at_end)
    has_other_figures = any(x and y and "".join(x) != "".join(y) for x, y in figures)
    return LCSseq.similarity(a, b) >= 0.8 * shortest and not has_other_figures


def _are_equal(a: tuple[str, ...], b: tuple[str, ...]) -> bool:
    """With or without a hyphen. But 1.5 is not 15."""
    return "".join(a) == "".join(b) and _figures(a) == _figures(b)


def _figures(words: tuple[str, ...]) -> list[str]:
    return list(filter(str.isdigit, words))


def _turns(words: tuple[str, ...]) -> list[str]:
    """The words that make another paper of the same title."""
    return [word for word in words if word.isdigit() or word in _TURNING]


def _gaps(
    a: tuple[str, ...], b: tuple[str, ...]
) -> Iterator[tuple[tuple[str, ...], tuple[str, ...], bool]]:
    """The stretches in which they differ, and whether each is at the beginning or the end."""
    i = j = 0
    for block in LCSseq.editops(a, b).as_matching_blocks():
        if (block.a, block.b) != (i, j):
            yield a[i : block.a], b[j : block.b], i == j == 0 or not block.size
        i, j = block.a + block.size, block.b + block.size
