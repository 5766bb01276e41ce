"""Readings as points in a pool's frame of reference, and how alike two points are."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from adaicl_core.types import Floats, Indices, Output, Reading, Scores, Use, text_of

_MOST_COMPARED = 300  # labelled items that `closeness` looks at


class Centred:
    """Embeddings less the pool's mean, in unit rows."""

    def __init__(self, pool: Sequence[Reading]) -> None:
        self.mean = embeddings_of(pool).mean(axis=0)

    def __call__(self, readings: Sequence[Reading]) -> Floats:
        return unit_rows(embeddings_of(readings) - self.mean)


class Standardised:
    """Hidden states less the pool's mean and over its spread, in unit rows."""

    def __init__(self, pool: Floats) -> None:
        self.mean, self._spread = pool.mean(axis=0), pool.std(axis=0) + 1e-6

    def __call__(self, states: Floats) -> Floats:
        return unit_rows((states - self.mean) / self._spread)


class Opinions:
    """The opinions that a pool has. An item that lacks one gets the pool's mean."""

    def __init__(self, pool: Sequence[Reading]) -> None:
        tables = arrays_in(pool, Use.OPINION)
        self.means = {output: table.mean(axis=0) for output, table in tables.items()}

    def __bool__(self) -> bool:
        return bool(self.means)

    def each(self, readings: Sequence[Reading]) -> list[Floats]:
        return [table_of(readings, output, mean) for output, mean in self.means.items()]

    def mean(self, readings: Sequence[Reading]) -> Floats:
        return np.asarray(np.mean(self.each(readings), axis=0))


def landmarks(labels: int, most: int) -> Indices:
    """Up to `most` of the labels: all, or the newest and an even spread of the rest."""
    if labels <= most:
        return np.arange(labels)
    older, spread = labels - most // 4, most - most // 4
    return np.concatenate([np.arange(spread) * older // spread, np.arange(older, labels)])


def closeness(points: Floats, centred: Centred, known: Sequence[Reading]) -> Floats:
    """From 0 to 1: how like its nearest labelled item each point is."""
    if not known:
        return np.zeros(len(points))
    labelled = centred([known[row] for row in landmarks(len(known), _MOST_COMPARED)])
    return np.asarray((points @ labelled.T).max(axis=1).clip(0, 1))


def unit_rows(rows: Floats) -> Floats:
    scaled: Floats = rows / np.maximum(np.sqrt(np.vecdot(rows, rows))[:, None], 1e-9)
    return scaled


def embeddings_of(readings: Sequence[Reading]) -> Floats:
    return np.array([reading.embedding for reading in readings])


def arrays_in(pool: Sequence[Reading], use: Use) -> dict[Output, Floats]:
    """For each output of that use, a table of those readings that have it."""
    found = defaultdict[Output, list[Floats]](list)
    for reading in pool:
        for output, array in reading.arrays.items():
            if output.use is use:
                found[output].append(array)
    return {output: np.array(arrays) for output, arrays in found.items()}


def table_of(readings: Sequence[Reading], output: Output, missing: Floats) -> Floats:
    return np.array([reading.arrays.get(output, missing) for reading in readings])


def scores_of(reading: Reading) -> Scores | None:
    """The first opinion, with the answer that was written. It stands for a prompt's scores."""
    opinion = reading.first(Use.OPINION)
    return Scores(opinion, text=text_of(reading.first(Use.TEXT))) if opinion.size else None


def memorised(readings: Sequence[Reading]) -> NDArray[np.bool_]:
    return np.array([reading.first(Use.MEMORISED).size > 0 for reading in readings])
