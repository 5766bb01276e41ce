"""The keys under which a cache holds readings. A change here would orphan stored ones."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from typing import Protocol

from adaicl_core.questions import Question
from adaicl_core.questions.question import Prompt
from adaicl_core.types import Floats, Item


class VectorCache(Protocol):
    """Where readings are kept, such as the server's store."""

    def vectors(self, keys: Sequence[bytes]) -> dict[bytes, Floats]:
        """The vectors that are held, of those asked for."""

    def save_vectors(self, vectors: Mapping[bytes, Floats]) -> None: ...


class MemoryCache(dict[bytes, Floats]):
    """A cache that lasts as long as the process."""

    def vectors(self, keys: Sequence[bytes]) -> dict[bytes, Floats]:
        return {key: self[key] for key in keys if key in self}

    def save_vectors(self, vectors: Mapping[bytes, Floats]) -> None:
        self.update(vectors)


class Keys:
    """For one task. `embedder` and `model` are identities."""

    def __init__(self, question: Question, embedder: str, model: str) -> None:
        self._options, self._embedder = len(question.options), embedder
        self._scoring = _key(model, *question.cache_key()).hex()
        self.speed = _key("speed", self._scoring)

    def embedding(self, text: str) -> bytes:
        return _key("pooled embedding", self._embedder, text)

    def first_read(self, item: Item) -> tuple[bytes, bytes]:
        """Of the item's scores, and of its encoder states."""
        rest = json.dumps([self._scoring, item])[1:]  # as `_key` would write it, but only once
        return _digest(f'["zero-shot", {rest}'), _digest(f'["encoder states", {rest}')

    def k_shot(self, prompt: Prompt) -> bytes:
        listed = () if len(prompt.options) == self._options else prompt.options
        return _key("k-shot", self._scoring, prompt.text, *listed)

    def garbled(self, model: str, text: str) -> bytes:
        return _key("garbled", model, text)


def _key(*parts: object) -> bytes:
    return _digest(json.dumps(parts))


def _digest(text: str) -> bytes:
    return hashlib.sha256(text.encode()).digest()
