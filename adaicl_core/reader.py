"""Turn items into readings, each at most once."""

import hashlib
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from adaicl_core.models import Embedder, LanguageModel
from adaicl_core.tasks import SingleChoice
from adaicl_core.types import Example, Floats, Item, Reading, Scores


class VectorCache(Protocol):
    def vectors(self, keys: Sequence[bytes]) -> dict[bytes, Floats]:
        """The vectors that are held, of those asked for."""

    def save_vectors(self, vectors: Mapping[bytes, Floats]) -> None: ...


class MemoryCache(dict[bytes, Floats]):
    def vectors(self, keys: Sequence[bytes]) -> dict[bytes, Floats]:
        return {key: self[key] for key in keys if key in self}

    def save_vectors(self, vectors: Mapping[bytes, Floats]) -> None:
        self.update(vectors)


@dataclass(frozen=True)
class KShotPrompt:
    text: str
    examples: tuple[Example, ...]  # those that fitted, nearest first
    tokens: int


class Reader:
    """Reads items for one task. Cached readings need no loaded model."""

    def __init__(
        self, task: SingleChoice, embedder: Embedder, model: LanguageModel, cache: VectorCache
    ) -> None:
        self.task = task
        self._embedder, self._model, self._cache = embedder, model, cache
        # The prompt for a stand-in item holds all of the wording, and needs no tokenizer.
        wording, _ = task.prompt(("text",) * len(task.fields), [], lambda _: 0, 1)
        self._scoring = _key(model.identity, task.fields, task.answers, wording).hex()

    def cached(self, items: Sequence[Item]) -> dict[Item, Reading]:
        """The readings made before, of those items that have one."""
        keys = [(self._embedding_key(_joined(item)), self._scores_key(item)) for item in items]
        held = self._cache.vectors([key for pair in keys for key in pair])
        return {
            item: Reading(held[embedding], self._unpack(held[scores]) if scores in held else None)
            for item, (embedding, scores) in zip(items, keys, strict=True)
            if embedding in held
        }

    def embed(self, items: Sequence[Item]) -> list[Reading]:
        """Readings from the embedder alone."""
        return [Reading(vector) for vector in self._embed([_joined(item) for item in items])]

    def embed_labels(self) -> Floats:
        return np.stack(self._embed([str(label) for label in self.task.labels]))

    def read(self, items: Sequence[Item]) -> list[Reading]:
        """Full zero-shot readings."""

        def score(missing: list[int]) -> list[Floats]:
            prompts = [self.prompt(items[index], []).text for index in missing]
            scored = self._model.score(prompts, self.task.answers)
            return [np.concatenate([scores.log_probs, scores.hidden]) for scores in scored]

        vectors = self._once([self._scores_key(item) for item in items], score)
        pairs = zip(self.embed(items), vectors, strict=True)
        return [Reading(reading.embedding, self._unpack(vector)) for reading, vector in pairs]

    def prompt(self, item: Item, examples: Sequence[Example]) -> KShotPrompt:
        """The prompt with as many of `examples`, given nearest first, as fit."""
        text, used = self.task.prompt(item, examples, self._model.length, self._model.budget)
        return KShotPrompt(text, tuple(examples[:used]), self._model.length(text))

    def has_read(self, prompt: KShotPrompt) -> bool:
        return bool(self._cache.vectors([self._prompt_key(prompt)]))

    def read_k_shot(self, prompts: Sequence[KShotPrompt]) -> list[Floats]:
        """The log-probability of each label after each prompt."""

        def score(missing: list[int]) -> list[Floats]:
            texts = [prompts[index].text for index in missing]
            return [scores.log_probs for scores in self._model.score(texts, self.task.answers)]

        return self._once([self._prompt_key(prompt) for prompt in prompts], score)

    def _embed(self, texts: Sequence[str]) -> list[Floats]:
        keys = [self._embedding_key(text) for text in texts]
        return self._once(keys, lambda new: list(self._embedder.embed([texts[i] for i in new])))

    def _once(
        self, keys: Sequence[bytes], compute: Callable[[list[int]], list[Floats]]
    ) -> list[Floats]:
        """The vector for each key. `compute` gets the positions of those not in the cache."""
        held = self._cache.vectors(keys)
        if missing := [index for index, key in enumerate(keys) if key not in held]:
            new = dict(zip((keys[index] for index in missing), compute(missing), strict=True))
            if not all(np.isfinite(vector).all() for vector in new.values()):
                raise FloatingPointError("the model's output is not a finite number")
            self._cache.save_vectors(new)
            held |= new
        return [held[key] for key in keys]

    def _unpack(self, vector: Floats) -> Scores:
        labels = len(self.task.labels)
        return Scores(vector[:labels], vector[labels:])

    def _embedding_key(self, text: str) -> bytes:
        return _key("embedding", self._embedder.identity, text)

    def _scores_key(self, item: Item) -> bytes:
        return _key("zero-shot", self._scoring, item)

    def _prompt_key(self, prompt: KShotPrompt) -> bytes:
        return _key("k-shot", self._scoring, prompt.text)


def _joined(item: Item) -> str:
    return "\n".join(text for text in item if text)


def _key(*parts: object) -> bytes:
    return hashlib.sha256(json.dumps(parts).encode()).digest()
