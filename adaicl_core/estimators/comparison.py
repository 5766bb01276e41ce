"""Which of two texts is better. Every view is a difference, so a swap reverses the answer."""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit

from adaicl_core.estimators.classes import Classifier
from adaicl_core.estimators.features import Features, View
from adaicl_core.estimators.protocols import Classes
from adaicl_core.estimators.views import Centred, Opinions, arrays_in, table_of, unit_rows
from adaicl_core.estimators.vocabulary import Vocabulary
from adaicl_core.types import Floats, Indices, Reading, Use

_PRIOR_WEIGHT = 0.4
_TIE = 0.01  # a tie goes by the texts' alphabetical order, and so not by their sides
_LARGEST_GAP = 2.0  # in standard deviations


class Comparison(Classifier):
    """A reading's parts are the first text, the second, and what they are both about."""

    is_symmetric = True

    def __init__(
        self, pool: Sequence[Reading], names: Floats, classes: Classes, fields: tuple[int, int]
    ) -> None:
        self._fields = fields
        super().__init__(pool, names, classes)

    def features(self, readings: Sequence[Reading]) -> Features:
        if not readings:
            return self.pool.only(np.arange(0))
        first, second = (self._words([(one.item[at],) for one in readings]) for at in self._fields)
        views: list[View] = [unit_rows(np.stack([own[0] - own[1] for own in _parts(readings)]))]
        views += [
            unit_rows(table_of(readings, output, 0 * spread) / spread)
            for output, spread in self._spreads.items()
        ]
        gaps = (self._gaps(readings) / self._gap_spread).clip(-_LARGEST_GAP, _LARGEST_GAP)
        views += [(first - second) * np.float32(0.5**0.5), gaps[:, 1:] / 2]
        pairs = ([one.item[at] for at in self._fields] for one in readings)
        order = [(one > other) - (one < other) for one, other in pairs]
        leaning = expit(2 * gaps[:, 0] + _TIE * np.array(order)) - self.even
        priors = np.column_stack([leaning, -leaning])[None]
        return Features(tuple(views), priors, np.zeros(len(readings), dtype=bool))

    def _describe(
        self, pool: Sequence[Reading], usual: Indices, names: Floats
    ) -> tuple[Features, Floats]:
        sample = [pool[row] for row in usual]
        self.centred, self.prior_weights = Centred(sample), np.array([_PRIOR_WEIGHT])
        self._words = Vocabulary([(one.item[at],) for one in sample for at in self._fields])
        self._opinions, tables = Opinions(sample), arrays_in(sample, Use.VIEW)
        self._spreads = {output: _spread(table) for output, table in tables.items()}
        self._gap_spread = _spread(self._gaps(sample))
        return self.features(pool), self.centred(pool)

    def _gaps(self, readings: Sequence[Reading]) -> Floats:
        """How far the first text leads: by the language model, in length, and in relevance."""
        model = (
            self._opinions.mean(readings) @ [1, -1] if self._opinions else np.zeros(len(readings))
        )
        lengths = np.log1p([[len(one.item[at]) for at in self._fields] for one in readings])
        relevance = [(own[0] - own[1]) @ own[2:].sum(axis=0) for own in _parts(readings)]
        return np.column_stack([model, lengths @ [1, -1], relevance]).astype(np.float32)


def _parts(readings: Sequence[Reading]) -> list[Floats]:
    return [reading.first(Use.PARTS) for reading in readings]


def _spread(differences: Floats) -> Floats:
    """Around zero, which is their mean over both orders."""
    return np.asarray(np.sqrt((differences**2).mean(axis=0)) + 1e-6)
