"""The learner on tasks that the models do not know: rare classes, odd cues and lopsided starts."""

from dataclasses import replace

import numpy as np
import pytest

from adaicl_core.estimators.views import unit_rows
from adaicl_core.learning.learner import Learner
from adaicl_core.learning.pool import Pool
from adaicl_core.questions import Label, MultiChoice, Number, SingleChoice
from adaicl_core.selection import DEFAULT_STRATEGY, STRATEGIES
from adaicl_core.types import Scores
from tests.fakes import reading_of

LABELS = tuple(map(Label, "abcdef"))


def made_up(truth, classes, embedded=0.0, said=0.0, encoded=0.0, worded=False):
    """Readings that are noise, but for the parts that are told the class, each so loudly."""
    rng, count = np.random.default_rng(0), len(truth)

    def part(width, loudness):
        noise = rng.normal(size=(count, width))
        return (noise + loudness * np.eye(width)[truth]).astype(np.float32)

    parts = unit_rows(part(24, embedded)), part(classes, said), part(24, 0), part(24, encoded)
    items = [(f"w{truth[row] if worded else ''} note {row}",) for row in range(count)]
    return {
        item: reading_of(embedding, Scores(log_probs, hidden, encoded=states), item=item)
        for item, embedding, log_probs, hidden, states in zip(items, *parts, strict=True)
    }


def taught(task, readings, answers, rows):
    names = unit_rows(np.random.default_rng(1).normal(size=(len(task.options), 24))) / 10
    learner = Learner(Pool(task, readings, names.astype(np.float32)), STRATEGIES[DEFAULT_STRATEGY])
    for item, answer in ((learner.pool.items[row], answers[row]) for row in rows):
        learner.teach(item, readings[item], answer)
    return learner


def suggested(learner):
    return [guess.label for guess in learner.guess(learner.pool.readings)]


@pytest.mark.parametrize(
    "task", [SingleChoice(LABELS[:2]), Number(0, 1, 1)], ids=["class", "number"]
)
@pytest.mark.parametrize("view", [{"encoded": 5}, {"worded": True}], ids=["encoder", "words"])
def test_a_cue_that_only_one_view_holds_is_learnt(task, view):
    truth = (np.arange(200) % 2).tolist()
    learner = taught(task, made_up(truth, 2, **view), truth, range(60))
    assert np.mean(np.equal(suggested(learner), truth)[60:]) > 0.9


def test_a_rare_class_is_suggested_unless_accuracy_alone_is_asked_for():
    truth, task = (np.arange(1500) % 20 == 0).astype(int).tolist(), SingleChoice(LABELS[:2])
    readings, found = made_up(truth, 2, embedded=1.5), {}
    for aim in ("macro-f1", "accuracy"):
        answers = suggested(taught(replace(task, aim=aim), readings, truth, range(300)))
        found[aim] = task.class_scores(answers[300:], truth[300:])["b"].recall
    assert found["macro-f1"] > max(0.3, found["accuracy"] + 0.15)


@pytest.mark.parametrize(
    "task", [SingleChoice(LABELS), MultiChoice(LABELS[:5])], ids=["one", "several"]
)
def test_a_first_run_of_like_answers_does_not_spread(task):
    truth = (np.arange(300) % 5).tolist()
    answers = list(map(task.answer_of, truth))
    learner = taught(task, made_up(truth, 6, embedded=1, said=1), answers, range(0, 30, 5))
    assert 0.1 < suggested(learner).count(answers[0]) / 300 < 0.3


def test_a_class_with_no_example_is_looked_for(monkeypatch):
    truth = [5 if row % 100 == 99 else row % 5 for row in range(600)]
    readings = made_up(truth, 6, embedded=1, said=2.5)

    def examples_found():
        learner = taught(SingleChoice(LABELS), readings, truth, range(40))
        for _ in range(24):
            (item,) = learner.rank(1)
            learner.teach(item, readings[item], truth[learner.pool.items.index(item)])
        return list(learner.labels.values()).count(5)

    with_search = examples_found()
    monkeypatch.setattr("adaicl_core.estimators.scarcity._ENOUGH", 0)
    assert with_search > examples_found()


def test_labels_stop_going_to_a_region_that_is_only_ambiguous():
    """Region 0 is a coin toss. Ten others are each of one class, and take a label to learn."""
    rng, regions = np.random.default_rng(0), np.r_[np.zeros(200, int), np.arange(200) % 10 + 1]
    truth = np.where(regions == 0, rng.integers(2, size=400), regions % 2).tolist()
    readings = made_up(regions, 24, embedded=20)
    readings = {item: reading_of(one.embedding, item=item) for item, one in readings.items()}
    learner = taught(SingleChoice(LABELS[:2]), readings, truth, range(40))
    for _ in range(10):
        (item,) = learner.rank(1)
        learner.teach(item, readings[item], truth[learner.pool.items.index(item)])
    assert np.count_nonzero(regions[learner.pool.rows(learner.labels)]) >= 7
