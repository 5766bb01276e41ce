"""The learner: readings and labels in, a ranking and suggestions out. It runs no frozen model."""

import copy
import threading
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace

import numpy as np

from adaicl_core.estimators import Fit, Known, KShot
from adaicl_core.estimators.classes import Classifier, ClassifierFit
from adaicl_core.estimators.protocols import Guide
from adaicl_core.estimators.stacking import Judgement, judge, pooled
from adaicl_core.learning.examples import ExampleStore
from adaicl_core.learning.pool import Pool
from adaicl_core.selection import SelectionOptions, Situation, Strategy
from adaicl_core.sources.answers import AnswerSource
from adaicl_core.text.near_copies import CopyIndex
from adaicl_core.types import Answer, Example, Floats, Item, Prediction, Reading, Scores, Use

_COPY_CONFIDENCE = 0.95  # annotators do not always give one text the same answer twice


class _SharedFit:
    """Holds the fit to one set of labels, so that copies of a learner make it only once."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.fit: Fit | None = None


class Learner:
    """A pool, the labels taught so far, and a strategy for choosing the next."""

    def __init__(
        self,
        pool: Pool,
        strategy: Strategy,
        options: SelectionOptions | None = None,
        pool_beliefs: Callable[["Learner"], Floats] | None = None,
    ) -> None:
        """The strategy sees the estimator's beliefs, unless `pool_beliefs` gives others."""
        self.pool = pool
        self._strategy, self._options = strategy, options or SelectionOptions()
        self._pool_beliefs = pool_beliefs
        self._examples = ExampleStore()
        self._readings: dict[Item, Reading] = {}  # of the examples, in their order
        self.answer_sources: tuple[AnswerSource, ...] = ()
        self._fit = _SharedFit()

    @property
    def labels(self) -> dict[Item, Answer]:
        """Every label taught, oldest first."""
        return dict(self._examples)

    @property
    def readings(self) -> Mapping[Item, Reading]:
        """Of the labelled items, in the same order."""
        return self._readings

    @property
    def held(self) -> list[Item]:
        """The pool's items, and then the labelled ones outside it."""
        return list(dict.fromkeys([*self.pool.items, *self._readings]))

    def can_use(self, reading: Reading) -> bool:
        """Whether the item has been read by all the sources that read the pool."""
        return self.pool.sources <= reading.sources

    def can_learn_from(self, reading: Reading) -> bool:
        return self.can_use(reading) or not self.pool.question.learns_from_readings

    def teach(self, item: Item, reading: Reading, label: Answer) -> None:
        """Add or change a label. The item need not be in the pool."""
        self.pool.question.check(label)
        embedding = self._embedding(reading)
        self.forget(item)
        self._examples.add(Example(item, label), embedding)
        self._readings[item] = reading
        self._fit = _SharedFit()

    def forget(self, *items: Item) -> None:
        if known := {item for item in items if self._readings.pop(item, None)}:
            self._examples.remove(known)
            self._fit = _SharedFit()

    def without(self, items: Iterable[Item]) -> "Learner":
        """An independent learner that was never taught these."""
        twin = self.copy()
        twin.forget(*items)
        return twin

    def copy(self) -> "Learner":
        """An independent learner that knows the same, to ask what a label would change."""
        twin = copy.copy(self)
        twin._examples, twin._readings = self._examples.copy(), dict(self._readings)
        return twin

    def with_answers(self, sources: Iterable[AnswerSource]) -> "Learner":
        """An independent learner that weighs these other models' answers, and no others."""
        twin = self.copy()
        twin.answer_sources, twin._fit = tuple(sources), _SharedFit()
        return twin

    def with_strategy(self, strategy: Strategy, options: SelectionOptions) -> "Learner":
        twin = self.copy()
        twin._strategy, twin._options = strategy, options
        return twin

    def judge(self, readings: Mapping[Item, Reading]) -> Judgement:
        """What the labels say of the learnt opinion in `readings`, which never saw them."""
        rows, scores = _learnt(readings[item] for item in self._readings)
        if not rows or not isinstance(fit := self.fit, ClassifierFit):
            return Judgement(0)
        answers = np.array(list(self.labels.values()))
        return judge(fit.left_out_probabilities()[rows], scores, answers[rows])

    def rank(
        self, count: int, excluded: Iterable[Item] = (), in_hand: Iterable[Item] = ()
    ) -> list[Item]:
        """The `count` most useful unlabelled items, best first.

        `in_hand` items are being labelled by someone, so their regions count as covered.
        """
        rows = self._strategy(self.situation(excluded, in_hand), count)
        return [self.pool.items[row] for row in rows]

    def likeliest(self, label: int, count: int, excluded: Iterable[Item] = ()) -> list[Item]:
        """The `count` unlabelled items that are likeliest to be of a class, the likeliest first."""
        pool = self.pool
        assert isinstance(pool.estimator, Classifier)
        wording, sought = pool.question.wording, pool.question.options[label]
        criteria = wording.question, wording.instructions, str(sought)
        order = np.argsort(-pool.estimator.relevance(self._known(), label, criteria), kind="stable")
        order = order[~np.isin(order, pool.rows([*self._readings, *excluded]))]
        return [pool.items[row] for row in order[:count]]

    def situation(self, excluded: Iterable[Item] = (), in_hand: Iterable[Item] = ()) -> Situation:
        pool, in_hand = self.pool, list(in_hand)
        labelled, taken = pool.rows(self._readings), pool.rows(in_hand)
        unavailable = np.concatenate([labelled, taken, pool.rows(excluded)])
        candidates = np.setdiff1d(np.arange(len(pool)), unavailable)

        def beliefs_after(labels: int) -> Floats:
            later = [pool.items[row] for row in labelled[labels:]]
            then = self.without(later) if later else self
            return self._pool_beliefs(then) if self._pool_beliefs else then.fit.pool_beliefs()

        spaces = pool.embeddings, pool.joined
        situation = Situation(
            beliefs_after, *spaces, candidates, labelled, taken, self._options, pool.items
        )
        copies = pool.copies([*self._readings, *in_hand])
        return replace(situation, guide=lambda: self.guide, copies=copies)

    def nearest_examples(self, item: Item, reading: Reading, count: int) -> list[Example]:
        """The examples for an item's k-shot prompt, nearest first. Its own label is not one."""
        return self._examples.nearest(item, self._embedding(reading), count)

    def guess(
        self,
        asked: Mapping[Item, Reading],
        k_shot: Mapping[Item, Scores] | None = None,
        learnt_weight: float = 0.0,
    ) -> list[Prediction]:
        """The blend's part of `Predictor.predict`.

        `k_shot` holds a k-shot reading of each item, and of any number of labelled items. Those
        are made without the item's own label, and show how far such readings can be trusted.
        """
        fit, readings, shots = self.fit, list(asked.values()), None
        if k_shot:
            held_out = [k_shot.get(item) for item in self._readings]
            shots = KShot([k_shot[item] for item in asked], held_out)
        rows, scores = _learnt(readings if learnt_weight else ())
        if rows and isinstance(fit, ClassifierFit):
            probabilities = fit.probabilities(readings, shots)
            probabilities[rows] = pooled(probabilities[rows], scores, learnt_weight)
            found = fit.decide(probabilities)
        else:
            found = fit.guesses(readings, shots)
        return self.settled(dict(zip(asked, found, strict=True)))

    def settled(self, found: Mapping[Item, Prediction]) -> list[Prediction]:
        """With the label of each labelled item, or near-copy of one, in place of its guess."""
        labels = self.labels
        labelled = CopyIndex(labels if self.pool.question.shares_answers else ())

        def settle(item: Item, guess: Prediction) -> Prediction:
            if item in labels:
                return guess.changed(labels[item], 1.0)
            # Copies that were given different answers settle nothing.
            shared = {labels[other] for other in labelled.copies_of(item)}
            if len(shared) != 1:
                return guess
            confidence = guess.confidence if guess.label in shared else 0
            return guess.changed(shared.pop(), max(confidence, _COPY_CONFIDENCE))

        return [settle(item, guess) for item, guess in found.items()]

    def pool_probabilities(self) -> Floats | None:
        """(items, classes), by the blend alone. The ranking has mostly worked them out."""
        return fit.pool_probabilities() if isinstance(fit := self.fit, ClassifierFit) else None

    @property
    def fit(self) -> Fit:
        """Made at first use. Threads may share a learner for as long as none teaches it."""
        shared = self._fit
        with shared.lock:
            if not shared.fit:
                shared.fit = self.pool.estimator.fit(self._known())
            return shared.fit

    @property
    def is_fitted(self) -> bool:
        return self._fit.fit is not None

    @property
    def guide(self) -> Guide | None:
        """None for a kind that has only beliefs, or where `pool_beliefs` gives others."""
        return self.fit if not self._pool_beliefs and isinstance(self.fit, Guide) else None

    def _known(self) -> Known:
        labels = self.labels
        votes = [source for source in self.answer_sources if source.said]
        return Known(list(labels), list(self._readings.values()), list(labels.values()), votes)

    def _embedding(self, reading: Reading) -> Floats:
        return self.pool.centred([reading]).ravel()


def _learnt(readings: Iterable[Reading]) -> tuple[list[int], Floats]:
    """The places of those readings that hold a learnt opinion, and those opinions."""
    found = enumerate(reading.first(Use.LEARNT) for reading in readings)
    scores = {row: one for row, one in found if one.size}
    return list(scores), np.array(list(scores.values()))
