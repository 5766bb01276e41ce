"""Cut a text into words, in any script."""

import re
from bisect import bisect_left

import regex

UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
# In scripts without spaces each character stands alone, as do punctuation and whole emoji.
_WORD = regex.compile(rf"https?://\S+|[\w--[{UNSPACED}]]+|(?!\s)\X", regex.V1)
_ASCII_WORD = re.compile(r"https?://\S+|\w+|\S", re.ASCII)  # the same, and three times as fast
# An apostrophe inside a word, but for English endings as in "Ann's", and articles as in "l'Europe".
_APOSTROPHE = (
    r"(?<!\b(?:[cdjlmnst]|L|(?i:\w*qu|un|dell|dall|nell|sull|all)))['\u2019]"
    r"(?!(?i:s|d|ll|m|re|ve)\b)"
)
_JOINED = regex.compile(rf"\b[\p{{Latin}}\p{{M}}]++(?:{_APOSTROPHE}[\p{{Latin}}\p{{M}}]++)+\b")


def word_bounds(text: str) -> list[tuple[int, int]]:
    return [found.span() for found in _WORD.finditer(text)]


def longest_parts(text: str, bounds: list[tuple[int, int]]) -> list[int]:
    """For each of `bounds`, the one that speaks for it: "Brien" for all three of "O'Brien"."""
    longest = list(range(len(bounds)))
    for found in _JOINED.finditer(text):
        first, end = (bisect_left(bounds, (at,)) for at in found.span())
        best = max(range(first, end), key=lambda at: bounds[at][1] - bounds[at][0], default=0)
        longest[first:end] = [best] * (end - first)
    return longest


def folded_words(text: str) -> list[str]:
    """In lower case, with each mark as a word."""
    return list((_ASCII_WORD if text.isascii() else _WORD).findall(text.casefold()))


def plain_words(text: str) -> list[str]:
    """In lower case, without punctuation."""
    return [word for word in folded_words(text) if word[0].isalnum()]
