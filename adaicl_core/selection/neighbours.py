"""Find nearest neighbours among unit rows, with faiss."""

import math
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from adaicl_core.types import Floats, Indices

BLOCK_SIMILARITIES = 2**22  # held at once
_MOST_SEARCHED_IN_FULL = 5000
_CELLS_SEARCHED, _POINTS_A_CELL, _KMEANS_ROUNDS = 8, 64, 5
# On macOS, faiss and torch each bring an OpenMP, and the second one to start aborts the process.
_USES_FAISS = sys.platform != "darwin"


def nearest_to(queries: Floats, points: Floats, count: int) -> Indices:
    """(queries, up to `count`): rows of `points`, nearest first."""
    count = min(count, len(points))
    if not (_USES_FAISS and count):
        blocks = np.array_split(queries, 1 + len(queries) * len(points) // BLOCK_SIMILARITIES)
        return np.vstack([np.argsort(-block @ points.T)[:, :count].copy() for block in blocks])
    with _faiss_on_one_thread() as faiss:
        return np.asarray(faiss.knn(queries, points, count, faiss.METRIC_INNER_PRODUCT)[1])


def nearest(points: Floats, count: int) -> Indices:
    """Each point's own. Among many points it is approximate, and -1 stands for none found."""
    if len(points) <= _MOST_SEARCHED_IN_FULL or not _USES_FAISS:
        return nearest_to(points, points, count)
    with _faiss_on_one_thread() as faiss:
        kind = f"IVF{math.isqrt(len(points))},SQ8"  # k-means cells, and a byte for each number
        index = faiss.index_factory(points.shape[1], kind, faiss.METRIC_INNER_PRODUCT)
        index.nprobe, index.cp.niter = _CELLS_SEARCHED, _KMEANS_ROUNDS
        index.cp.max_points_per_centroid = _POINTS_A_CELL
        index.train(points)
        index.add(points)
        return np.asarray(index.search(points, count)[1])


@contextmanager
def _faiss_on_one_thread() -> Iterator[Any]:
    """The other cores are the models'. The count is put back, since torch may share it."""
    import faiss  # takes a fifth of a second to import

    threads = faiss.omp_get_max_threads()
    faiss.omp_set_num_threads(1)
    try:
        yield faiss
    finally:
        faiss.omp_set_num_threads(threads)
