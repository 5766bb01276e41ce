"""Tokenize prompts in batches, and each word of them once."""

import copy
import re
import threading
from collections.abc import Sequence
from itertools import chain
from typing import Any

from adaicl_core.models.answer_tree import Tokens

_LONE_SPACE = re.compile(r" (?<=\S )(?=\S)")
_MOST_CHARACTERS = 1_000_000  # that are remembered of prompts, and as many of words
_PROBE = (
    "Q: In 1999, it's the <b> </b>  end of the world...\n- as we\n  know it (naïve) 你好 ok?\nA:"
)


class PromptTokenizer:
    """Remembers the tokens of each word, since a project's prompts share most of their words.

    Few tokenizers have tokens that reach across a space. Those get whole prompts.
    """

    def __init__(self, tokenizer: Any) -> None:
        self._tokenizer, self._lock, self._characters = tokenizer, threading.Lock(), 0
        # It is twice as fast without transformers' wrapper, which would change its settings.
        self._rust = copy.deepcopy(getattr(tokenizer, "backend_tokenizer", None))
        if self._rust:
            self._rust.no_truncation()
            self._rust.no_padding()
        # A word after a space is held without it, and the start of a prompt on its own.
        self._starts: dict[str, Tokens] = {}
        self._words: dict[str, Tokens] = {}
        self._word_characters = 0
        self._prompts: dict[str, Tokens] = {}  # each is measured before it is read
        self._is_by_word = self._by_word([_PROBE]) == self._tokenized([_PROBE])

    def encode(self, prompts: Sequence[str]) -> list[Tokens]:
        """Without the tokens that frame a prompt."""
        with self._lock:
            if self._characters > _MOST_CHARACTERS:
                self._prompts, self._characters = {}, 0
            if self._word_characters > _MOST_CHARACTERS:
                self._starts, self._words, self._word_characters = {}, {}, 0
            if new := [prompt for prompt in prompts if prompt not in self._prompts]:
                found = self._by_word(new) if self._is_by_word else self._tokenized(new)
                self._prompts.update(zip(new, found, strict=True))
                self._characters += sum(map(len, new))
            return list(map(self._prompts.__getitem__, prompts))

    def _by_word(self, prompts: list[str]) -> list[Tokens]:
        parts = list(map(_LONE_SPACE.split, prompts))
        firsts = [own.pop(0) for own in parts]
        starts, words = self._starts, self._words
        self._learn(starts, set(firsts), "")
        self._learn(words, set(chain.from_iterable(parts)), " ")
        return [
            (*starts[first], *chain.from_iterable(map(words.__getitem__, own)))
            for first, own in zip(firsts, parts, strict=True)
        ]

    def _learn(self, known: dict[str, Tokens], texts: set[str], before: str) -> None:
        if new := [text for text in texts if text not in known]:
            known.update(zip(new, self._tokenized([before + text for text in new]), strict=True))
            self._word_characters += sum(map(len, new))

    def _tokenized(self, texts: list[str]) -> list[Tokens]:
        # Splitting special tokens keeps a user's "<|im_end|>" from ending the turn.
        if self._rust:
            self._rust.encode_special_tokens = True
            found = self._rust.encode_batch_fast(texts, add_special_tokens=False)
            return [tuple(one.ids) for one in found]
        options = {"add_special_tokens": False, "split_special_tokens": True, "verbose": False}
        return list(map(tuple, self._tokenizer(texts, **options)["input_ids"]))
