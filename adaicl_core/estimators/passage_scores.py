"""Learn which passage of a long text gives it its class, from labels on whole texts.

It is multiple-instance learning. A text scores as its best passage does. That passage is taken as
an example of the text's class, and the best passages of other classes' texts as counter-examples.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, vstack

from adaicl_core.estimators.views import landmarks
from adaicl_core.estimators.vocabulary import Vocabulary
from adaicl_core.text.passages import passages
from adaicl_core.types import Floats, Indices, Item, Reading, Use

_NAME_WEIGHT = 0.2  # of a passage's likeness to the class's name, which is all there is at first
_TELLING_WEIGHT, _USUAL_SPREAD = 0.1, 0.2
_HIT_NOISE, _MISS_NOISE = 0.6, 1.0
_ROUNDS, _FOLDS, _MISSES_A_TEXT = 3, 3, 2
_MOST_TEXTS, _MOST_CLASSES = 200, 8  # so that a fit keeps nobody waiting
_VOCABULARY_PASSAGES = 20_000


class _Text(NamedTuple):
    """One row for each passage."""

    embeddings: Floats
    words: csr_array


class _Weights(NamedTuple):
    """One column for each class."""

    embedding: Floats
    words: Floats


class Passages:
    """The passages of a pool's long texts, as points."""

    def __init__(self, pool: Sequence[Reading], names: Floats) -> None:
        long = [one for one in pool if one.first(Use.PASSAGES).size]
        distinct = list(dict.fromkeys(text for one in long for text in passages(one.item)))
        step = 1 + len(distinct) // _VOCABULARY_PASSAGES
        self.vocabulary = Vocabulary([(text,) for text in distinct[::step]])
        self.mean = np.mean([one.first(Use.PASSAGES).mean(axis=0) for one in long], axis=0)
        self.names, self.pool = names, pool
        self._texts: dict[Item, _Text] = {}

    def text(self, reading: Reading, keep: bool = False) -> _Text:
        if not (found := self._texts.get(reading.item)):
            own = [(text,) for text in passages(reading.item)]
            found = _Text(reading.first(Use.PASSAGES), self.vocabulary(own))
            if keep:
                self._texts[reading.item] = found
        return found


class PassageScores:
    """What a set of labels makes of passages. `given` marks each labelled item's classes with 1."""

    def __init__(self, pool: Passages, labelled: Sequence[Reading], given: Floats) -> None:
        self._pool, self._labelled, self._given = pool, labelled, given
        long = np.flatnonzero([one.first(Use.PASSAGES).size for one in labelled])
        self._rows = long[landmarks(len(long), _MOST_TEXTS)]
        self._texts = {row: pool.text(labelled[row], keep=True) for row in self._rows}
        # The commonest class is what a text gets when no passage stands out.
        counts = given[self._rows].sum(axis=0)
        by_count = np.argsort(-counts, kind="stable")[1 : _MOST_CLASSES + 1]
        self._classes = by_count[counts[by_count] > 0]
        self._weights = self._fit(self._rows)
        self._raw_on_pool = self._best(pool.pool, self._weights, keep=True)

    def opinions(self, readings: Sequence[Reading]) -> Floats:
        """(items, classes), in standard deviations of the pool; 0 for a short text."""
        is_pool = readings is self._pool.pool
        return self._standard(self._raw_on_pool if is_pool else self._best(readings, self._weights))

    def left_out(self) -> Floats:
        """The same for the labelled items, each by a fit that never saw it."""
        found = np.full(self._given.shape, np.nan)
        for fold in range(_FOLDS):
            held = np.arange(fold, len(found), _FOLDS)
            weights = self._fit(np.setdiff1d(self._rows, held))
            found[held] = self._best([self._labelled[row] for row in held], weights, keep=True)
        return self._standard(found)

    def deciding(self, reading: Reading, label: int) -> str:
        """The passage that speaks most for a class."""
        scores = self._scores(self._pool.text(reading), self._weights)
        return passages(reading.item)[int(scores[:, label].argmax())]

    def _standard(self, best: Floats) -> Floats:
        mean, spread = self._norms
        found = np.zeros(best.shape)
        found[:, self._classes] = np.nan_to_num((best - mean) / spread)[:, self._classes]
        return found

    @cached_property
    def _norms(self) -> tuple[Floats, Floats]:
        """A few long texts say little about the spread, so a usual one is mixed in."""
        raw = self._raw_on_pool
        count = np.isfinite(raw).sum(axis=0)
        spread = np.sqrt((count * np.nanvar(raw, axis=0) + _USUAL_SPREAD**2) / (count + 1))
        return np.nanmean(raw, axis=0), spread

    def _best(self, readings: Sequence[Reading], weights: _Weights, keep: bool = False) -> Floats:
        found = np.full((len(readings), self._given.shape[1]), np.nan)
        for row, reading in enumerate(readings):
            if reading.first(Use.PASSAGES).size:
                found[row] = self._scores(self._pool.text(reading, keep), weights).max(axis=0)
        return found

    def _scores(self, text: _Text, weights: _Weights) -> Floats:
        by_embedding = text.embeddings @ weights.embedding - self._pool.mean @ weights.embedding
        return np.asarray(by_embedding + text.words @ weights.words)

    def _fit(self, rows: Indices) -> _Weights:
        pool, classes = self._pool, self._given.shape[1]
        by_name = (_NAME_WEIGHT * pool.names.T).astype(np.float32)
        weights = _Weights(by_name.copy(), np.zeros((pool.vocabulary.size, classes), np.float32))
        for label in self._classes:
            weights.words[:, label] = self._telling(rows, label)
        misses: dict[int, set[tuple[int, int]]] = {label: set() for label in self._classes}
        for _ in range(_ROUNDS if len(self._classes) else 0):
            scores = {row: self._scores(self._texts[row], weights) for row in rows}
            for label in self._classes:
                hits = self._examples(scores, label, misses[label])
                if not hits:
                    continue
                chosen = [*hits, *sorted(misses[label])]
                embeddings = np.stack([self._texts[row].embeddings[at] for row, at in chosen])
                embeddings -= pool.mean
                words = self._words_of(chosen)
                is_hit = np.arange(len(chosen)) < len(hits)
                kernel = embeddings @ embeddings.T + (words @ words.T).toarray()
                kernel += np.diag(np.where(is_hit, _HIT_NOISE, _MISS_NOISE))
                found = np.linalg.solve(kernel, is_hit - embeddings @ by_name[:, label])
                weights.embedding[:, label] = by_name[:, label] + found @ embeddings
                weights.words[:, label] = found @ words
        return weights

    def _telling(self, rows: Indices, label: int) -> Floats:
        """A first weight for each term that recurs in the class's texts, and seldom in others."""
        has_term = self._has_term[np.isin(self._rows, rows)]
        is_own = self._given[rows, label]
        own, others = is_own @ has_term, (1 - is_own) @ has_term
        ratio = own / max(is_own.sum(), 1) / ((others + 1) / ((1 - is_own).sum() + 2))
        recurs = (own - 1).clip(0) / max(is_own.sum(), 1)
        return np.asarray(_TELLING_WEIGHT * recurs * np.log(ratio.clip(1)))

    @cached_property
    def _has_term(self) -> Floats:
        """(labelled long texts, terms)."""
        return np.array([text.words.sum(axis=0) > 0 for text in self._texts.values()], np.float32)

    def _examples(
        self, scores: dict[int, Floats], label: int, misses: set[tuple[int, int]]
    ) -> list[tuple[int, int]]:
        """The class's own, as (text, passage). Counter-examples are added to `misses`."""
        own = [row for row in scores if self._given[row, label]]
        others = [row for row in scores if not self._given[row, label]]
        for row in others:
            misses.update((row, at) for at in np.argsort(-scores[row][:, label])[:_MISSES_A_TEXT])
        # A passage that also stands in a text of another class cannot be what decides.
        cleared = set().union(*(passages(self._labelled[row].item) for row in others))
        hits = []
        for row in own:
            texts, order = passages(self._labelled[row].item), np.argsort(-scores[row][:, label])
            hits += [(row, at) for at in order if texts[at] not in cleared][:1]
        return hits

    def _words_of(self, chosen: list[tuple[int, int]]) -> csr_array:
        return self._every_word[[self._starts[row] + at for row, at in chosen]]

    @cached_property
    def _every_word(self) -> csr_array:
        return csr_array(vstack([text.words for text in self._texts.values()], format="csr"))

    @cached_property
    def _starts(self) -> dict[int, int]:
        sizes = [len(text.embeddings) for text in self._texts.values()]
        return dict(zip(self._texts, np.cumsum([0, *sizes]).tolist(), strict=False))
