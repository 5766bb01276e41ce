"""The sparse nearest-neighbour graph."""

import faiss
import numpy as np
from scipy.sparse import csr_array

from adaicl_core.types import Floats


def neighbour_graph(points: Floats, neighbours: int) -> csr_array:
    """Row v marks v's egonet: the points that have v among their `neighbours` nearest."""
    size = len(points)
    index = faiss.IndexFlatIP(points.shape[1])
    index.add(points)
    _, nearest = index.search(points, min(neighbours + 1, size))
    others = nearest != np.arange(size)[:, None]
    others &= others.cumsum(axis=1) <= neighbours  # among equal points, one may not find itself
    sources, _ = np.nonzero(others)
    return csr_array((np.ones(len(sources)), (nearest[others], sources)), shape=(size, size))
