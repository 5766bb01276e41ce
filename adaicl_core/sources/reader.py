"""Turn items into readings, each at most once."""

import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from heapq import nsmallest
from itertools import islice
from typing import Protocol, TypeAlias, cast

import numpy as np

from adaicl_core.models import Embedder, Encoder, LanguageModel, Model, Role
from adaicl_core.questions import Question
from adaicl_core.questions.choice import Choice
from adaicl_core.questions.question import Prompt
from adaicl_core.sources.cache import Keys, VectorCache
from adaicl_core.sources.pipeline import pipelined
from adaicl_core.text.passages import excerpt, passages
from adaicl_core.text.template import TemplateError
from adaicl_core.text.unreadable import UnreadableTextError
from adaicl_core.types import Example, Floats, Item, Reading, Scores

_LEGIBILITY_SAMPLE, _LEGIBILITY_CHARACTERS, _MOST_GARBLED = 64, 200, 0.5
_GPU_STEPS = 32  # a GPU gets so many of a processor's steps at once
_CHECKED = 32  # vectors

_Vectors: TypeAlias = dict[bytes, Floats]


class _Manifest(Protocol):
    """What a model from `adaicl tune` says about its training."""

    def suits(self, question: Question) -> bool: ...

    def has_seen(self, item: Item) -> bool: ...


class _TunedModel(Protocol):
    """Such a model reads its own task through its own prompt."""

    def fill(self, items: Sequence[Item], question: Question) -> list[Scores]: ...


@dataclass
class _Step:
    """Items on their way through the models."""

    embedded: dict[Item, list[bytes]]  # the keys of each item's embeddings
    scored: dict[Item, tuple[bytes, bytes]]  # and of its scores, if those are wanted
    passages: dict[Item, list[bytes]]  # and of its passages' embeddings, if it is long
    texts: dict[bytes, str]  # by the key of their embedding
    held: _Vectors
    unread: list[Item] = field(default_factory=list)
    prompts: list[Prompt] = field(default_factory=list)
    prompt_counts: list[int] = field(default_factory=list)  # of each unread item
    new: _Vectors = field(default_factory=dict)


class Reader:
    """Reads items for one task. Cached readings need no loaded model."""

    def __init__(
        self,
        question: Question,
        embedder: Embedder,
        model: LanguageModel,
        cache: VectorCache,
        encoder: Encoder | None = None,
    ) -> None:
        self.question = question
        self._embedder, self._model, self._encoder, self._cache = embedder, model, encoder, cache
        self.models: dict[Role, Model] = {Role.EMBEDDER: embedder, Role.LANGUAGE_MODEL: model}
        if encoder:
            self.models[Role.ENCODER] = encoder
        self._manifest: _Manifest | None = getattr(model, "manifest", None)
        self.is_tuned = bool(self._manifest and self._manifest.suits(question))
        self.takes_prompts = question.takes_prompts and not self.is_tuned
        identity = self.models[question.first_reader or Role.LANGUAGE_MODEL].identity
        self._keys = Keys(question, embedder.identity, identity)
        self.is_on_gpu = bool(getattr(model, "is_on_gpu", False))
        self.items_a_step = question.limits.step * (_GPU_STEPS if self.is_on_gpu else 1)

    def cached(self, items: Sequence[Item]) -> dict[Item, Reading]:
        """The readings made before, of those items that have one."""
        step = self._look_up(items, with_scores=True)
        held = (item for item, keys in step.embedded.items() if all(k in step.held for k in keys))
        return {item: self._reading(item, step) for item in held}

    def embed(self, items: Sequence[Item]) -> list[Reading]:
        """Readings from the embedder alone."""
        (found,) = self.read_steps([items], embed_only=True)
        return list(map(found.__getitem__, items))

    def skim(self, items: Sequence[Item]) -> list[Reading]:
        """With the mean of the embedder's token vectors as the embedding, which runs no model."""
        mean_token = getattr(self._embedder, "mean_token", None)
        rows = mean_token(list(map(_joined, items))) if mean_token else np.zeros((len(items), 1))
        return [Reading(row, item=item) for item, row in zip(items, rows, strict=True)]

    def embed_labels(self) -> Floats:
        return self._names

    def read(self, items: Sequence[Item], renew: bool = True) -> list[Reading]:
        """Full zero-shot readings. Without `renew`, an outdated one is not read again."""
        (found,) = self.read_steps([items], renew=renew)
        return list(map(found.__getitem__, items))

    def read_steps(
        self, steps: Sequence[Sequence[Item]], embed_only: bool = False, renew: bool = True
    ) -> Iterator[dict[Item, Reading]]:
        """The same for each step, as soon as it is stored."""
        with_scores = bool(self.question.first_reader) and not embed_only
        prepare = partial(self._prepare, with_scores=with_scores, renew=renew)
        return pipelined(steps, prepare, self._run, self._store)

    def speed(self) -> float:
        """The items read in a second, as last noted; 0 if it never was."""
        return float(self._cache.vectors([self._keys.speed]).get(self._keys.speed, [0])[0])

    def note_speed(self, items_a_second: float) -> None:
        self._save({self._keys.speed: np.array([items_a_second], dtype=np.float32)})

    def prompt(self, item: Item, examples: Sequence[Example]) -> Prompt:
        """The prompt with as many of `examples`, given nearest first, as fit."""
        question, model = self.question, self._model
        shortlist = question.shortlist(
            lambda: self._names @ self.embed([item])[0].embedding, examples
        )
        try:
            shown, budget = self._shown(item), question.prompt_budget(model)
            return question.prompt(shown, examples, shortlist, model.length, budget)
        except TemplateError as error:  # it was checked on a stand-in, so the cause is this text
            raise UnreadableTextError(str(error)) from None

    def first_prompts(self, item: Item) -> list[Prompt]:
        """Those of the item's first read."""
        return self._first_prompts(self.question.asked_about(self._shown(item)))

    def has_read(self, prompt: Prompt) -> bool:
        return bool(self._cache.vectors([self._keys.k_shot(prompt)]))

    def read_k_shot(self, prompts: Sequence[Prompt]) -> list[Scores]:
        """What the language model makes of each prompt, less its hidden state."""

        def score(missing: list[int]) -> list[Floats]:
            found = self.question.ask(self._model, [prompts[index] for index in missing])
            return [self.question.pack(Scores(one.log_probs, text=one.text)) for one in found]

        keys = list(map(self._keys.k_shot, prompts))
        return list(map(self.question.unpack, self._once(keys, score)))

    def can_read(self, role: Role, items: Iterable[Item]) -> bool:
        """Whether the model can do this task, and knows the script of most of these items."""
        if role is Role.LANGUAGE_MODEL and self.lacks_writer():
            return False
        starts = {_joined(item)[:_LEGIBILITY_CHARACTERS] for item in items}
        # Drawn by hash, so that a pool that grows keeps most of its sample.
        sample = nsmallest(_LEGIBILITY_SAMPLE, starts, key=lambda text: zlib.crc32(text.encode()))
        model = self.models[role]
        shares = self._once(
            [self._keys.garbled(model.identity, text) for text in sample],
            lambda new: [np.array([model.garbled_share(sample[index])]) for index in new],
        )
        return not shares or bool(np.mean(shares) <= _MOST_GARBLED)

    def lacks_writer(self) -> bool:
        return not self.question.suits(self._model)

    def can_prompt(self, items: Iterable[Item]) -> bool:
        return self.takes_prompts and self.can_read(Role.LANGUAGE_MODEL, items)

    @cached_property
    def _names(self) -> Floats:
        return self._embed([str(option) for option in self.question.options])

    @cached_property
    def _wanted(self) -> Floats:
        """What a long text's passages are chosen by: each label, and the question."""
        question = self._embed([self.question.wording.question or self.question.default_question])
        return np.vstack([self._names, question]) if isinstance(self.question, Choice) else question

    def _passages(self, item: Item) -> tuple[str, ...]:
        return passages(item) if self.question.reads_passages else ()

    def _shown(self, item: Item) -> Item:
        """As a prompt shows it."""
        own = self._passages(item)
        return excerpt(item, self._embed(own), self._wanted) if own else item

    def _embed(self, texts: Sequence[str]) -> Floats:
        keys = list(map(self._keys.embedding, texts))
        return np.array(
            self._once(keys, lambda new: list(self._embedder.embed([texts[at] for at in new])))
        )

    def _embedded(self, item: Item) -> list[str]:
        is_pair = self.question.compares_fields and len(item) > 1
        return [_joined(item), *(item[:2] if is_pair else self.question.parts(item))]

    def _look_up(self, items: Sequence[Item], with_scores: bool) -> _Step:
        texts: dict[bytes, str] = {}

        def keys_of(own: Sequence[str]) -> list[bytes]:
            keys = list(map(self._keys.embedding, own))
            texts.update(zip(keys, own, strict=True))
            return keys

        embedded = {item: keys_of(self._embedded(item)) for item in items}
        with_passages = with_scores and self.question.first_reader
        long = {item: keys_of(self._passages(item) if with_passages else ()) for item in items}
        read_as, first_read = self.question.read_as, self._keys.first_read
        scored = {item: first_read(read_as(item)) for item in items if with_scores}
        held = self._cache.vectors([*texts, *(key for pair in scored.values() for key in pair)])
        return _Step(embedded, scored, long, texts, held)

    def _prepare(self, items: Sequence[Item], with_scores: bool, renew: bool) -> _Step:
        step = self._look_up(items, with_scores)
        for item, (scores, encoded) in step.scored.items():
            if scores not in step.held or (renew and _lacks_passages(item, step)):
                step.unread.append(item)
            elif renew and self._is_outdated(step.held[scores], step.held.get(encoded)):
                if getattr(self._model, "has_encoder", False):
                    step.unread.append(item)
                else:  # this model has nothing to add, which is noted so that none asks again
                    step.new[encoded] = Scores().encoded
        if step.unread and self.question.first_reader is Role.LANGUAGE_MODEL and not self.is_tuned:
            read = map(self.question.read_as, step.unread)
            asked = [self.question.asked_about(self._shown(item)) for item in read]
            step.prompt_counts = list(map(len, asked))
            step.prompts = self._first_prompts([one for own in asked for one in own])
            # Choosing a long text's passages has embedded them.
            step.held |= self._cache.vectors([key for own in step.passages.values() for key in own])
        return step

    def _first_prompts(self, items: Sequence[Item]) -> list[Prompt]:
        """Most items fit whole, so their prompts are written first and then measured together."""
        model = self._model
        if not (lengths := getattr(model, "lengths", None)):
            return [self.prompt(item, []) for item in items]
        budget = self.question.prompt_budget(model)
        try:
            whole = self.question.whole_prompts(items, model.length, budget)
        except TemplateError as error:
            raise UnreadableTextError(str(error)) from None
        every = tuple(range(len(self.question.options)))
        return [
            Prompt(text, (), every, tokens) if tokens <= budget else self.prompt(item, [])
            for item, text, tokens in zip(items, whole, lengths(whole), strict=True)
        ]

    def _run(self, step: _Step) -> None:
        if step.unread:
            for item, scores in zip(step.unread, self._score(step), strict=True):
                packed, encoded = step.scored[item]
                step.new[packed], step.new[encoded] = self.question.pack(scores), scores.encoded
        wanted = {key for own in step.embedded.values() for key in own}
        wanted.update(key for item in step.unread for key in step.passages[item])
        if missing := {
            key: text for key, text in step.texts.items() if key not in step.held and key in wanted
        }:
            step.new.update(zip(missing, self._embedder.embed([*missing.values()]), strict=True))

    def _score(self, step: _Step) -> list[Scores]:
        question = self.question
        if self._encoder and question.first_reader is Role.ENCODER:
            return question.encode(self._encoder, step.unread)
        if self.is_tuned:
            return cast(_TunedModel, self._model).fill(step.unread, question)
        found = iter(question.ask(self._model, step.prompts))
        return [question.combined(list(islice(found, count))) for count in step.prompt_counts]

    def _store(self, step: _Step) -> dict[Item, Reading]:
        self._save(step.new)
        step.held |= step.new
        return {item: self._reading(item, step) for item in step.embedded}

    def _is_outdated(self, packed: Floats | None, encoded: Floats | None) -> bool:
        """Whether a language model's states were stored without those of its encoder."""
        if packed is None or encoded is not None or self.question.first_reader is Role.ENCODER:
            return False
        return bool(self.question.unpack(packed).hidden.size)

    def _reading(self, item: Item, step: _Step) -> Reading:
        whole, *parts = (step.held[key] for key in step.embedded[item])
        pair, parts = (parts, []) if self.question.compares_fields else ([], parts)
        if not (lacks_passages := _lacks_passages(item, step)):
            parts += [step.held[key] for key in step.passages[item]]
        packed, encoded = map(step.held.get, step.scored.get(item, (b"", b"")))
        scores = None if packed is None else self.question.unpack(packed)
        if scores and encoded is not None:
            scores = Scores(scores.log_probs, scores.hidden, scores.text, encoded)
        if scores and self.question.read_as(item) != item:
            scores = self.question.mirrored(scores)
        return Reading(
            whole,
            scores,
            likeness=float(pair[0] @ pair[1]) if pair else 0.0,
            is_memorised=bool(self._manifest and self.is_tuned and self._manifest.has_seen(item)),
            item=item,
            is_outdated=bool(scores and lacks_passages) or self._is_outdated(packed, encoded),
            parts=np.array(parts, dtype=np.float32),
        )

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
        if not vectors:
            return
        # A few at a time, since a copy of a GPU's whole step takes long to allocate.
        rows = list(vectors.values())
        parts = (np.concatenate(rows[at : at + _CHECKED]) for at in range(0, len(rows), _CHECKED))
        if not all(np.isfinite(part).all() for part in parts):
            raise UnreadableTextError("the model's output is not a finite number")
        self._cache.save_vectors(vectors)


def _lacks_passages(item: Item, step: _Step) -> bool:
    return any(key not in step.held for key in step.passages[item])


def _joined(item: Item) -> str:
    return "\n".join(text for text in item if text)
