"""Turn items into readings, each at most once."""

import hashlib
import json
import zlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from heapq import nsmallest
from typing import Protocol, cast

import numpy as np

from adaicl_core.models import Embedder, Encoder, LanguageModel, Model, Role
from adaicl_core.tasks import Task
from adaicl_core.tasks.task import Prompt
from adaicl_core.template import TemplateError
from adaicl_core.types import Example, Floats, Item, Reading, Scores
from adaicl_core.unreadable import UnreadableTextError

_LEGIBILITY_SAMPLE, _LEGIBILITY_CHARACTERS, _MOST_GARBLED = 64, 200, 0.5


class VectorCache(Protocol):
    def vectors(self, keys: Sequence[bytes]) -> dict[bytes, Floats]:
        """The vectors that are held, of those asked for."""

    def save_vectors(self, vectors: Mapping[bytes, Floats]) -> None: ...


class _Manifest(Protocol):
    """What a model from `adaicl tune` says about its training."""

    def suits(self, task: Task) -> bool: ...

    def has_seen(self, item: Item) -> bool: ...


class _TunedModel(Protocol):
    """Such a model reads its own task through its own prompt."""

    def fill(self, items: Sequence[Item], task: Task) -> list[Scores]: ...


class MemoryCache(dict[bytes, Floats]):
    def vectors(self, keys: Sequence[bytes]) -> dict[bytes, Floats]:
        return {key: self[key] for key in keys if key in self}

    def save_vectors(self, vectors: Mapping[bytes, Floats]) -> None:
        self.update(vectors)


class Reader:
    """Reads items for one task. Cached readings need no loaded model."""

    def __init__(
        self,
        task: Task,
        embedder: Embedder,
        model: LanguageModel,
        cache: VectorCache,
        encoder: Encoder | None = None,
    ) -> None:
        self.task = task
        self._embedder, self._model, self._encoder, self._cache = embedder, model, encoder, cache
        self.models: dict[Role, Model] = {Role.EMBEDDER: embedder, Role.LANGUAGE_MODEL: model}
        if encoder:
            self.models[Role.ENCODER] = encoder
        self._manifest: _Manifest | None = getattr(model, "manifest", None)
        self.is_tuned = bool(self._manifest and self._manifest.suits(task))
        self.takes_prompts = task.takes_prompts and not self.is_tuned
        identity = self.models[task.first_reader or Role.LANGUAGE_MODEL].identity
        self._scoring = _key(identity, *task.cache_key()).hex()

    def cached(self, items: Sequence[Item]) -> dict[Item, Reading]:
        """The readings made before, of those items that have one."""
        keys = {item: list(map(self._embedding_key, self._embedded(item))) for item in items}
        embeddings = self._cache.vectors([key for own in keys.values() for key in own])
        held = [item for item, own in keys.items() if all(key in embeddings for key in own)]
        stored = self._stored(held)
        return {
            item: self._scored(
                self._reading(item, [embeddings[key] for key in keys[item]]), *stored[item]
            )
            for item in held
        }

    def embed(self, items: Sequence[Item]) -> list[Reading]:
        """Readings from the embedder alone."""
        texts = [self._embedded(item) for item in items]
        vectors = iter(self._embed([text for own in texts for text in own]))
        return [
            self._reading(item, [next(vectors) for _ in own])
            for item, own in zip(items, texts, strict=True)
        ]

    def skim(self, items: Sequence[Item]) -> list[Reading]:
        """With the mean of the embedder's token vectors as the embedding, which runs no model."""
        mean_token = getattr(self._embedder, "mean_token", None)
        rows = mean_token(list(map(_joined, items))) if mean_token else np.zeros((len(items), 1))
        return [Reading(row, item=item) for item, row in zip(items, rows, strict=True)]

    def embed_labels(self) -> Floats:
        return self._names

    def read(self, items: Sequence[Item], renew: bool = True) -> list[Reading]:
        """Full zero-shot readings. Without `renew`, an outdated one is not read again."""
        if not self.task.first_reader:
            return self.embed(items)
        stored = self._stored(items)
        outdated = [item for item in stored if renew and self._is_outdated(*stored[item])]
        new = [item for item, (scores, _) in stored.items() if scores is None]
        if outdated and getattr(self._model, "has_encoder", False):
            new += outdated
        elif outdated:  # this model has nothing to add, which is noted so that none asks again
            self._save({self._encoded_key(item): Scores().encoded for item in outdated})
            stored |= {item: (stored[item][0], Scores().encoded) for item in outdated}
        vectors = dict[bytes, Floats]()
        for item, scores in zip(new, self._score(new) if new else [], strict=True):
            stored[item] = packed, encoded = self.task.pack(scores), scores.encoded
            vectors |= {self._scores_key(item): packed, self._encoded_key(item): encoded}
        self._save(vectors)
        return [self._scored(reading, *stored[reading.item]) for reading in self.embed(items)]

    def prompt(self, item: Item, examples: Sequence[Example]) -> Prompt:
        """The prompt with as many of `examples`, given nearest first, as fit."""
        task, model = self.task, self._model
        shortlist = task.shortlist(lambda: self._names @ self.embed([item])[0].embedding, examples)
        try:
            return task.prompt(item, examples, shortlist, model.length, task.prompt_budget(model))
        except TemplateError as error:  # it was checked on a stand-in, so the cause is this text
            raise UnreadableTextError(str(error)) from None

    def has_read(self, prompt: Prompt) -> bool:
        return bool(self._cache.vectors([self._prompt_key(prompt)]))

    def read_k_shot(self, prompts: Sequence[Prompt]) -> list[Scores]:
        """What the language model makes of each prompt, less its hidden state."""

        def score(missing: list[int]) -> list[Floats]:
            found = self.task.ask(self._model, [prompts[index] for index in missing])
            return [self.task.pack(Scores(one.log_probs, text=one.text)) for one in found]

        return list(map(self.task.unpack, self._once(list(map(self._prompt_key, prompts)), score)))

    def can_read(self, role: Role, items: Iterable[Item]) -> bool:
        """Whether the model can do this task, and knows the script of most of these items."""
        if role is Role.LANGUAGE_MODEL and self.lacks_writer():
            return False
        starts = {_joined(item)[:_LEGIBILITY_CHARACTERS] for item in items}
        # Drawn by hash, so that a pool that grows keeps most of its sample.
        sample = nsmallest(_LEGIBILITY_SAMPLE, starts, key=lambda text: zlib.crc32(text.encode()))
        model = self.models[role]
        shares = self._once(
            [_key("garbled", model.identity, text) for text in sample],
            lambda new: [np.array([model.garbled_share(sample[index])]) for index in new],
        )
        return not shares or bool(np.mean(shares) <= _MOST_GARBLED)

    def lacks_writer(self) -> bool:
        return not self.task.suits(self._model)

    def can_prompt(self, items: Iterable[Item]) -> bool:
        return self.takes_prompts and self.can_read(Role.LANGUAGE_MODEL, items)

    @cached_property
    def _names(self) -> Floats:
        return np.array(self._embed([str(option) for option in self.task.options]))

    def _embedded(self, item: Item) -> list[str]:
        is_pair = self.task.compares_fields and len(item) > 1
        return [_joined(item), *item[:2]] if is_pair else [_joined(item)]

    def _score(self, items: Sequence[Item]) -> list[Scores]:
        task = self.task
        if self._encoder and task.first_reader is Role.ENCODER:
            return task.encode(self._encoder, items)
        if self.is_tuned:
            return cast(_TunedModel, self._model).fill(items, task)
        return task.ask(self._model, [self.prompt(item, []) for item in items])

    def _stored(self, items: Sequence[Item]) -> dict[Item, tuple[Floats | None, Floats | None]]:
        """Each item's packed scores and its encoder states, as far as the cache has them."""
        keys = {item: (self._scores_key(item), self._encoded_key(item)) for item in items}
        held = self._cache.vectors([key for pair in keys.values() for key in pair])
        return {item: (held.get(one), held.get(other)) for item, (one, other) in keys.items()}

    def _is_outdated(self, packed: Floats | None, encoded: Floats | None) -> bool:
        """Whether a language model's states were stored without those of its encoder."""
        if packed is None or encoded is not None or self.task.first_reader is Role.ENCODER:
            return False
        return bool(self.task.unpack(packed).hidden.size)

    def _reading(self, item: Item, embeddings: list[Floats]) -> Reading:
        whole, *pair = embeddings
        likeness = float(pair[0] @ pair[1]) if pair else 0.0
        is_memorised = bool(self._manifest and self.is_tuned and self._manifest.has_seen(item))
        return Reading(whole, likeness=likeness, is_memorised=is_memorised, item=item)

    def _scored(self, reading: Reading, packed: Floats | None, encoded: Floats | None) -> Reading:
        if packed is None:
            return reading
        scores = self.task.unpack(packed)
        scores = scores if encoded is None else replace(scores, encoded=encoded)
        return replace(reading, scores=scores, is_outdated=self._is_outdated(packed, encoded))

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
            self._save(new)
            held |= new
        return [held[key] for key in keys]

    def _save(self, vectors: Mapping[bytes, Floats]) -> None:
        if not all(np.isfinite(vector).all() for vector in vectors.values()):
            raise UnreadableTextError("the model's output is not a finite number")
        if vectors:
            self._cache.save_vectors(vectors)

    def _embedding_key(self, text: str) -> bytes:
        return _key("pooled embedding", self._embedder.identity, text)

    def _scores_key(self, item: Item) -> bytes:
        return _key("zero-shot", self._scoring, item)

    def _encoded_key(self, item: Item) -> bytes:
        return _key("encoder states", self._scoring, item)

    def _prompt_key(self, prompt: Prompt) -> bytes:
        listed = () if len(prompt.options) == len(self.task.options) else prompt.options
        return _key("k-shot", self._scoring, prompt.text, *listed)


def _joined(item: Item) -> str:
    return "\n".join(text for text in item if text)


def _key(*parts: object) -> bytes:
    return hashlib.sha256(json.dumps(parts).encode()).digest()
