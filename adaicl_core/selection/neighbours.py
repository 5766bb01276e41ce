"""Find nearest neighbours among unit rows.

It uses numpy alone. On macOS, a search library with an OpenMP of its own aborts beside torch's.
"""

import math

import numpy as np
from scipy.sparse import csr_array

from adaicl_core.types import Floats, Indices

MOST_SEARCHED_IN_FULL = 5000
BLOCK_SIMILARITIES = 2**22  # held at once
_CELLS_SEARCHED, _POINTS_A_CELL, _KMEANS_ROUNDS = 12, 64, 5


def nearest_to(queries: Floats, points: Floats, count: int) -> Indices:
    """(queries, up to `count`): rows of `points`, nearest first."""
    blocks = np.array_split(queries, 1 + len(queries) * len(points) // BLOCK_SIMILARITIES)
    return np.vstack([_largest(block @ points.T, count) for block in blocks])


def nearest(points: Floats, count: int) -> Indices:
    """Each point's own. Among many points, only the nearest few k-means cells are searched."""
    if len(points) <= MOST_SEARCHED_IN_FULL:
        return nearest_to(points, points, count)
    cells = nearest_to(points, _centres(points), _CELLS_SEARCHED)
    found = np.full((len(points), count), -1)
    likeness = np.full(found.shape, -np.inf, dtype=np.float32)
    for cell in np.unique(cells[:, 0]):
        members, asking = np.flatnonzero(cells[:, 0] == cell), np.nonzero(cells == cell)[0]
        for rows in np.array_split(asking, 1 + len(asking) * len(members) // BLOCK_SIMILARITIES):
            both = np.hstack([likeness[rows], points[rows] @ points[members].T])
            named = np.hstack([found[rows], np.tile(members, (len(rows), 1))])
            best = _largest(both, count)
            likeness[rows] = np.take_along_axis(both, best, axis=1)
            found[rows] = np.take_along_axis(named, best, axis=1)
    return found


def _centres(points: Floats) -> Floats:
    cells = math.isqrt(len(points))
    sample = points[np.random.default_rng(0).permutation(len(points))[: cells * _POINTS_A_CELL]]
    centres, rows = sample[:cells], np.arange(len(sample))
    for _ in range(_KMEANS_ROUNDS):
        places = (sample @ centres.T).argmax(axis=1), rows
        sums = csr_array((np.ones(len(rows), np.float32), places), (cells, len(rows))) @ sample
        centres = sums / np.linalg.norm(sums, axis=1, keepdims=True).clip(1e-9)
    return centres


def _largest(rows: Floats, count: int) -> Indices:
    """The columns of each row's largest values, largest first."""
    count = min(count, rows.shape[1])
    columns = np.sort(np.argpartition(-rows, count - 1, axis=1)[:, :count], axis=1)
    order = np.argsort(-np.take_along_axis(rows, columns, axis=1), axis=1, kind="stable")
    return np.take_along_axis(columns, order, axis=1)
