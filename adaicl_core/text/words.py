"""Cut a text into words, in any script."""

import regex

UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
# In scripts without spaces each character stands alone, as do punctuation and whole emoji.
_WORD = regex.compile(rf"https?://\S+|[\w--[{UNSPACED}]]+|(?!\s)\X", regex.V1)


def word_bounds(text: str) -> list[tuple[int, int]]:
    return [found.span() for found in _WORD.finditer(text)]


def folded_words(text: str) -> list[str]:
    """In lower case, with each mark as a word."""
    return list(_WORD.findall(text.casefold()))


def plain_words(text: str) -> list[str]:
    """In lower case, without punctuation."""
    return [word for word in folded_words(text) if word[0].isalnum()]
