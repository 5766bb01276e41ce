from itertools import combinations

import numpy as np
import pytest
import torch
from scipy.sparse import csr_array

from adaicl_core.estimators.features import unit_rows
from adaicl_core.selection import graph as graph_module
from adaicl_core.selection import neighbours
from adaicl_core.selection.graph import egonets, neighbour_bounds, neighbour_graph, threshold_graph


def rows_of(sets):
    return [set(np.flatnonzero(row)) for row in sets.toarray()]


def appendix_example(hops):
    """The paper's Appendix A.3: the sets of v1, v2 and v3. Nodes v1 to v4 are hard."""
    edges = [(1, 2), (1, 3), (1, 4), (1, 5), (2, 3), (2, 6), (2, 7), (2, 1), (3, 1), (5, 1), (4, 2)]
    table = np.zeros((8, 8))
    for source, target in edges:
        table[target, source] = 1
    hard = np.array([1, 2, 3, 4])
    return [set(hard[list(row)]) for row in rows_of(egonets(csr_array(table), hard, hard, hops))]


def test_the_papers_one_hop_sets():
    assert appendix_example(hops=1)[:2] == [{2, 3}, {1, 4}]


def test_the_papers_two_hop_set_leaves_out_its_centre():
    assert appendix_example(hops=2)[0] == {2, 3, 4}


def test_two_hops_do_not_pass_through_an_easy_item():
    chain, ends = csr_array(np.eye(3, k=1)), np.array([0, 2])
    assert rows_of(egonets(chain, ends, np.arange(3), hops=2))[0] == {1, 2}
    assert rows_of(egonets(chain, ends, ends, hops=2))[0] == set()


def test_an_egonet_holds_the_points_that_lean_on_its_centre():
    angles = np.radians([0, 10, 30, 90])
    graph = neighbour_graph(np.column_stack([np.cos(angles), np.sin(angles)]), 1)
    assert rows_of(graph) == [{1}, {0, 2}, {3}, set()]


def test_equal_points_get_their_neighbours_and_never_themselves():
    table = neighbour_graph(unit_rows(np.ones((10, 3))), 3).toarray()
    assert (table.sum(axis=0) == 3).all()
    assert not table.diagonal().any()


@pytest.mark.parametrize("held_at_once", [100, 10_000])
def test_the_threshold_graph_joins_the_most_similar_pairs(monkeypatch, held_at_once):
    monkeypatch.setattr(graph_module, "BLOCK_SIMILARITIES", held_at_once)
    points = unit_rows(np.random.default_rng(0).normal(size=(40, 5)))
    pairs = sorted(combinations(range(40), 2), key=lambda p: -points[p[0]] @ points[p[1]])[:80]
    edges = set(zip(*threshold_graph(points, 4).nonzero(), strict=True))
    assert edges == {*pairs, *(pair[::-1] for pair in pairs)}


def test_equation_7_gives_the_papers_values_of_m():
    paper = {"items": 300, "budget": 20, "hard_share": 0.5, "rounds": 2}
    assert neighbour_bounds(hops=1, **paper) == (15, 30)
    assert neighbour_bounds(hops=2, **paper) == pytest.approx((30**0.5, 60**0.5))


def test_a_large_pools_index_finds_nearly_all_true_neighbours():
    rng = np.random.default_rng(0)
    centres = rng.normal(size=(50, 16))
    points = unit_rows(centres[rng.integers(50, size=6000)] + 0.5 * rng.normal(size=(6000, 16)))
    exact, found = neighbours.nearest_to(points, points, 10), neighbours.nearest(points, 10)
    assert (exact[:, :, None] == found[:, None]).any(axis=2).mean() > 0.97


@pytest.mark.parametrize("size", [0, 3, 200])
def test_macos_finds_the_same_neighbours_without_faiss(monkeypatch, size):
    queries, points = np.split(unit_rows(np.random.default_rng(0).normal(size=(5 + size, 8))), [5])
    found = neighbours.nearest_to(queries, points, 4)
    monkeypatch.setattr(neighbours, "_USES_FAISS", False)
    assert found.shape == (5, min(size, 4))
    assert np.array_equal(neighbours.nearest_to(queries, points, 4), found)


def test_a_search_leaves_torch_its_threads():
    before = torch.get_num_threads()
    torch.set_num_threads(3)
    neighbours.nearest(np.eye(4), 2)
    after = torch.get_num_threads()
    torch.set_num_threads(before)
    assert after == 3
