"""The figures against the truth. `benchmarks.untidy` does the same with enough runs to publish."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from buscarpy import calculate_h0
from scipy.stats import binomtest

from adaicl_core.records.goal import Goal
from adaicl_core.review.recall import Screening
from adaicl_core.types import Prediction
from benchmarks.untidy.jobs import label_and_count, search
from benchmarks.untidy.people import COUNT, EVENTS, People
from benchmarks.untidy.world import MODELS, made_up


def people(*events, model="good", seed=0, texts=400):
    rng = np.random.default_rng(seed)
    return People(made_up(model, texts, rng), frozenset(events), rng)


def audited(audits, *events, **how):
    team = people(*events, **how)
    team.pursue(Goal())
    team.label(30)
    team.label(audits, audits)
    return team


@pytest.mark.parametrize("found", [0, 5, 40])
def test_a_search_stops_after_buscarpys_single_look_would_and_not_long_after(found):
    hits = [*(np.random.default_rng(found).permutation(150) < found), *[False] * 449]
    looks = range(150, 600, 5)
    ours = next(n for n in looks if Screening(hits[:n], found, 600 - n).reaches(0.95))
    theirs = next(n for n in looks if calculate_h0(np.array(hits[:n], int), 600, 0.95) < 0.05)
    assert theirs <= ours <= theirs + 40


@pytest.mark.parametrize(("sought", "target"), [(39, 0.95), (100, 0.95), (50, 0.8)])
def test_a_search_in_random_order_seldom_stops_early_however_often_one_looks(sought, target):
    rng, early = np.random.default_rng(0), []
    for _ in range(400):
        hits = rng.permutation(1000) < sought
        # The likeliest moments for a stop are those just before a hit.
        moments = list(enumerate(np.flatnonzero(hits)))[: int(np.ceil(sought * target - 1e-9))]
        looks = (Screening(hits[:read], found, 1000 - read) for found, read in moments[-8:])
        early.append(any(one.reaches(target) for one in looks))
    assert np.mean(early) <= 0.06


def test_the_lower_bound_on_recall_agrees_with_the_stop():
    hits = [True] * 40 + [False] * 400
    for read in range(40, 440, 20):
        so_far = Screening(hits[:read], 40, 450 - read)
        assert (so_far.recall(0).low >= 0.95) == so_far.reaches(0.95)
    assert so_far.reaches(0.95)


def test_undecided_texts_count_as_missed():
    hits = [True] * 40 + [False] * 400
    stops = [Screening(hits, 40, 0, undecided).reaches(0.95) for undecided in (0, 2, 3)]
    assert stops == [True, True, False]


@pytest.mark.parametrize(
    "events", [*((one,) for one in (*EVENTS, COUNT) if one != "looks"), EVENTS], ids=str
)
def test_figures_hold_in_an_untidy_project(events):
    runs = [label_and_count(people(*events, model=MODELS[n % 3], seed=n)) for n in range(6)]
    held = [one for run in runs for key in ("share", "precision", "recall") for one in run[key]]
    assert len(held) > 40
    assert np.mean(held) >= 0.88
    assert sum(run["accuracy"][0] for run in runs) >= 5
    assert sum(run["stop"] + run["acceptance"] != [False, False] for run in runs) <= 1


def test_a_search_with_skips_stops_only_once_they_are_settled():
    assert search(people("skips"), settles=False) == {"search": [False], "search stops": [False]}
    assert search(people("skips"), settles=True) == {"search": [False], "search stops": [True]}


def test_a_good_model_narrows_the_interval():
    _, low, high = audited(100, texts=2000).study.make_review().shares["class 0"]
    plain = binomtest(52, 100).proportion_ci(method="wilson")
    assert high - low < 0.6 * (plain.high - plain.low)


def counted(model):
    team = people(model=model, texts=2000)
    team.pursue(Goal("count"), 1)
    for _ in range(5):
        team.label(30, 30)
    return team.study.make_review()


def test_a_count_draws_the_doubtful_texts_more_often_and_can_draw_any():
    found = counted("good")
    drawn = found.records.audited_items
    sure = [[g.confidence for i, g in found.held_out.items() if (i in drawn) == x] for x in (1, 0)]
    assert np.mean(sure[0]) < np.mean(sure[1]) - 0.02
    assert len(found.designs.audits) == 150
    assert max(one.heaviest for one in found.designs.audits) <= 2


def test_a_useless_model_gets_little_weight_and_costs_a_count_little():
    good, useless = counted("good"), counted("useless")
    assert useless.model_weight.slope < 0.6 < 0.9 < good.model_weight.slope
    _, low, high = useless.shares["class 0"]
    plain = binomtest(78, 150).proportion_ci(method="wilson")
    assert high - low < 1.05 * (plain.high - plain.low)


def test_the_confusion_matrix_follows_the_truth():
    team = audited(400, model="confidently wrong", texts=2000)
    found, true = team.study.make_review(), np.zeros((4, 4))
    for task, item in team.items.items():
        if item not in team.study.replies.item_labels:
            true[found.held_out[item].label, team.truth[task]] += 1
    table = [list(row.values()) for row in found.per_class.confusion.values()]
    assert np.array(table) == pytest.approx(true, rel=0.15, abs=30)
    assert found.per_class.commonest == "class 0"


def test_a_good_models_surest_suggestions_are_accepted_and_a_useless_ones_are_not():
    good, useless = (
        audited(150, model=model, texts=1000).study.make_review().acceptance(0.1).summary
        for model in ("good", "useless")
    )
    assert good.share > 0.7
    assert useless.tasks == 0


def test_acceptance_leaves_out_skipped_tasks():
    team = audited(300, "skips", texts=1000)
    study = team.study.reviewed(0.3)
    skipped = [study.tasks.tasks_of[item][0] for item in study.replies.undecided]
    assert study.rule.summary.tasks
    assert skipped
    assert not any(study.rule.accepts(t, study.review.guess(team.items[t])) for t in skipped)


@pytest.mark.parametrize(("suggested", "is_worse"), [(3, True), (0, False), (None, False)])
def test_only_suggestions_below_the_commonest_label_are_worse_than_none(suggested, is_worse):
    found = audited(100).study.make_review()
    if suggested is not None:
        always = Prediction(suggested, 1.0, np.eye(4)[suggested])
        found = replace(found, held_out=dict.fromkeys(found.held_out, always))
    assert found.is_worse_than_none == is_worse


@pytest.mark.parametrize("seed", range(4))
def test_the_confusion_matrix_agrees_with_the_precision_on_few_audits(seed):
    found = audited(12, seed=seed, texts=2000).study.make_review().per_class
    for name, row in found.confusion.items():
        if precision := found.classes[name].precision:
            assert row[name] / sum(row.values()) == pytest.approx(precision.estimate, abs=0.03)


def test_more_is_accepted_at_each_higher_rate_and_any_rate_gets_the_step_below_it():
    curve = audited(200, model="confidently wrong", texts=1000).study.make_review().acceptable
    steps = curve.steps()
    assert len(steps) > 1
    for step, higher in pairwise(steps):
        assert step.tasks == curve.at(higher.max_error - 0.001).tasks < higher.tasks
        assert len(curve.rule(step.max_error).items) == step.tasks
    assert not curve.at(steps[0].max_error - 0.001).tasks


@pytest.mark.parametrize("job", ["label", "count"])
def test_the_forecast_of_labels_is_about_right(job):
    ratios = []
    for seed in range(3):
        team = audited(20, seed=seed, texts=600)
        team.pursue(Goal(job))
        team.study, given = team.study.with_goal(Goal(job), 0.85), 0
        forecast = (advice := team.study.reviewed().results().advice).more_labels
        while advice.action != "stop":
            team.label(15, 15)
            advice, given = team.study.reviewed().results().advice, given + 15
        ratios.append(forecast / given)
    assert 0.4 < np.median(ratios) < 2.5
