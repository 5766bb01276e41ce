from collections import Counter

import numpy as np
import pytest

from adaicl_core.learning.learner import Learner
from adaicl_core.learning.pool import Pool
from adaicl_core.questions import Number
from adaicl_core.questions.metrics import micro_f1
from adaicl_core.review import Estimate, Review, advise, is_audit_due, review
from adaicl_core.review.estimate import Audit, Rest, estimate_accuracy, estimate_score
from adaicl_core.review.reasons import reasons
from adaicl_core.selection import DEFAULT_STRATEGY, STRATEGIES
from adaicl_core.sources.cache import MemoryCache
from adaicl_core.types import Prediction
from tests.fakes import TASK, FakeEmbedder, FakeModel, reader_of, texts, topic_of

ITEMS = [(text,) for text in texts(120)]


def taught(count, shift=lambda number: 0):
    reader = reader_of(TASK, FakeEmbedder(), FakeModel(), MemoryCache())
    pool = Pool(TASK, dict(zip(ITEMS, reader.read(ITEMS), strict=True)), reader.prompter.names)
    learner = Learner(pool, STRATEGIES[DEFAULT_STRATEGY])
    for number, item in enumerate(ITEMS[:count]):
        learner.teach(item, pool.readings[item], (topic_of(item[0]) + shift(number)) % 3)
    return learner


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


@pytest.mark.parametrize(
    "chance",
    [lambda sure: sure, lambda sure: sure**4, lambda sure: 0.7 + 0 * sure],
    ids=["calibrated", "too sure", "confidence says nothing"],
)
def test_the_interval_holds_the_truth_however_good_the_confidence_is(chance):
    rng, held = np.random.default_rng(0), []
    for _ in range(150):
        confidence = rng.beta(8, 1, 520)
        right = rng.random(520) < chance(confidence)
        found = estimate_accuracy(audits(confidence[:20], right[:20]), rest(confidence[20:]))
        held.append(found.low <= right[20:].mean() <= found.high)
    assert np.mean(held) >= 0.92


@pytest.mark.parametrize(
    "estimate",
    [estimate_accuracy, lambda *given: estimate_score(*given, TASK.score)],
    ids=["accuracy", "any metric"],
)
def test_audits_from_a_harder_pool_do_not_drag_the_estimate_down(estimate):
    hard, easy = audits([0.5] * 40, [0, 1] * 20), audits([0.98] * 40, [1] * 40)
    assert estimate(hard + easy, rest([0.98] * 500)).accuracy > 0.95
    assert estimate(hard + easy, rest([0.5] * 500)).accuracy < 0.6


def test_confidence_alone_cannot_narrow_the_interval():
    assert estimate_accuracy(audits([0.999] * 5, [1] * 5), rest([0.999] * 500)).low < 0.7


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
    audited = ITEMS[50:60]
    found = review(taught(60, shift=lambda number: number >= 50), audited)
    assert (found.estimate.audited, found.labels) == (10, 60)
    assert found.estimate.high < 0.5
    assert review(taught(60), audited).estimate.low > 0.6
    assert review(taught(60), []).estimate is None


def test_audits_are_scored_by_todays_model():
    """The stand-in model is wrong on every item until it has learnt the names."""
    assert review(taught(60, shift=lambda _: 1), ITEMS[:10]).estimate.accuracy > 0.9


def test_the_most_doubtful_labels_are_the_flipped_ones():
    found = review(taught(60, shift=lambda number: number in (7, 33)), [])
    assert {doubt.item for doubt in found.doubts} == {ITEMS[7], ITEMS[33]}
    assert all(doubt.guess.label == topic_of(doubt.item[0]) for doubt in found.doubts)


def test_the_change_is_that_of_the_last_twenty_labels():
    changed = [review(taught(count, shift=lambda _: 1), []).changed for count in (19, 20, 60)]
    assert changed == [None, 1, 0]


def test_tasks_beyond_the_pool_are_part_of_the_rest():
    learner = taught(120)
    assert review(learner, ITEMS[:10]).estimate is None
    assert review(learner, ITEMS[:10], Counter({("unread",): 5000})).estimate.audited == 10


@pytest.mark.parametrize(
    ("estimate", "changed", "action", "words"),
    [
        (None, 0, "go on", "at least 10 audits"),
        (Estimate(1, 0.95, 1, 9), 0, "go on", "at least 10 audits"),
        (Estimate(0.95, 0.885, 0.99, 30), 0.2, "stop", "meet your target of 90%"),
        (Estimate(0.95, 0.87, 0.99, 30), 0.01, "go on", "More audits"),
        (Estimate(0.89, 0.885, 0.895, 900), 0.2, "go on", "changed 20.0%"),
        (Estimate(0.7, 0.5, 0.85, 30), 0.01, "not helping", "larger model"),
        (Estimate(0.7, 0.5, 0.85, 30), None, "go on", "not yet sure"),
    ],
)
def test_advice(estimate, changed, action, words):
    advice = advise(Review(100, {}, [], estimate, 0.9, changed), 0.9)
    assert advice.action == action
    assert words in advice.reason


def test_each_pick_has_a_reason():
    learner = taught(2)
    (best,) = learner.rank(1)
    assert "near" in reasons(learner, [best], DEFAULT_STRATEGY)[best]
    assert "strategy vote-k" in reasons(learner, [best], "vote-k")[best]
    assert reasons(learner, ITEMS[:1], DEFAULT_STRATEGY) == {}
