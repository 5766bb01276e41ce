"""Spans: logistic regression on a frozen encoder's word vectors."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import groupby
from typing import TypeAlias

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from adaicl_core.estimators.protocols import Fit, Known, KShot
from adaicl_core.estimators.views import Centred, Standardised, closeness
from adaicl_core.text.words import longest_parts, word_bounds
from adaicl_core.types import NO_PREDICTION, Floats, Indices, Prediction, Reading, Span, Use

_PENALTY, _STEPS = 0.1, 40
_BALANCE = 0.75  # at 1, a rare tag would weigh as much as all the words outside spans
_MOST_WORDS_OF_A_SORT = 1500  # inside spans, and outside: a refit must not keep anyone waiting
_INSIDE = 0.4  # a word is marked from this probability on; few labels make a tagger timid
_MOST_OVERLAPS = 20  # sets of several labels that get a tag
_SPLIT_COST = 3.0  # in log-probability, of two spans that touch
_LINE_BREAK = re.compile("[\n\r\u2028\u2029]")

WordTag: TypeAlias = frozenset[int]


class Tagging:
    """A word's tag is the set of labels that cover it, so spans may overlap as annotators' do."""

    def __init__(self, pool: Sequence[Reading], labels: int, field: int) -> None:
        self.labels, self.field, self.centred = labels, field, Centred(pool)
        self.points = self.centred(pool)
        sizes = [len(reading.first(Use.VIEW)) for reading in pool]
        self.owners: Indices = np.repeat(np.arange(len(pool)), sizes)  # each word's row in the pool
        if len(self.owners):
            states = np.vstack([table for one in pool if (table := one.first(Use.VIEW)).size])
            self.standardised = Standardised(states)
            self.vectors = self.standardised(states)

    def fit(self, known: Known) -> "TaggingFit":
        return TaggingFit(self, known)


class TaggingFit(Fit):
    """The tagger that a set of labels gives."""

    def __init__(self, pool: Tagging, known: Known) -> None:
        self._pool, self._readings = pool, known.readings
        self._weights: Floats | None = None
        if len(pool.owners) and any(known.answers):
            covered, states = list[WordTag](), list[Floats]()
            for item, reading, spans in zip(*known[:3], strict=True):
                table = reading.first(Use.VIEW)  # a saved labeller may hold only a text's start
                covered += _covering(word_bounds(item[pool.field])[: len(table)], spans)
                states += list(table)
            self._tags, tags = _numbered(covered, pool.labels)
            rows, importance = _thinned(tags)
            counts = np.bincount(tags).astype(np.float32)
            importance *= (counts.max() / counts[tags[rows]]) ** _BALANCE
            targets = np.eye(len(self._tags), dtype=np.float32)[tags[rows]]
            vectors = pool.standardised(np.array([states[row] for row in rows]))
            self._weights = _logistic(vectors, targets, importance)

    def pool_beliefs(self) -> Floats:
        pool = self._pool
        if self._weights is None:
            return closeness(pool.points, pool.centred, self._readings)[:, None]
        doubt = 1 - _probabilities(pool.vectors, self._weights).max(axis=1)
        return np.asarray(1 / (1 + np.bincount(pool.owners, doubt**2, len(pool.points)))[:, None])

    def guesses(self, readings: Sequence[Reading], k_shot: KShot | None) -> list[Prediction]:
        if self._weights is None:
            return [NO_PREDICTION] * len(readings)
        guesses = []
        for reading in readings:
            words = reading.first(Use.VIEW).reshape(-1, len(self._weights) - 1)
            vectors = self._pool.standardised(words)
            text = reading.item[self._pool.field]
            bounds = word_bounds(text)[: len(words)]
            probabilities = _probabilities(vectors, self._weights)[longest_parts(text, bounds)]
            spans = tuple(sorted(_spans(text, bounds, probabilities, self._tags)))
            guesses.append(Prediction(spans, float(probabilities.max(axis=1).min(initial=1))))
        return guesses


def _covering(words: list[tuple[int, int]], spans: Sequence[Span]) -> list[WordTag]:
    starts, ends = np.array(words, dtype=np.intp).reshape(-1, 2).T
    tags = [frozenset[int]()] * len(words)
    for span in spans:
        for row in np.flatnonzero((starts < span.end) & (span.start < ends)):
            tags[row] |= {span.label}
    return tags


def _numbered(covered: list[WordTag], labels: int) -> tuple[list[WordTag], Indices]:
    """The tags, of which 0 is for words outside every span, and each word's number among them."""
    overlaps = Counter(tag for tag in covered if len(tag) > 1).most_common(_MOST_OVERLAPS)
    tags = [frozenset[int](), *(frozenset({one}) for one in range(labels)), *dict(overlaps)]
    numbers = {tag: number for number, tag in enumerate(tags)}
    return tags, np.array([numbers[tag] if tag in numbers else 1 + min(tag) for tag in covered])


def _thinned(tags: Indices) -> tuple[Indices, Floats]:
    """Evenly spaced words from inside spans and outside, and how many each stands for."""
    kept, importance = [], []
    for rows in (np.flatnonzero(tags), np.flatnonzero(tags == 0)):
        count = min(len(rows), _MOST_WORDS_OF_A_SORT)
        kept.append(rows[np.linspace(0, len(rows) - 1, count).astype(int)])
        importance.append(np.full(count, len(rows) / max(count, 1), dtype=np.float32))
    return np.concatenate(kept), np.concatenate(importance)


def _logistic(vectors: Floats, targets: Floats, importance: Floats) -> Floats:
    """(width + 1, tags). Unlike scikit-learn's, it takes tags that no word has yet."""
    inputs = np.hstack([vectors, np.ones((len(vectors), 1), dtype=np.float32)])
    shape, importance = (inputs.shape[1], targets.shape[1]), importance[:, None]

    def loss(flat: Floats) -> tuple[float, Floats]:
        weights = flat.reshape(shape)
        log_probs = log_softmax(inputs @ weights.astype(np.float32), axis=1)
        slope = inputs.T @ (importance * (np.exp(log_probs) - targets)) + _PENALTY * weights
        return _PENALTY / 2 * flat @ flat - (importance * targets * log_probs).sum(), slope.ravel()

    start = np.zeros(shape).ravel()
    found = minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": _STEPS})
    return np.asarray(found.x.reshape(shape), dtype=np.float32)


def _probabilities(vectors: Floats, weights: Floats) -> Floats:
    return np.asarray(softmax(vectors @ weights[:-1] + weights[-1], axis=1))


def _spans(
    text: str, words: list[tuple[int, int]], probabilities: Floats, tags: list[WordTag]
) -> Iterator[Span]:
    """A span ends with its line, or the entries of a list would become one."""
    inside = 1 - probabilities[:, 0] > _INSIDE
    if not inside.any():
        return
    costs = _split_costs(tuple(tags[1:]))
    lines = np.searchsorted([one.start() for one in _LINE_BREAK.finditer(text)], words)[:, 0]
    for (is_marked, _), group in groupby(range(len(words)), lambda row: (inside[row], lines[row])):
        if is_marked:
            run = list(group)
            path = _likeliest_path(np.log(probabilities[run, 1:] + 1e-9), costs)
            tag_of = {row: tags[1 + number] for row, number in zip(run, path, strict=True)}
            for label in frozenset().union(*tag_of.values()):
                for has_it, rows in groupby(run, key=lambda row: label in tag_of[row]):
                    if has_it:
                        own = list(rows)
                        yield Span(words[own[0]][0], words[own[-1]][1], label)


@lru_cache(maxsize=4)
def _split_costs(tags: tuple[WordTag, ...]) -> Floats:
    """From one word's tag to the next's. It costs less where some span goes on."""
    costs = np.full((len(tags), len(tags)), _SPLIT_COST, dtype=np.float32)
    for row, tag in enumerate(tags):
        if len(tag) > 1:
            shared = [column for column, other in enumerate(tags) if tag & other]
            costs[row, shared] = costs[shared, row] = _SPLIT_COST / 3
    np.fill_diagonal(costs, 0)
    return costs


def _likeliest_path(log_probs: Floats, costs: Floats) -> list[int]:
    """Viterbi over a run of marked words."""
    totals = log_probs.copy()
    for row in range(1, len(totals)):
        totals[row] += (totals[row - 1] - costs).max(axis=1)
    path = [int(totals[-1].argmax())]
    for before in totals[-2::-1]:
        path.append(int((before - costs[path[-1]]).argmax()))
    return path[::-1]
