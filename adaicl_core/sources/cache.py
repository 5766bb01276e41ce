"""Keep what sources have read, each input as one vector. What is not found is read again."""

import hashlib
import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Protocol

import numpy as np

from adaicl_core.sources.source import Source
from adaicl_core.text.unreadable import UnreadableTextError
from adaicl_core.types import Arrays, Floats, Item

_CHECKED = 32  # vectors at a time, since a copy of a GPU's whole step takes long to allocate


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


def keys_of(identity: str, inputs: Iterable[object]) -> list[bytes]:
    start = hashlib.sha256(json.dumps(identity).encode()).digest()
    return [hashlib.sha256(start + json.dumps(one).encode()).digest() for one in inputs]


def packed(source: Source, arrays: Arrays) -> Floats:
    """Each output's rows and width, and then their values. A vector counts as having no rows."""
    own = [arrays.get(output) for output in source.outputs]
    shapes = [(0, 0) if one is None or not one.size else (0, *one.shape)[-2:] for one in own]
    values = (one.ravel() for one in own if one is not None)
    return np.concatenate([sum(shapes, ()), *values], dtype=np.float32)


def unpacked(source: Source, vector: Floats) -> Arrays:
    start, arrays = 2 * len(source.outputs), {}
    shapes = map(int, vector[:start].tolist())
    for output, rows, width in zip(source.outputs, shapes, shapes, strict=True):
        if width:
            values = vector[start : (start := start + max(rows, 1) * width)]
            arrays[output] = values.reshape(rows, width) if rows else values
    return arrays


def save(cache: VectorCache, vectors: Mapping[bytes, Floats]) -> None:
    rows = list(vectors.values())
    parts = (np.concatenate(rows[at : at + _CHECKED]) for at in range(0, len(rows), _CHECKED))
    if not all(np.isfinite(part).all() for part in parts):
        raise UnreadableTextError("the model's output is not a finite number")
    if rows:
        cache.save_vectors(vectors)


def once(
    cache: VectorCache, keys: Sequence[bytes], compute: Callable[[list[int]], list[Floats]]
) -> list[Floats]:
    """The vector for each key. `compute` gets the positions of those not in the cache."""
    held = cache.vectors(keys)
    if missing := [index for index, key in enumerate(keys) if key not in held]:
        new = dict(zip((keys[index] for index in missing), compute(missing), strict=True))
        save(cache, new)
        held |= new
    return [held[key] for key in keys]


def read_once(cache: VectorCache, source: Source, inputs: Sequence[Item]) -> list[Arrays]:
    def compute(missing: list[int]) -> list[Floats]:
        return [packed(source, one) for one in source.read([inputs[at] for at in missing])]

    found = once(cache, keys_of(source.identity, inputs), compute)
    return [unpacked(source, vector) for vector in found]
