"""Tell whether a tokenizer was made for a text's language."""

from typing import Any

import regex

from adaicl_core.text.language import is_foreign

_LETTERS = regex.compile(r"[\p{L}\p{M}]+")
_FEW_TOKENS, _MOST_TOKENS_A_BYTE = 2, 0.4
# An English vocabulary is small, and yet has a token for each of these.
_MOST_ENGLISH_TOKENS, _ENGLISH_WORDS = 60_000, ("thoroughly", "disappointed", "breakfast")


def garbled_share(tokenizer: Any, text: str) -> float:
    """An English model spells German from scraps of English words, and knows none of it."""
    is_english = len(tokenizer) < _MOST_ENGLISH_TOKENS and not any(
        _tokens(tokenizer, word)[1:] for word in _ENGLISH_WORDS
    )
    return 1.0 if is_english and is_foreign(text) else unspelt_share(tokenizer, text)


def unspelt_share(tokenizer: Any, text: str) -> float:
    """A word is garbled if a token of it is unknown, or it is spelt out in letters or bytes."""
    garbled, words = 0, _LETTERS.findall(text)
    for word in words:
        tokens = _tokens(tokenizer, word)
        spelt_out = len(tokens) > max(_FEW_TOKENS, _MOST_TOKENS_A_BYTE * len(word.encode()))
        if spelt_out or tokenizer.unk_token_id in tokens:
            garbled += len(word)
    return garbled / max(sum(map(len, words)), 1)


def _tokens(tokenizer: Any, word: str) -> list[int]:
    return list(tokenizer.encode(f" {word}", add_special_tokens=False, verbose=False))
