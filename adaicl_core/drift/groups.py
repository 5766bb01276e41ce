"""Find groups of a file's texts that lie where the project has none.

Each text of such a group can look usual by itself, as a central bank's statements do among
political speeches. Together they show a direction, and along it they stand clear of the project.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.cluster import KMeans

from adaicl_core.estimators.familiarity import Familiarity, left_out_growth, ridge_for
from adaicl_core.types import Floats

_TEXTS_A_CENTRE, _LEAST_IN_CENTRE = 20, 8  # the mean of fewer would say too much of one text
_ROUNDS, _FIRST_SHARE = 5, 0.15  # of closing in on a group, from this share of the texts
_MOST_GROUPS = 3
_LEAST_IN_GROUP, _LEAST_SHARE = 6, 0.05
# In standard deviations: beyond the project's mean, and beyond its furthest centre.
_CLEAR, _MEMBER = (4.5, 1.5), (3.0, 0.5)


class Extent(NamedTuple):
    """How far the project's texts reach in any direction, after whitening."""

    centres: Floats  # of clusters, so that a rare kind of text is not taken for a new one
    ridge: Floats
    growth: Floats  # a new text's variance, over that of the texts that were summarised

    @classmethod
    def of(cls, familiarity: Familiarity, vectors: Floats) -> "Extent":
        centred = familiarity.centred(vectors)
        whitened = centred @ familiarity.whitening
        left_out = whitened * left_out_growth(whitened)[:, None]
        count = max(len(np.unique(centred, axis=0)) // _TEXTS_A_CENTRE, 1)
        clusters = KMeans(count, n_init=1, random_state=0).fit_predict(centred)
        kept = np.flatnonzero(np.bincount(clusters) >= _LEAST_IN_CENTRE)
        centres = np.array([left_out[clusters == one].mean(axis=0) for one in kept])
        growth = np.square(left_out).sum() / (np.square(whitened).sum() + 1e-9)
        return cls(centres, np.array([ridge_for(centred)]), np.array([growth]))


def find_groups(familiarity: Familiarity, extent: Extent, vectors: Floats) -> list[Floats]:
    """Their directions, as `Familiarity` takes them. `vectors` are of distinct texts."""
    points, groups = familiarity.centred(vectors) @ familiarity.whitening, list[Floats]()
    # A very short text lies far out in many directions. A few of those make no group.
    points /= np.sqrt(np.vecdot(points, points) / familiarity.limit).clip(1)[:, None]
    least = max(_LEAST_IN_GROUP, _LEAST_SHARE * len(points))
    while len(points) >= least and len(groups) < _MOST_GROUPS:
        inside: NDArray[np.bool_] = np.ones(len(points), dtype=bool)
        for _ in range(_ROUNDS):
            direction, along = _towards(points, inside)
            clear, member = _bounds(familiarity, extent, direction)
            inside = along >= min(member, float(np.quantile(along, 1 - _FIRST_SHARE)))
        if (along > clear).sum() < least:
            break
        groups.append(familiarity.whitening @ direction / member)
        points = points[along <= member]
    return groups


def _towards(points: Floats, inside: NDArray[np.bool_]) -> tuple[Floats, Floats]:
    """The direction of the points `inside`, and how far each lies along that of the others."""
    total = points[inside].sum(axis=0)
    others = total - points * inside[:, None]
    along = np.vecdot(points, others) / (np.linalg.norm(others, axis=1) + 1e-9)
    return total / (np.linalg.norm(total) + 1e-9), along


def _bounds(familiarity: Familiarity, extent: Extent, direction: Floats) -> list[float]:
    """From where on a text is clear of the project's, and from where on it joins a group."""
    shown = 1 - extent.ridge * np.square(familiarity.whitening @ direction).sum()
    deviation = np.sqrt(extent.growth * shown.clip(1e-3)).item()
    furthest = float((extent.centres @ direction).max())
    return [max(far * deviation, furthest + near * deviation) for far, near in (_CLEAR, _MEMBER)]
