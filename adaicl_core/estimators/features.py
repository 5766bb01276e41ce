"""Place readings in a pool's frame of reference, as the several views that the blend learns on."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from adaicl_core.estimators.views import Centred, Standardised, arrays_in, table_of, unit_rows
from adaicl_core.estimators.vocabulary import Vocabulary
from adaicl_core.types import Floats, Indices, Item, Reading, Use

View: TypeAlias = Floats | csr_array  # (items, width)


@dataclass(frozen=True)
class Features:
    """What the blend sees of some items."""

    views: tuple[View, ...]
    priors: Floats  # (priors, items, outputs): opinions that need no label, centred like targets
    is_memorised: NDArray[np.bool_]  # of each item

    def __len__(self) -> int:
        return len(self.is_memorised)

    def only(self, rows: Indices) -> "Features":
        views = tuple(view[rows] for view in self.views)
        return Features(views, self.priors[:, rows], self.is_memorised[rows])

    def products(self, others: "Features") -> Floats:
        """(views, items, others): how alike each pair is, in each view."""
        each = (own @ other.T for own, other in zip(self.views, others.views, strict=True))
        return np.stack([one if isinstance(one, np.ndarray) else one.toarray() for one in each])


class KernelSum:
    """The sum of an item's similarities to `centres`, each times its row of `coefficients`.

    The kernel is linear, so the sum folds into one weight matrix a view, however many centres.
    """

    def __init__(self, centres: Features, mix: Floats, offset: float, coefficients: Floats) -> None:
        coefficients = coefficients.astype(np.float32)
        pairs = zip(mix.tolist(), centres.views, strict=True)
        self._weights = [(share * coefficients.T @ view).T for share, view in pairs]
        self._constant = offset * coefficients.sum(axis=0)

    def __call__(self, asked: Features) -> Floats:
        pairs = zip(asked.views, self._weights, strict=True)
        return np.asarray(sum((view @ weights for view, weights in pairs), self._constant))


class Frame:
    """A pool's statistics, by which any reading, from the pool or not, becomes views.

    These are its embedding, each view that a source gives of the pool, and its words. All are in
    unit rows. An item that lacks a view stands at the mean, where the view says nothing.
    """

    def __init__(self, pool: Sequence[Reading]) -> None:
        self.centred, self._vocabulary = Centred(pool), Vocabulary([one.item for one in pool])
        tables = arrays_in(pool, Use.VIEW)
        self._scales = {output: Standardised(table) for output, table in tables.items()}

    def views(self, readings: Sequence[Reading]) -> tuple[View, ...]:
        scales = self._scales.items()
        given = (scale(table_of(readings, output, scale.mean)) for output, scale in scales)
        return self.centred(readings), *given, self._vocabulary([one.item for one in readings])

    def matches(self, features: Features, query: Item) -> Floats:
        """How far each item has the words of a query."""
        return np.asarray(features.views[-1] @ self._vocabulary.query(query))

    def points(self, views: Sequence[View]) -> Floats:
        """The embedding beside the first view from a source, for finding neighbours."""
        return unit_rows(np.hstack(views[: 2 if self._scales else 1]))
