"""How like a project's texts another is. A fit knows nothing of others, however sure it seems.

It goes by the Mahalanobis distance of the text's vector. That needs only the mean and the
covariance of the project's vectors, and so keeps no text's own.
"""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy.linalg import solve_triangular

from adaicl_core.estimators.views import unit_rows
from adaicl_core.types import Floats, Reading

LEAST_TEXTS, MOST_TEXTS = 50, 2000
OUTLYING = 0.02  # of the project's own texts are less than fully familiar
_STEEPNESS = 8

# Directions in which a file has texts and the project has none. A text belongs to a group if its
# vector, less the mean, has a product above 1 with that direction.
Groups: TypeAlias = Sequence[Sequence[float]]


class Familiarity(NamedTuple):
    """A summary of some texts' vectors."""

    mean: Floats
    whitening: Floats  # after it, the texts spread about as far in every direction
    limit: Floats  # the squared distance within which a text is familiar

    @classmethod
    def of(cls, vectors: Floats) -> "Familiarity | None":
        """None if there are too few to tell what is usual."""
        if len(vectors) < LEAST_TEXTS:
            return None
        points = unit_rows(vectors)
        centred = points - (mean := points.mean(axis=0))
        covariance, identity = centred.T @ centred / len(points), np.eye(len(mean))
        # The ridge stands in for the directions that so few texts cannot show.
        factor = np.linalg.cholesky(covariance + ridge_for(centred) * identity)
        whitening = solve_triangular(factor, identity, lower=True).T.astype(np.float32)
        whitened = centred @ whitening
        distances = np.vecdot(whitened, whitened) * left_out_growth(whitened)
        return cls(mean, whitening, np.quantile(distances, [1 - OUTLYING]) + 1e-6)

    def __call__(self, vectors: Floats, groups: Groups = ()) -> Floats:
        """From 0 to 1. A text with less than 1 is unfamiliar."""
        centred = self.centred(vectors)
        whitened = centred @ self.whitening
        each = [np.vecdot(whitened, whitened) / self.limit, *(centred @ one for one in groups)]
        return np.asarray(np.max(each, axis=0).clip(1) ** -_STEEPNESS)

    def centred(self, vectors: Floats) -> Floats:
        return unit_rows(vectors) - self.mean


def typical(pool: Sequence[Reading]) -> list[Reading]:
    """Those that a pool's familiarity is taken from."""
    usual = [reading for reading in pool if not reading.is_sought]
    return usual[:: 1 + len(usual) // (MOST_TEXTS + 1)]


def ridge_for(centred: Floats) -> float:
    return float(np.square(centred).mean()) + 1e-9


def left_out_growth(whitened: Floats) -> Floats:
    """How much further out each text would lie, had it no part in the mean and the covariance."""
    count = len(whitened)
    share = np.vecdot(whitened, whitened) / (count - 1)
    return np.asarray(count / (count - 1) / (1 - share).clip(1e-3))
