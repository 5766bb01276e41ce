"""A regression's coefficients, beside those that every label would give."""

from dataclasses import replace

import numpy as np
import pytest
import statsmodels.api as sm
from scipy.special import expit, logit

from adaicl_core.analysis.logistic import LogisticFit
from adaicl_core.analysis.regression import Audited, ClassRegression, Coefficient
from adaicl_core.analysis.wording import written
from adaicl_core.records.goal import Goal
from benchmarks.analysis import BIASED, Cell, measured, project, summary
from benchmarks.untidy.people import People
from benchmarks.untidy.world import made_up

RNG = np.random.default_rng(0)
YEARS, GROUPS = RNG.integers(2000, 2020, 300), RNG.integers(3, size=300)
HAS_CLASS = RNG.random(300) < expit((YEARS - 2010) / 10 - GROUPS / 2)


def regression(columns, is_logistic=False, tasks=None, outcome=1):
    matrix, cells = np.unique(np.column_stack(columns).astype(float), axis=0, return_inverse=True)
    tasks = np.arange(len(cells)) + 1 if tasks is None else tasks
    terms = tuple(map(str, range(len(columns))))
    return ClassRegression(outcome, is_logistic, terms, matrix, tasks, cells)


@pytest.fixture(scope="module")
def review():
    return project(Cell([BIASED], 300, 2, 40, 30, ["skips", "second annotator"]), seed=0).review


@pytest.mark.parametrize(("is_logistic", "model"), [(False, sm.OLS), (True, sm.Logit)])
def test_with_every_label_it_is_the_ordinary_regression(is_logistic, model):
    columns = [np.ones(300), YEARS, GROUPS == 1, GROUPS == 2]
    expected = model(HAS_CLASS * 1.0, np.column_stack(columns)).fit(disp=0).params
    found = regression(columns, is_logistic).fitted_to(HAS_CLASS)
    assert list(found.values()) == pytest.approx(expected, rel=1e-6)


def test_a_group_that_lacks_the_class_has_no_log_odds_and_leaves_the_others_theirs():
    columns, has_class = [np.ones(300), YEARS, GROUPS == 1, GROUPS == 2], HAS_CLASS & (GROUPS < 2)
    *others, last = regression(columns, True).fitted_to(has_class).values()
    expected = sm.Logit(has_class[GROUPS < 2], np.column_stack(columns[:3])[GROUPS < 2]).fit(disp=0)
    assert (others, last) == (pytest.approx(expected.params, rel=1e-5), None)
    first, slope, *rest = regression(columns, True).fitted_to(HAS_CLASS & (GROUPS > 0)).values()
    assert ([first, *rest], slope > 0) == ([None] * 3, True)
    assert set(regression(columns[:2], True).fitted_to(YEARS > 2010).values()) == {None}


def test_the_ends_of_log_odds_are_those_of_the_count():
    fit = LogisticFit(np.array([[0.1]]), np.array([100.0]), np.array([4.0]))

    def between(low, high):
        return fit.upper_ends(np.array([[-0.1], [0.1]]), lambda w: np.maximum(low * w, high * w)[0])

    assert between(1, 9) * [-1, 1] == pytest.approx(logit([0.01, 0.09]), abs=0.01)
    assert np.isnan(between(0, 9)).tolist() == [True, False]


def test_groups_have_the_shares_that_the_count_gives_them(review):
    found = Audited(review, regression([at == GROUPS for at in range(3)])).coefficients()
    for at, one in enumerate(found.values()):
        share = review.shares_of(np.flatnonzero(at == GROUPS) + 1)["class 1"]
        assert one.value == pytest.approx(share.share)
        assert one[1:] == pytest.approx(share[1:], abs=0.06)


def test_tasks_that_are_left_out_count_for_nothing(review):
    tasks = np.flatnonzero(GROUPS == 1) + 1
    (found,) = Audited(review, regression([tasks * 0 + 1], tasks=tasks)).coefficients().values()
    assert found.value == pytest.approx(review.shares_of(tasks)["class 1"].share)


def test_a_skipped_text_may_be_of_any_class_and_a_labelled_one_is_known(review):
    replies = review.records.replies
    skipped, (known, label) = min(replies.skipped), next(iter(replies.labels.items()))
    tasks = np.arange(300) + 1
    own = regression([tasks == skipped, tasks == known], outcome=label)
    unknown, labelled = Audited(review, own).coefficients().values()
    assert (unknown[1:], labelled) == (pytest.approx((0, 1)), pytest.approx((1, 1, 1)))


@pytest.mark.parametrize("events", [["large project"], ["import"]])
def test_a_small_group_that_no_audit_reached_could_be_anything(events):
    people = People(made_up("good", 400, rng := np.random.default_rng(0)), frozenset(events), rng)
    people.pursue(Goal(), audit_share=1)
    people.label(30, 30)
    people.half_way()
    study, tasks = people.study.reviewed(), np.array(list(people.items))
    unseen = [task for task, item in people.items.items() if item not in study.replies.left_at]
    group = [task for task in unseen if "import" in events or people.items[task] not in study.pool]
    own = regression([tasks > 0, np.isin(tasks, group[-9:])], tasks=tasks)
    share = np.array([[1.0, 1.0]])
    assert Audited(study.review, own).combined(share)[0][1:] == pytest.approx((0, 1), abs=1e-6)
    assert Audited(study.review, replace(own, is_logistic=True)).combined(share)[0][1:] == (
        None,
        None,
    )


def test_intervals_hold_where_a_regression_on_the_exported_labels_misleads():
    runs = [measured(project(Cell([BIASED], 800, 1, 80, 80), seed)) for seed in range(4)]
    for name, _, worst, naive, _, width in summary(runs):
        assert worst >= 75
        if name == "trend, linear":
            assert (naive <= 25, float(width) < 0.045) == (True, True)


def test_a_coefficient_has_as_many_places_as_its_interval_calls_for():
    assert written(Coefficient(-0.00641, -0.0123, -1e-7)) == ["-0.0064", "-0.0123", "0.0000"]
    assert written(Coefficient(1234.56, 100.0, 2400.0), None)[::3] == ["1235", "not finite"]
    assert written(Coefficient(None, None, -1.234)) == ["not finite", "-∞", "-1.23"]


def test_any_small_logistic_regression_gives_ordered_ends(review):
    """Few tasks, outliers and groups of one bring every kind of separation."""
    rng = np.random.default_rng(0)
    for size in (3, 5, 8, 12, 30, 60):
        tasks = np.sort(rng.choice(300, size, replace=False)) + 1
        columns = [tasks > 0, rng.lognormal(0, 4, size), tasks == tasks[0]]
        own = regression(columns, True, tasks, outcome=size % 4)
        for value, low, high in Audited(review, own).coefficients().values():
            known = [one for one in (low, value, high) if one is not None]
            assert known == sorted(known)
