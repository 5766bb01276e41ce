"""Sparse similarity graphs, and the egonets that they give."""

from functools import cached_property
from typing import Literal, TypeAlias

import numpy as np
from scipy.sparse import csr_array

from adaicl_core.selection.neighbours import BLOCK_SIMILARITIES, nearest
from adaicl_core.types import Floats, Indices

GraphKind: TypeAlias = Literal["nearest", "threshold"]


class Space:
    """Points in unit rows. Each of their graphs is built once, when first asked for."""

    def __init__(self, points: Floats) -> None:
        self.points = points
        self._graphs: dict[tuple[GraphKind, int], csr_array] = {}

    @cached_property
    def flat(self) -> Floats:
        """The points on their first two principal components, as in the paper's figures."""
        from sklearn.utils.extmath import randomized_svd  # takes a second to import

        axes, lengths, _ = randomized_svd(self.points - self.points.mean(axis=0), 2, random_state=0)
        return np.pad(axes * lengths, [(0, 0), (0, 2 - len(lengths))]).astype(float)

    def graph(self, kind: GraphKind, neighbours: int) -> csr_array:
        if (kind, neighbours) not in self._graphs:
            build = neighbour_graph if kind == "nearest" else threshold_graph
            self._graphs[kind, neighbours] = build(self.points, neighbours)
        return self._graphs[kind, neighbours]


def neighbour_graph(points: Floats, neighbours: int) -> csr_array:
    """Row v marks the points that have v among their `neighbours` nearest."""
    size = len(points)
    found = nearest(points, min(neighbours + 1, size))
    others = (found != np.arange(size)[:, None]) & (found >= 0)
    others &= others.cumsum(axis=1) <= neighbours  # among equal points, one may not find itself
    sources, _ = np.nonzero(others)
    return csr_array((np.ones(len(sources)), (found[others], sources)), shape=(size, size))


def threshold_graph(points: Floats, neighbours: int) -> csr_array:
    """The paper's delta-graph: the most similar pairs, `neighbours` to a point on average."""
    size = len(points)
    wanted, step = max(1, size * neighbours // 2), max(1, BLOCK_SIMILARITIES // size)
    similarities: Floats = np.empty(0)
    pairs: Indices = np.empty((2, 0), dtype=np.intp)
    for start in range(0, size, step):
        block = points[start : start + step] @ points.T
        threshold = similarities.min() if len(similarities) == wanted else -np.inf
        rows, columns = np.nonzero(np.triu(block > threshold, start + 1))
        similarities = np.concatenate([similarities, block[rows, columns]])
        pairs = np.hstack([pairs, [rows + start, columns]])
        best = np.argsort(-similarities, kind="stable")[:wanted]
        similarities, pairs = similarities[best], pairs[:, best]
    one_way = csr_array((np.ones(len(similarities)), tuple(pairs)), shape=(size, size))
    return one_way + one_way.T


def egonets(graph: csr_array, centres: Indices, hard: Indices, hops: int) -> csr_array:
    """(centres, hard): the hard items that reach each centre in `hops` steps among hard items.

    A centre is not in its own set (Appendix A.3).
    """
    sets = graph[centres][:, hard]
    if hops == 2:
        sets = sets + sets @ graph[hard][:, hard]
    rows, columns = sets.nonzero()
    others = centres[rows] != hard[columns]
    return csr_array((np.ones(others.sum()), (rows[others], columns[others])), shape=sets.shape)


def neighbour_bounds(
    items: int, budget: int, hard_share: float, hops: int, rounds: int
) -> tuple[float, float]:
    """Equation 7: the m at which a round covers half of the hard items, and all."""
    hard = int(hard_share * items)

    def covering(count: int) -> float:
        return float((rounds * count / (hard_share**hops * budget)) ** (1 / hops))

    return covering(hard // 2), covering(hard)
