"""Readings as points in a pool's frame of reference, and how alike two points are."""

from collections.abc import Sequence

import numpy as np

from adaicl_core.types import Floats, Indices, Reading, Scores

_MOST_COMPARED = 300  # labelled items that `closeness` looks at
_LEAST_ENCODED = 0.75  # of a pool; the others were stored without those states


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


def all_scored(readings: Sequence[Reading]) -> bool:
    return all(reading.scores for reading in readings)


def has_states(readings: Sequence[Reading]) -> bool:
    """A model server gives none."""
    return all_scored(readings) and bool(scores_of(readings[0]).hidden.size)


def has_encoded(readings: Sequence[Reading]) -> bool:
    """Whether enough of them hold the mean of an encoder's states to make a view of it."""
    held = sum(bool(one.scores and one.scores.encoded.size) for one in readings)
    return all_scored(readings) and held >= _LEAST_ENCODED * len(readings)


def embeddings_of(readings: Sequence[Reading]) -> Floats:
    return np.stack([reading.embedding for reading in readings])


def log_probs_of(readings: Sequence[Reading]) -> Floats:
    return np.stack([scores_of(reading).log_probs for reading in readings])


def hidden_of(readings: Sequence[Reading]) -> Floats:
    return np.stack([scores_of(reading).hidden for reading in readings])


def scores_of(reading: Reading) -> Scores:
    if reading.scores is None:
        raise ValueError("this pool was read by the language model, and this item was not")
    return reading.scores
