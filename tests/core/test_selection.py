import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array

from adaicl_core.features import unit_rows
from adaicl_core.selection import STRATEGIES, Situation
from adaicl_core.selection.coverage import hard_share, reweighted_cover, shrinking_coverage
from adaicl_core.selection.graph import neighbour_graph

NONE = np.array([], dtype=int)


def sets(size, members):
    table = np.zeros((size, size))
    for row, columns in members.items():
        table[row, list(columns)] = 1
    return csr_array(table)


@pytest.mark.parametrize("name", STRATEGIES)
@given(seed=st.integers(0, 999), size=st.integers(1, 50), count=st.integers(0, 60))
def test_every_strategy_repeatably_picks_distinct_candidates(name, seed, size, count):
    rng = np.random.default_rng(seed)
    graph = neighbour_graph(unit_rows(rng.normal(size=(size, 4))), 5)
    role = rng.integers(6, size=size)
    candidates, labelled, in_hand = (np.flatnonzero(m) for m in (role > 1, role == 0, role == 1))
    situation = Situation(rng.dirichlet(np.ones(3), size), graph, candidates, labelled, in_hand)
    picked = STRATEGIES[name](situation, count).tolist()
    assert len(picked) == len(set(picked)) == min(count, len(candidates))
    assert set(picked) <= set(candidates)
    assert picked == STRATEGIES[name](situation, count).tolist()


def test_an_egonet_holds_the_points_that_lean_on_its_centre():
    angles = np.radians([0, 10, 30, 90])
    graph = neighbour_graph(np.column_stack([np.cos(angles), np.sin(angles)]), 1)
    assert [set(np.flatnonzero(row)) for row in graph.toarray()] == [{1}, {0, 2}, {3}, set()]


def test_equal_points_get_their_neighbours_and_never_themselves():
    table = neighbour_graph(unit_rows(np.ones((10, 3))), 3).toarray()
    assert (table.sum(axis=0) == 3).all()
    assert not table.diagonal().any()


def test_a_covered_region_loses_to_a_fresh_one_unless_it_is_ten_times_as_dense():
    def picks(dense):
        regions = sets(30, {0: range(dense), 1: range(dense), 2: [28, 29]})
        return reweighted_cover(regions, np.ones(30), 2).tolist()

    assert picks(dense=19) == [0, 2]
    assert picks(dense=21) == [0, 1]


def test_the_hard_share_shrinks_to_a_floor():
    assert [hard_share(labels) for labels in (0, 8, 16, 1000)] == [0.5, 0.5, 0.25, 0.03]


def situation(graph, in_hand=NONE):
    """Twenty items, each easier than the one before."""
    lead = np.linspace(0.5, 1, 20)
    candidates = np.setdiff1d(np.arange(20), in_hand)
    return Situation(np.column_stack([lead, 1 - lead]), graph, candidates, NONE, in_hand)


def test_hard_regions_come_first_then_the_smaller_margin():
    graph = sets(20, {5: [6, 7], 2: [15, 16, 17, 18], 19: range(9)})
    assert shrinking_coverage(situation(graph), 4).tolist() == [5, 0, 1, 2]


def test_a_region_in_someones_hand_counts_as_covered():
    graph = sets(20, {5: [6, 7, 8], 2: [3, 4], 19: [6, 7, 8]})
    assert shrinking_coverage(situation(graph), 1).tolist() == [5]
    assert shrinking_coverage(situation(graph, in_hand=np.array([19])), 1).tolist() == [2]
