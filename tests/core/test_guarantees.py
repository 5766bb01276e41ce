"""The statistics behind finding, counting and accepting, against the truth and other packages."""

import numpy as np
import pytest
from adaicl_core.review.proportions import Predicted, proportions
from buscarpy import calculate_h0
from mapie.risk_control.methods import compute_hoeffding_bentkus_p_value
from ppi_py import ppi_mean_ci, ppi_mean_pointestimate
from scipy.stats import binomtest

from adaicl_core.learning.correction import NO_CORRECTION
from adaicl_core.review import Estimate, Review, advise
from adaicl_core.review.acceptance import accept, p_value
from adaicl_core.review.agreement import agreement
from adaicl_core.review.audits import draw_audit
from adaicl_core.review.estimate import Audit, Rest
from adaicl_core.review.per_class import ClassFigures, Interval, PerClass, per_class
from adaicl_core.review.recall import Screening
from adaicl_core.types import Prediction


def population(rng, size, rate, skill=lambda chance: chance):
    """Two classes. `skill` turns the true chance of the second into the model's."""
    chance = rng.beta(0.3, 0.3 * (1 - rate) / rate, size)
    believed, truth = skill(chance), rng.random(size) < chance
    parts = ((1 - believed, believed), (believed < 0.3, believed >= 0.3), (~truth, truth))
    return Predicted(*map(np.column_stack, parts), np.ones(size))


def audited(rng, everything, count):
    believed = everything.probabilities[:, 1]
    odds = 0.75 + 0.25 * believed / believed.mean()
    rows, weights = zip(*(draw_audit(odds, rng) for _ in range(count)), strict=True)
    return everything.only(list(rows))._replace(weights=np.array(weights))


@pytest.mark.parametrize("found", [0, 5, 40])
def test_the_stopping_test_is_buscarpys(found):
    rng = np.random.default_rng(found)
    hits = [*(rng.permutation(150) < found), *[False] * 300]
    missed = int(found / 0.95 - found) + 1
    theirs = calculate_h0(np.array(hits, dtype=int), 600, recall_target=0.95)
    assert Screening(hits, found, 150).p_value(missed) == pytest.approx(theirs)


def test_the_lower_bound_on_recall_agrees_with_the_stop():
    hits = [True] * 40 + [False] * 400
    for read in range(40, 440, 20):
        so_far = Screening(hits[:read], 40, 450 - read)
        assert (so_far.recall(0).low >= 0.95) == so_far.reaches(0.95)
    assert so_far.reaches(0.95)


def test_shares_are_ppi_pythons_with_and_without_weights():
    rng = np.random.default_rng(0)
    rest = population(rng, 50_000, 0.3)
    audits = audited(rng, rest, 2000)
    for own in (audits, audits._replace(weights=np.ones(2000))):
        given = own.given[:, 1] * 1.0, own.probabilities[:, 1], rest.probabilities[:, 1]
        value = ppi_mean_pointestimate(*given, lam=1, w=own.weights)
        low, high = ppi_mean_ci(*given, alpha=0.05, lam=1, w=own.weights)
        ours = np.array(proportions(rest, own))[:, 1]
        assert ours == pytest.approx(np.ravel([value, low, high]), abs=0.003)


@pytest.mark.parametrize("rate", [0.04, 0.4])
@pytest.mark.parametrize(
    "skill",
    [lambda p: p, lambda p: p**2, lambda p: p[::-1]],
    ids=["calibrated", "too sure of the common class", "useless"],
)
def test_share_intervals_hold_the_truth_however_good_the_model_is(rate, skill):
    rng, held = np.random.default_rng(0), []
    for _ in range(200):
        rest = population(rng, 800, rate, skill)
        _, low, high = np.array(proportions(rest, audited(rng, rest, 50)))[:, 1]
        held.append(low <= rest.given[:, 1].mean() <= high)
    assert np.mean(held) >= 0.92


def test_a_good_model_narrows_the_interval():
    rng = np.random.default_rng(0)
    rest = population(rng, 2000, 0.4)
    _, low, high = np.array(proportions(rest, audited(rng, rest, 100)))[:, 1]
    plain = binomtest(40, 100).proportion_ci(method="wilson")
    assert high - low < 0.8 * (plain.high - plain.low)


def test_precision_recall_and_the_confusion_matrix_follow_the_truth():
    rng = np.random.default_rng(0)
    rest = population(rng, 20_000, 0.1, lambda p: p**2)
    found = per_class(rest, audited(rng, rest, 1000), allows_several=False)
    true = rest.suggested.T.astype(int) @ rest.given
    rare = found.classes[1]
    assert rare.precision.low < true[1, 1] / true[1].sum() < rare.precision.high
    assert rare.recall.low < true[1, 1] / true[:, 1].sum() < rare.recall.high < 0.6
    assert np.array(found.confusion) == pytest.approx(true, rel=0.3)
    assert (found.commonest, found.baseline) == (0, pytest.approx(0.9, abs=0.02))


@pytest.mark.parametrize(("errors", "audits"), [(0, 59), (1, 100), (4, 200), (30, 1000)])
def test_the_acceptance_test_lies_within_mapies_bound(errors, audits):
    """Right-or-wrong audits allow the exact binomial test, which its bound only approaches."""
    theirs = compute_hoeffding_bentkus_p_value(np.array([errors / audits]), audits, 0.05).item()
    ours = p_value(np.array(errors), np.array(audits), 0.05)
    assert ours == pytest.approx(binomtest(errors, audits, 0.05, "less").pvalue)
    assert theirs / 4 < ours <= theirs * (1 + 1e-9)


@pytest.mark.parametrize(("power", "least"), [(1, 0.3), (2, 0)], ids=["calibrated", "too sure"])
def test_accepted_suggestions_seldom_exceed_the_error(power, least):
    rng, exceeded, shares = np.random.default_rng(0), [], []
    for _ in range(100):
        sure = rng.beta(8, 0.7, 2000)
        wrong, odds = rng.random(2000) > sure**power, 1.5 - sure**8
        drawn = (draw_audit(odds, rng) for _ in range(150))
        audits = [Audit(Prediction(0, sure[row]), int(wrong[row]), weight) for row, weight in drawn]
        rule = accept(audits, Rest(sure, np.ones(2000)), NO_CORRECTION, 0.1)
        exceeded.append(rule.tasks and wrong[sure >= rule.least_confidence].mean() > 0.1)
        shares.append(rule.share)
    assert np.mean(exceeded) <= 0.05
    assert np.mean(shares) > least


def test_krippendorffs_alpha_on_the_example_in_his_2011_paper():
    units = [
        "111",
        "2232",
        "3333",
        "3333",
        "2222",
        "1234",
        "4444",
        "1121",
        "2222",
        "555",
        "11",
        "3",
    ]
    found = agreement(units)
    assert (round(found.alpha, 3), found.tasks, found.confused[0]) == (0.743, 11, ("2", "3", 2))


def advice(estimate, baseline, recall, before="go on"):
    classes = [ClassFigures(None, one, 0.5, 1) for one in (Interval(1, 0.9, 1), recall)]
    figures = PerClass(classes, 0.5, 0, baseline, None)
    found = Review(100, {}, [], Estimate(*estimate, 30), 0.9, 0.2, per_class=figures)
    return advise(found, 0.9, before, ["no", "yes"])


def test_no_stop_is_advised_that_the_commonest_label_would_earn():
    action, reason = advice((0.99, 0.9, 1), 0.95, None)
    assert action == "go on"
    assert "always answering 'no'" in reason
    assert "not measured 'yes'" in reason


@pytest.mark.parametrize("recall", [None, Interval(0.2, 0, 0.6), Interval(0.8, 0.4, 1)])
def test_a_stop_names_a_class_that_may_be_mostly_missed(recall):
    action, reason = advice((0.96, 0.9, 1), 0.8, recall)
    assert (action, "'yes'" in reason, "'no'" in reason) == ("stop", True, False)


def test_a_stop_stands_until_the_audits_speak_against_it():
    wavering, worse = (0.91, 0.8, 0.97), (0.85, 0.7, 0.95)
    assert advice(wavering, 0.5, None).action == "go on"
    assert advice(wavering, 0.5, None, "stop").action == "stop"
    assert advice(worse, 0.5, None, "stop").action == "go on"
