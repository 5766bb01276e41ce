import numpy as np

from adaicl_core.selection.families import distinct_first
from adaicl_core.selection.situation import NO_ROWS
from tests.e2e.driver import TEXTS

ITEMS = [(f"Order {97 * n}: any news{'?' * (n % 3)}",) for n in range(50)] + list(zip(TEXTS[:10]))


def test_a_batch_has_one_of_a_family_and_the_rest_follow():
    batch = distinct_first(np.arange(60), NO_ROWS, ITEMS, 13)
    assert batch.tolist() == [0, *range(50, 60), 1, 2]


def test_one_that_is_labelled_or_in_hand_stands_for_its_family():
    assert distinct_first(np.arange(1, 60), np.array([0]), ITEMS, 2).tolist() == [50, 51]


def test_a_close_pair_keeps_its_place():
    items = [("The film is good.",), ("The film is not good.",), *ITEMS]
    assert distinct_first(np.arange(1, 62), np.array([0]), items, 1).tolist() == [1]
