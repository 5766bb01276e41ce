"""A search's order, and the forecast of what it will still take."""

import numpy as np
import pytest

from adaicl_core.questions import Label, SingleChoice
from adaicl_core.review.recall import Screening
from adaicl_core.review.search_costs import costs, labels_to_go
from adaicl_core.text.wording import Wording
from tests.core.test_skewed import made_up, taught

TRUTH = (np.arange(300) % 20 == 7).astype(int).tolist()
NO, YES = Label("no"), Label("yes")


def hits_among_first(task, readings, taught_rows=()):
    learner = taught(task, readings, TRUTH, taught_rows)
    return sum(TRUTH[row] for row in learner.pool.rows(learner.likeliest(1, 10)))


@pytest.mark.parametrize(
    "task",
    [
        SingleChoice((NO, Label("yes", "a note of w1"))),
        SingleChoice((NO, YES), wording=Wording(question="Is it a note of w1?")),
        SingleChoice((NO, YES), wording=Wording(instructions="Keep each note of W1.")),
    ],
    ids=["description", "question", "instructions"],
)
def test_the_words_of_the_criteria_start_a_search(task):
    readings = made_up(TRUTH, 2, worded=True)
    assert hits_among_first(SingleChoice((NO, YES)), readings) <= 3
    assert hits_among_first(task, readings) == 10


@pytest.mark.parametrize("view", [{"embedded": 6}, {"worded": True}], ids=["meaning", "words"])
def test_known_hits_start_a_search_with_no_miss(view):
    readings = made_up(TRUTH, 2, **view)
    assert hits_among_first(SingleChoice((NO, YES)), readings, [7, 27, 47, 67, 87]) >= 7


def after(hits, read):
    return Screening(tuple(hits[:read]), sum(hits[:read]), len(hits) - read)


def test_the_forecast_allows_for_the_hits_that_are_still_to_come():
    rng, is_hit, errors, naive_errors = np.random.default_rng(0), np.arange(600) < 60, [], []
    for _ in range(12):
        hits = is_hit[np.argsort(rng.normal(-1.5 * is_hit))].tolist()
        no_more = hits[:150] + [False] * 450
        stop, naive = (
            next(read for read in range(150, 601, 10) if after(own, read).reaches(0.9))
            for own in (hits, no_more)
        )
        errors.append(150 + labels_to_go(after(hits, 150), 0.9) - stop)
        naive_errors.append(naive - stop)
    assert abs(np.mean(errors)) < 40 < -np.mean(naive_errors)


def test_a_higher_recall_never_costs_less_and_only_a_met_one_costs_nothing():
    hits = (np.random.default_rng(0).random(400) < np.geomspace(0.8, 1e-4, 400)).tolist()
    for so_far in (after(hits, read) for read in range(0, 400, 30)):
        levels, more = zip(*costs(so_far, 0.85), strict=True)
        assert levels == (0.8, 0.85, 0.9, 0.95)
        assert [*more, so_far.unread] == sorted([*more, so_far.unread])
        assert [not one for one in more] == list(map(so_far.reaches, levels))
    assert not any(more)


def test_no_cost_is_given_where_reading_on_would_not_do():
    skipped = Screening((True,) * 40 + (False,) * 400, 37, 10, undecided=3)
    assert [one.more_labels for one in costs(skipped, 0.95)] == [0, 0, None]
    assert {one.more_labels for one in costs(skipped, 0.95, is_waiting=True)} == {None}
