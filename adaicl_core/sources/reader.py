"""Turn items into readings, asking each source about each input at most once."""

import copy
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import islice

import numpy as np

from adaicl_core.models import Role
from adaicl_core.models.model_set import ModelSet
from adaicl_core.questions import Question
from adaicl_core.sources.cache import VectorCache, keys_of, once, packed, read_once, save, unpacked
from adaicl_core.sources.embedder import EMBEDDING, EmbedderSource
from adaicl_core.sources.pipeline import pipelined
from adaicl_core.sources.prompter import Prompter
from adaicl_core.sources.registry import sources_for
from adaicl_core.sources.source import Cost, Source
from adaicl_core.sources.tuned_folder import TunedFolderSource
from adaicl_core.text.language import sample_of
from adaicl_core.types import Arrays, Floats, Item, Output, Reading

_MOST_GARBLED = 0.5
_GPU_STEPS = 32  # a GPU gets so many of a processor's steps at once


@dataclass
class _Step:
    """Items on their way through the sources."""

    items: Sequence[Item]
    keys: dict[Source, list[list[bytes]]] = field(default_factory=dict)  # of each item's inputs
    held: dict[bytes, Floats] = field(default_factory=dict)
    work: list[tuple[Source, list[bytes], Callable[[], list[Arrays]]]] = field(default_factory=list)
    new: list[tuple[Source, list[bytes], list[Arrays]]] = field(default_factory=list)


class Reader:
    """Reads items for one question. Cached readings need no loaded model."""

    def __init__(self, question: Question, models: ModelSet, cache: VectorCache) -> None:
        self.question, self.models, self._cache = question, models, cache
        self._embedder = EmbedderSource(question, models.use(Role.EMBEDDER))
        self.prompter = Prompter(question, models.use(Role.LANGUAGE_MODEL), self._embed, cache)
        self.sources = {source.name: source for source in sources_for(self.prompter, models)}
        self.quick = frozenset(n for n, source in self.sources.items() if source.cost is Cost.LOW)
        is_tuned = any(isinstance(one, TunedFolderSource) for one in self.sources.values())
        self.takes_prompts = question.takes_prompts and not is_tuned
        self.is_on_gpu = self.prompter.model.is_on_gpu
        self.items_a_step = question.limits.step * (_GPU_STEPS if self.is_on_gpu else 1)

    def with_source(self, source: Source) -> "Reader":
        twin = copy.copy(self)
        twin.sources = self.sources | {source.name: source}
        return twin

    def roles(self, sources: Iterable[str]) -> set[str]:
        """Of the models that these sources need."""
        return {role for name in sources if (role := self.sources[name].role)}

    def slow(self, unable: Collection[str] = ()) -> frozenset[str]:
        """The sources that are not `quick`, less those whose model's role is `unable`."""
        able = (name for name, source in self.sources.items() if source.role not in unable)
        return frozenset(able) - self.quick

    def cached(self, items: Sequence[Item]) -> dict[Item, Reading]:
        """The readings made before, of those items that the quick sources have read."""
        quick = self._readings(self._look_up(items, self.quick)[0])
        held = [item for item, one in quick.items() if self.quick <= one.sources]
        slow = self._readings(self._look_up(held, self.slow())[0])
        return {item: quick[item].joined(slow[item]) for item in held}

    def read(self, items: Sequence[Item], sources: Collection[str] | None = None) -> list[Reading]:
        """By the sources of these names, or by all."""
        (found,) = self.read_steps([items], self.sources if sources is None else sources)
        return list(map(found.__getitem__, items))

    def read_steps(
        self, steps: Sequence[Sequence[Item]], sources: Collection[str]
    ) -> Iterator[dict[Item, Reading]]:
        """The same for each step, as soon as it is stored."""
        return pipelined(steps, partial(self._prepare, sources=sources), _run, self._store)

    def speed(self, kind: str = "speed") -> float:
        """As last noted for these sources; 0 if it never was. By default in items a second."""
        return float(next(iter(self._cache.vectors(self._speed_key(kind)).values()), [0])[0])

    def note_speed(self, speed: float, kind: str = "speed") -> None:
        save(self._cache, {self._speed_key(kind)[0]: np.array([speed], dtype=np.float32)})

    def can_read(self, role: str, items: Iterable[Item]) -> bool:
        """Whether the model can do this question, and knows the language of most items."""
        if role == Role.LANGUAGE_MODEL and self.lacks_writer():
            return False
        model, sample = self.models.use(role), sample_of(items)
        shares = once(
            self._cache,
            keys_of(f"garbled|{model.identity}", sample),
            lambda new: [np.array([model.garbled_share(sample[index])]) for index in new],
        )
        return not shares or bool(np.mean(shares) <= _MOST_GARBLED)

    def lacks_writer(self) -> bool:
        return not self.question.suits(self.prompter.model)

    def can_prompt(self, items: Iterable[Item]) -> bool:
        return self.takes_prompts and self.can_read(Role.LANGUAGE_MODEL, items)

    def _speed_key(self, kind: str) -> list[bytes]:
        return keys_of(kind, [[source.identity for source in self.sources.values()]])

    def _embed(self, texts: Sequence[str]) -> Floats:
        found = read_once(self._cache, self._embedder, [(text,) for text in texts])
        return np.array([arrays[EMBEDDING] for arrays in found])

    def _look_up(
        self, items: Sequence[Item], sources: Collection[str]
    ) -> tuple[_Step, dict[Source, dict[bytes, Item]]]:
        """Also gives each source's inputs by their keys."""
        step, inputs = _Step(items), {}
        for source in (one for name, one in self.sources.items() if name in sources):
            each = list(map(source.inputs, items))
            every = [one for own in each for one in own]
            inputs[source] = dict(zip(keys := keys_of(source.identity, every), every, strict=True))
            in_turn = iter(keys)
            step.keys[source] = [list(islice(in_turn, len(own))) for own in each]
        step.held = self._cache.vectors([key for own in inputs.values() for key in own])
        return step, inputs

    def _prepare(self, items: Sequence[Item], sources: Collection[str]) -> _Step:
        step, inputs = self._look_up(items, sources)
        for source, own in inputs.items():
            missing = [key for key in own if key not in step.held]
            if missing and step.work and source.cost is Cost.HIGH:  # preparing may have read some
                step.held |= self._cache.vectors(missing)
                missing = [key for key in missing if key not in step.held]
            if missing:
                step.work.append((source, missing, source.prepare([own[key] for key in missing])))
        return step

    def _store(self, step: _Step) -> dict[Item, Reading]:
        new = {
            key: packed(source, arrays)
            for source, keys, found in step.new
            for key, arrays in zip(keys, found, strict=True)
        }
        save(self._cache, new)
        step.held |= new
        return self._readings(step)

    def _readings(self, step: _Step) -> dict[Item, Reading]:
        readings, held, shared = {}, step.held, dict[frozenset[str], frozenset[str]]()
        for row, item in enumerate(step.items):
            arrays, names = dict[Output, Floats](), []
            for source, keys in step.keys.items():
                found = [unpacked(source, held[key]) for key in keys[row] if key in held]
                if len(found) == len(keys[row]):
                    arrays.update(source.combine(item, found))
                    names.append(source.name)
            own = frozenset(names)
            readings[item] = Reading(item, arrays, shared.setdefault(own, own))
        return readings


def _run(step: _Step) -> None:
    step.new = [(source, keys, read()) for source, keys, read in step.work]
