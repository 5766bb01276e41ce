from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import f1_score, precision_recall_fscore_support

from adaicl_core.simulation import SIMULATED_STRATEGIES, Plan, PlanError, Rows, simulate
from adaicl_core.simulation.outcome import Scored
from adaicl_core.sources.bulk import BulkReader
from adaicl_core.sources.cache import MemoryCache
from tests.fakes import TASK, TOPICS, FakeEmbedder, FakeModel, reader_of, texts, topic_of


def rows(of, shift=0):
    labels = [(topic_of(text) + shift) % 3 for text in of]
    return Rows(dict(enumerate((text,) for text in of)), dict(enumerate(labels)))


POOL, TEST = rows(texts(90)[:60]), rows(texts(90)[60:])


def run(plan, pools=(POOL,), test=TEST, model=None, cache=None):
    cache = MemoryCache() if cache is None else cache
    reader = reader_of(TASK, FakeEmbedder(), model or FakeModel(), cache)
    return simulate(plan, pools, test, BulkReader(reader)).report()


class Guarded(dict):
    """Answers that note who looked at which."""

    def __init__(self, answers):
        super().__init__(dict.fromkeys(answers))  # any other way in finds nothing
        self._answers, self.asked = answers, []

    def __getitem__(self, row):
        self.asked.append(row)
        return self._answers[row]


@pytest.mark.parametrize("predictor", ["blend", "icl"])
@pytest.mark.parametrize("strategy", SIMULATED_STRATEGIES)
def test_pool_labels_reach_the_learner_only_when_it_asks(strategy, predictor):
    plan, answers = Plan(12, strategy, predictor=predictor, examples=2), Guarded(POOL.labels)
    report = run(plan, [Rows(POOL.items, answers)])
    (picked,) = report["picked"]
    assert answers.asked == picked
    assert len(set(picked)) == 12

    others_wrong = {row: (label + (row not in picked)) % 3 for row, label in POOL.labels.items()}
    assert run(plan, [Rows(POOL.items, others_wrong)]) == report


def test_test_labels_change_the_score_and_no_pick():
    right, wrong = run(Plan(10)), run(Plan(10), test=rows(texts(90)[60:], shift=1))
    assert (right["score"], wrong["score"]) == (100, 0)
    assert right["picked"] == wrong["picked"]


@pytest.mark.parametrize(("budget", "points"), [(0, [0]), (20, [0, 10, 20]), (25, [0, 10, 20, 25])])
def test_the_curve_has_zero_labels_every_ten_and_the_budget(budget, points):
    report = run(Plan(budget))
    assert [point["labels"] for point in report["curve"]] == points
    assert len(report["picked"][0]) == budget


def test_without_test_rows_only_the_unlabelled_rest_is_scored():
    (picked,) = run(Plan(10), test=None)["picked"]
    rest = [row for row in POOL.items if row not in picked]
    ten_wrong = POOL.labels | {row: (POOL.labels[row] + 1) % 3 for row in rest[:10]}
    assert run(Plan(10), [Rows(POOL.items, ten_wrong)], test=None)["score"] == 80


def test_macro_f1_and_each_classs_figures_are_scikit_learns():
    guessed = list(TEST.labels.values())  # the learner gets these right
    truth = [0] * 12 + [min(label, 1) for label in guessed[12:]]
    report = run(Plan(10), test=Rows(TEST.items, dict(enumerate(truth))))
    macro = pytest.approx(100 * f1_score(truth, guessed, average="macro"), abs=0.01)
    assert report["macro_f1"] == report["curve"][-1]["macro_f1"] == macro != report["score"]
    *shares, support = precision_recall_fscore_support(truth, guessed, zero_division=0)
    found = [list(report["classes"][topic].values()) for topic in TOPICS]
    np.testing.assert_allclose(found, np.c_[100 * np.transpose(shares), support], atol=0.01)


def test_each_seed_draws_its_own_four_fifths():
    pools = [POOL.drawn(seed) for seed in range(2)]
    assert [len(pool.items) for pool in pools] == [48, 48]
    assert pools[0] != pools[1]
    for pool, picked in zip(pools, run(Plan(48), pools)["picked"], strict=True):
        assert sorted(picked) == list(pool.items)


def test_nothing_is_read_twice_across_seeds_strategies_and_runs():
    model, cache, pools = FakeModel(), MemoryCache(), [POOL.drawn(0), POOL.drawn(1)]
    for plan in (Plan(10), Plan(10, "vote-k"), Plan(10, examples=3), Plan(10, examples=3)):
        run(plan, pools, model=model, cache=cache)
    assert len(model.seen) == len(set(model.seen)) > 90


def test_k_shot_prompts_are_read_only_when_examples_are_asked_for():
    plain, k_shot = FakeModel(), FakeModel()
    run(Plan(10), model=plain)
    run(Plan(10, examples=3), model=k_shot)
    assert {prompt.count("\nA: ") for prompt in plain.seen} == {0}
    assert {prompt.count("\nA: ") for prompt in k_shot.seen} == {0, 3}


def test_the_icl_predictor_is_the_model_alone():
    """The stand-in model takes no notice of examples, so only the blend can learn other names."""
    renamed = {"pools": [rows(texts(60), shift=1)], "test": rows(texts(90)[60:], shift=1)}
    assert run(Plan(20, predictor="icl", examples=5), **renamed)["score"] == 0
    assert run(Plan(20), **renamed)["score"] > 90


def test_pseudo_labelling_puts_unasked_items_into_prompts():
    def examples_shown(strategy):
        model = FakeModel()
        run(Plan(2, strategy, predictor="icl", examples=5, whole_curve=False), model=model)
        return max(prompt.count("\nA: ") for prompt in model.seen)

    assert (examples_shown("random"), examples_shown("pseudo-label")) == (2, 5)


def test_audits_begin_after_thirty_labels():
    plain, audited = (run(replace(Plan(40), audit_share=share))["picked"][0] for share in (0, 0.9))
    assert plain[:30] == audited[:30]
    assert plain[30:] != audited[30:]


def test_audits_give_an_estimate_beside_the_truth_on_the_rest():
    report = run(Plan(50, audit_share=0.2), test=rows(texts(90)[60:], shift=1))
    (picked,), (audited,), (found,) = report["picked"], report["audited"], report["estimates"]
    assert audited == picked[30::5]
    assert (found["audited"], found["truth"], report["score"]) == (4, 1, 0)
    assert found["low"] < 0.7 < found["accuracy"] <= found["high"]


def test_duplicates_count_once():
    twice = rows(texts(10) * 2)
    assert sorted(run(Plan(10), [twice])["picked"][0]) == list(range(10))
    with pytest.raises(PlanError, match="budget of 11 is larger than the pool"):
        run(Plan(11), [twice])


def test_the_calibration_error_weighs_each_bins_gap_by_its_share():
    scored = Scored(np.array([0.55, 0.55, 0.95, 0.95, 1.0]), np.array([1, 1, 1, 0, 1], dtype=bool))
    assert scored.calibration_error() == pytest.approx(2 / 5 * 0.45 + 3 / 5 * 0.3)


def test_a_search_reports_what_it_read_and_found():
    report = run(Plan(10, find=2, recall_target=0.8))
    ((picked,), (found,)) = report["picked"], report["find"]
    assert [POOL.labels[row] for row in picked[:21]] == [2] * 20 + [POOL.labels[picked[20]]]
    assert (found["read_for_95"], found["recall_at_stop"]) == (19 / 60, 1)
    assert 20 / 60 < found["read_at_stop"] <= len(picked) / 60 < 1
    with pytest.raises(PlanError, match="no row with the label"):
        run(Plan(0, find=2), [POOL.only([0, 1])])


def test_audits_give_shares_by_group_and_accepted_rows_beside_the_truth():
    pool = replace(rows(texts(240)), groups={row: str(row // 120) for row in range(240)})
    report = run(Plan(90, audit_share=1, whole_curve=False, max_error=0.2), [pool])
    ((estimate,), (accepted,)) = report["estimates"], report["accepted"]
    for shares in (estimate["shares"], *map(estimate["shares_by"].get, "01")):
        assert list(shares) == list(TOPICS)
        assert all(one["low"] < one["truth"] == 1 / 3 < one["high"] for one in shares.values())
    assert (accepted["share"], accepted["error"]) == (1, 0)
