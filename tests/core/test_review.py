from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from adaicl_core.learning.learner import Learner
from adaicl_core.learning.pool import Pool
from adaicl_core.questions import Number
from adaicl_core.questions.metrics import micro_f1
from adaicl_core.records.records import Records, Serving, Way
from adaicl_core.records.replies import Replies
from adaicl_core.records.tasks import Tasks
from adaicl_core.review.advice import advise
from adaicl_core.review.agreement import agreement
from adaicl_core.review.audits import is_audit_due
from adaicl_core.review.estimate import Audit, Estimate, Rest, estimate_score
from adaicl_core.review.per_class import ClassFigures, PerClass
from adaicl_core.review.reasons import reasons
from adaicl_core.review.totals import Interval
from adaicl_core.selection import DEFAULT_STRATEGY, STRATEGIES
from adaicl_core.sources.bulk import BulkReader
from adaicl_core.sources.cache import MemoryCache
from adaicl_core.study import Study
from adaicl_core.types import Prediction
from tests.core.test_guarantees import audited
from tests.fakes import TASK, FakeEmbedder, FakeModel, reader_of, texts, topic_of

ITEMS = [(text,) for text in texts(120)]


def taught(count, shift=lambda number: 0, audited=(), unread=0):
    """The first tasks are answered, and those numbered in `audited` had been drawn as audits."""
    reader = reader_of(TASK, FakeEmbedder(), FakeModel(), MemoryCache())
    pool = Pool(TASK, dict(zip(ITEMS, reader.read(ITEMS), strict=True)), reader.prompter.names)
    tasks = Tasks(dict(enumerate([*ITEMS, *((f"unread {n}",) for n in range(unread))], 1)))
    names = tuple(label.name for label in TASK.options)
    study = Study(Records(TASK, names, Replies(tasks)), BulkReader(reader))
    for number, (text,) in enumerate(ITEMS[:count]):
        if number in audited:
            study = study.with_servings([Serving(number + 1, Way.AUDIT)])
        study = study.answered(number + 1, (topic_of(text) + shift(number)) % 3)
    return study.with_learner(Learner(pool, STRATEGIES[DEFAULT_STRATEGY]))


def audits(confidence, right):
    return [
        Audit(Prediction(1, sure), int(is_right))
        for sure, is_right in zip(confidence, right, strict=True)
    ]


def rest(confidence):
    return Rest(np.array(confidence), np.ones(len(confidence)))


@pytest.mark.parametrize(("share", "count"), [(0, 0), (0.2, 20), (0.35, 35), (1, 100)])
def test_the_share_of_audits_holds_after_thirty_labels(share, count):
    drawn = []
    for labels in range(130):
        if is_audit_due(labels, max(drawn, default=None), share):
            drawn.append(labels)
    assert (len(drawn), min(drawn, default=30)) == (count, 30)


def test_labels_that_arrive_in_bulk_bring_one_audit():
    assert is_audit_due(500, 30, 0.2)
    assert not is_audit_due(501, 500, 0.2)


def test_labels_that_are_deleted_leave_no_gap_in_the_audits():
    assert is_audit_due(40, 500, 0.2)


def test_audits_from_a_harder_pool_do_not_drag_a_score_down():
    drawn = audits([0.5] * 40, [0, 1] * 20) + audits([0.98] * 40, [1] * 40)
    assert estimate_score(drawn, rest([0.98] * 500), TASK.score).accuracy > 0.95
    assert estimate_score(drawn, rest([0.5] * 500), TASK.score).accuracy < 0.6


def test_confidence_alone_cannot_narrow_the_interval():
    found = taught(60, audited=range(55, 60)).make_review()
    assert found.confidence > 0.9
    assert found.estimate.low < 0.7


def test_other_metrics_have_intervals_that_hold_them():
    def pairs(rng):
        truth = rng.random((520, 6)) < 0.3
        guessed = truth ^ (rng.random((520, 6)) < 0.15)
        return [[tuple(np.flatnonzero(row)) for row in side] for side in (guessed, truth)]

    def numbers(rng):
        truth = rng.normal(size=520)
        return list(truth + 0.7 * rng.normal(size=520)), list(truth)

    for make, score in [(pairs, micro_f1), (numbers, Number().score)]:
        rng, held, widths = np.random.default_rng(0), [], []
        for _ in range(60):
            guessed, truth = make(rng)
            drawn = [Audit(Prediction(guessed[n], rng.random()), truth[n]) for n in range(20)]
            found = estimate_score(drawn, rest(rng.random(500)), score)
            held.append(found.low <= score(guessed[20:], truth[20:]) <= found.high)
            widths.append(found.high - found.low)
        assert np.mean(held) >= 0.92
        assert np.mean(widths) < 0.5


def test_an_audit_is_judged_without_its_own_label():
    audited = range(50, 60)
    found = taught(60, lambda number: number >= 50, audited).make_review()
    assert (found.estimate.audited, found.labels) == (10, 60)
    assert found.estimate.high < 0.5
    assert taught(60, audited=audited).make_review().estimate.low > 0.6
    assert taught(60).make_review().estimate is None


def test_audits_are_scored_by_todays_model():
    """The stand-in model is wrong on every item until it has learnt the names."""
    assert taught(60, lambda _: 1, range(10)).make_review().estimate.accuracy > 0.9


def test_the_most_doubtful_labels_are_the_flipped_ones():
    doubts = taught(60, lambda number: number in (7, 33)).make_review().doubts
    assert {doubt.item for doubt in doubts[:2]} == {ITEMS[7], ITEMS[33]}
    assert all(doubt.rival == topic_of(doubt.item[0]) for doubt in doubts[:2])
    assert len(doubts) == 60


def test_the_change_is_that_of_the_last_twenty_labels():
    changed = [taught(count, lambda _: 1).make_review().changed for count in (19, 20, 60)]
    assert changed == [None, 1, 0]


def test_tasks_beyond_the_pool_are_part_of_the_rest():
    assert taught(120, audited=range(10)).make_review().estimate is None
    assert taught(120, audited=range(10), unread=500).make_review().estimate.audited == 10


def test_each_pick_has_a_reason():
    learner = taught(2).learner
    (best,) = learner.rank(1)
    assert "other texts" in reasons(learner, [best], DEFAULT_STRATEGY)[best]
    assert "strategy vote-k" in reasons(learner, [best], "vote-k")[best]
    assert reasons(learner, ITEMS[:1], DEFAULT_STRATEGY) == {}


def test_krippendorffs_alpha_on_the_example_in_his_2011_paper():
    units = ["111", "2232", "3333", "3333", "2222", "1234", "4444", "1121", "2222", "555", "11"]
    found = agreement([*units, "3"], str)
    assert (round(found.alpha, 3), found.tasks, found.confused[0]) == (0.743, 11, (["2", "3"], 2))


@cache
def reviewed():
    return audited(30).study.make_review()


def advice(estimate, changed=0.2, classes=None):
    """For a target of 90%, which the test is said to show once the interval is above it."""
    found = replace(reviewed(), changed=changed)
    vars(found).update(estimate=estimate, per_class=classes, meets=lambda t: estimate.low >= t)
    return advise(found, 0.9)


def two_classes(baseline, recall):
    recalls = {"no": Interval(1, 0.9, 1), "yes": recall}
    classes = {name: ClassFigures(None, one, 0.5, 1) for name, one in recalls.items()}
    return PerClass(classes, 0.5, "no", baseline, None)


@pytest.mark.parametrize(
    ("estimate", "changed", "action", "words"),
    [
        (None, 0, "go on", "time for audits"),
        (Estimate(1, 0.95, 1, 9), 0, "go on", "time for audits"),
        (Estimate(0.95, 0.91, 0.99, 30), 0.2, "stop", "meet your target of 90%"),
        (Estimate(0.95, 0.89, 0.99, 30), 0.01, "go on", "not yet sure"),
        (Estimate(0.89, 0.885, 0.895, 900), 0.2, "go on", "below your target"),
        (Estimate(0.7, 0.5, 0.85, 30), 0.01, "not helping", "larger model"),
        (Estimate(0.7, 0.5, 0.85, 30), None, "go on", "which is all"),
    ],
)
def test_advice(estimate, changed, action, words):
    found = advice(estimate, changed)
    assert found.action == action
    assert words in found.reason


def test_no_stop_is_advised_that_the_commonest_label_would_earn():
    action, reason, *_ = advice(Estimate(0.99, 0.9, 1, 30), classes=two_classes(0.95, None))
    assert action == "go on"
    assert "always answering “no”" in reason


@pytest.mark.parametrize("recall", [None, Interval(0.2, 0, 0.6), Interval(0.8, 0.4, 1)])
def test_a_stop_names_a_class_that_may_be_mostly_missed(recall):
    action, reason, *_ = advice(Estimate(0.96, 0.9, 1, 30), classes=two_classes(0.8, recall))
    assert (action, "“yes”" in reason, "“no”" in reason) == ("stop", True, False)
