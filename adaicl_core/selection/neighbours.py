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
        index.cp.niter, index.cp.max_points_per_centroid = _KMEANS_ROUNDS, _POINTS_A_CELL
        index.train(points)
        searched = index.quantizer.assign(points, _CELLS_SEARCHED)  # the first is a point's own
        best = faiss.ResultHeap(len(points), count, keep_max=True)
        # One product for each cell is twice as fast as the index's search, point by point.
        for cell in np.unique(searched[:, 0]):
            held, asking = np.flatnonzero(searched[:, 0] == cell), np.nonzero(searched == cell)[0]
            stored = index.sa_decode(index.sa_encode(points[held]))
            for part in np.array_split(asking, 1 + len(asking) * len(held) // BLOCK_SIMILARITIES):
                best.add_result_subset(part, points[part] @ stored.T, held)
        best.finalize()
        return np.asarray(best.I)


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
