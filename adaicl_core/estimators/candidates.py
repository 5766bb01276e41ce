"""Score the options that each item brings with it: the blend, with a row for every option."""

from collections.abc import Sequence
from functools import cached_property
from typing import Protocol

import numpy as np

from adaicl_core.estimators.blend import Blend, Expected
from adaicl_core.estimators.features import Features, Frame
from adaicl_core.estimators.protocols import Fit, Known, KShot
from adaicl_core.estimators.views import Centred
from adaicl_core.types import (
    NO_PREDICTION,
    Answer,
    Arrays,
    Floats,
    Item,
    Output,
    Prediction,
    Reading,
    Use,
)

# The priors are the language model's opinion, and an option's likeness to the item's text.
_EXPECTED = Expected(prior_weights=np.array([0.2, 0.08]), variance=0.1)
_OPTION = Output("option", "embedding", Use.EMBEDDING)


class OwnOptions(Protocol):
    """What the estimator needs of its kind of question. Output 0 is how good an option is."""

    @property
    def outputs(self) -> int: ...

    def candidates(self, item: Item) -> list[str]: ...

    def is_read_whole(self, item: Item) -> bool:
        """If not, the best option may be among those that were not read."""

    def targets(self, answer: Answer, count: int) -> Floats:
        """(options, outputs). Above 0 means that an option is chosen, or is in a bucket."""

    def decide(self, beliefs: Floats, spread: float) -> Prediction:
        """From one item's (options, outputs) beliefs, in which 0 is the line between no and yes."""


class Candidates:
    """A reading's parts are the item's own text, and then each option."""

    def __init__(self, pool: Sequence[Reading], kind: OwnOptions) -> None:
        self.kind, self.points = kind, Centred(pool)(pool)
        self._sources = frozenset.intersection(*(reading.sources for reading in pool))
        self.sizes = self.sizes_of(pool)
        self.pool: Features | None = None
        if options := self._options(pool):
            self._frame = Frame(options)
            self._spread = self._terms(pool).std(axis=0) + 1e-6
            self.pool = self.features(pool)

    def sizes_of(self, readings: Sequence[Reading]) -> list[int]:
        return [len(one.first(Use.PARTS)) - 1 for one in readings]

    def features(self, readings: Sequence[Reading]) -> Features:
        if not (options := self._options(readings)):
            assert self.pool is not None
            return self.pool.only(np.arange(0))
        terms = (self._terms(readings) / self._spread).astype(np.float32)
        priors = np.zeros((terms.shape[1], len(options), self.kind.outputs))
        priors[:, :, 0] = terms.T
        views = (*self._frame.views(options), terms / 2)  # so that a bucket can learn from them too
        return Features(views, priors, np.zeros(len(options), dtype=bool))

    def fit(self, known: Known) -> "CandidatesFit":
        return CandidatesFit(self, known)

    def _options(self, readings: Sequence[Reading]) -> list[Reading]:
        def arrays(one: Reading, at: int) -> Arrays:
            views = {name: table[at] for name, table in one.arrays.items() if name.use is Use.VIEW}
            return {_OPTION: one.first(Use.PARTS)[1 + at], **views}

        return [
            Reading((text,), arrays(one, at), one.sources)
            for one in readings
            for at, text in enumerate(self.kind.candidates(one.item))
        ]

    def _terms(self, readings: Sequence[Reading]) -> Floats:
        """(options, priors), each measured from the mean of its item's options."""

        def own(one: Reading) -> Floats:
            parts, opinion = one.first(Use.PARTS), one.only(self._sources).first(Use.OPINION)
            likeness = parts[1:] @ parts[0]
            both = np.column_stack([opinion if opinion.size else 0 * likeness, likeness])
            return np.asarray(both - both.mean(axis=0))

        return np.vstack([own(one) for one in readings if len(one.first(Use.PARTS)) > 1])


class CandidatesFit(Fit):
    """What a set of labels makes of any item's options."""

    def __init__(self, pool: Candidates, known: Known) -> None:
        self._pool, self._known = pool, known
        pairs = zip(known.answers, pool.sizes_of(known.readings), strict=True)
        each = [pool.kind.targets(answer, size) for answer, size in pairs]
        self._targets = np.vstack([np.empty((0, pool.kind.outputs)), *each])

    def pool_beliefs(self) -> Floats:
        pool = self._pool
        if pool.pool is None:
            return np.ones((len(pool.sizes), 1))
        guesses = self._decided(self._on_pool, pool.sizes)
        return np.array([[1.0 if one.label is None else one.confidence] for one in guesses])

    def guesses(self, readings: Sequence[Reading], k_shot: KShot | None) -> list[Prediction]:
        pool = self._pool
        if pool.pool is None:
            return [NO_PREDICTION] * len(readings)
        found = self._decided(self._blend.beliefs(pool.features(readings)), pool.sizes_of(readings))
        pairs = zip(readings, found, strict=True)
        return [own if pool.kind.is_read_whole(one.item) else NO_PREDICTION for one, own in pairs]

    def _decided(self, beliefs: Floats, sizes: list[int]) -> list[Prediction]:
        each = np.split(beliefs - self._lines, np.cumsum(sizes)[:-1])
        return [
            self._pool.kind.decide(one, self._spread) if len(one) else NO_PREDICTION for one in each
        ]

    @cached_property
    def _blend(self) -> Blend:
        centred = self._targets - self._targets.sum(axis=0) / max(len(self._targets), 1)
        return Blend(self._pool.features(self._known.readings), centred, _EXPECTED)

    @cached_property
    def _on_pool(self) -> Floats:
        assert self._pool.pool is not None
        return self._blend.beliefs(self._pool.pool)

    @cached_property
    def _lines(self) -> Floats:
        """So that as many of the pool's options are chosen as were of the labelled ones."""
        if not len(self._targets):
            return np.full(self._pool.kind.outputs, 1.0)
        shares, least, most = (self._targets > 0).mean(axis=0), -1.0, 2.0
        pairs = zip(self._on_pool.T, shares, strict=True)
        lines = [np.quantile(beliefs, 1 - share) for beliefs, share in pairs]
        return np.select([shares == 0, shares == 1], [most, least], lines)

    @cached_property
    def _spread(self) -> float:
        """Of a target around its belief."""
        squares = (self._blend.surprises**2).mean(axis=1)
        return float(np.sqrt((_EXPECTED.variance + squares.sum()) / (1 + len(squares))))
