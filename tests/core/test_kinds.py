"""The contract that every kind of task keeps, in the learner and the simulator."""

import numpy as np
import pytest

from adaicl_backend.labeling import parse_config
from adaicl_core.learning.learner import Learner
from adaicl_core.learning.pool import Pool
from adaicl_core.questions import Spans
from adaicl_core.questions.choice import Choice
from adaicl_core.selection import DEFAULT_STRATEGY, STRATEGIES
from adaicl_core.simulation import SIMULATED_STRATEGIES, Plan, PlanError, Rows, simulate
from adaicl_core.sources.bulk import BulkReader
from adaicl_core.sources.cache import MemoryCache
from tests.fakes import FakeEmbedder, FakeEncoder, FakeModel, reader_of, texts
from tests.kinds import KINDS

TEXTS = texts(90)


@pytest.fixture(params=KINDS)
def kind(request):
    return KINDS[request.param]


def items(kind):
    return list(map(kind.item, TEXTS))


def bulk_for(kind, cache=None):
    task, cache = (
        parse_config(kind.config).driver.question,
        MemoryCache() if cache is None else cache,
    )
    return BulkReader(reader_of(task, FakeEmbedder(), FakeModel(), cache, FakeEncoder()))


def run(kind, plan, bulk=None):
    rows = Rows(dict(enumerate(items(kind))), dict(enumerate(map(kind.truth, TEXTS))))
    pool, test = rows.only(range(60)), rows.only(range(60, 90))
    return simulate(plan, [pool], test, bulk or bulk_for(kind)).report()


def learner_for(bulk, readings):
    pool = Pool(bulk.reader.question, readings, bulk.reader.prompter.names)
    return Learner(pool, STRATEGIES[DEFAULT_STRATEGY])


def test_labels_overrule_the_models(kind):
    report = run(kind, Plan(20, examples=3))
    assert report["curve"][0]["mean"] < 60
    assert report["score"] > 85


def test_every_strategy_picks_distinct_rows(kind):
    bulk = bulk_for(kind)
    for strategy in SIMULATED_STRATEGIES:
        assert len(set(run(kind, Plan(4, strategy, whole_curve=False), bulk)["picked"][0])) == 4


def test_the_papers_predictor_runs_or_is_refused(kind):
    plan = Plan(3, "adaicl-plus", predictor="icl", examples=2)
    if bulk_for(kind).reader.question.takes_prompts:
        assert len(run(kind, plan)["picked"][0]) == 3
    else:
        with pytest.raises(PlanError, match="cannot be icl"):
            run(kind, plan)


def test_cached_readings_give_the_same_and_need_no_model(kind):
    cache, plan = MemoryCache(), Plan(5, examples=2)
    first, again = run(kind, plan, bulk_for(kind, cache)), bulk_for(kind, cache)
    assert run(kind, plan, again) == first
    assert not any(model.seen for model in again.reader.models.in_use.values())


@pytest.mark.parametrize("embed_only", [False, True])
@pytest.mark.parametrize(("size", "labels"), [(1, 0), (1, 1), (30, 0), (30, 1), (30, 9)])
def test_a_guess_is_a_valid_answer_with_a_confidence(kind, size, labels, embed_only):
    bulk = bulk_for(kind)
    sources = bulk.reader.quick if embed_only else None
    readings = bulk.read(items(kind)[1 : size + 1], sources)
    learner = learner_for(bulk, readings)
    for item in list(readings)[:labels]:
        learner.teach(item, readings[item], kind.truth(item[0]))
    assert len(learner.rank(99)) == size - labels
    assert np.isfinite(learner.fit.pool_beliefs()).all()
    for answer, confidence in learner.guess(
        bulk.read([*items(kind)[-9:], kind.item("?")], sources)
    ):
        assert 0 <= confidence <= 1
        if answer is not None:
            bulk.reader.question.check(answer)


def test_a_forgotten_label_leaves_no_trace(kind):
    bulk = bulk_for(kind)
    readings = bulk.read(items(kind)[:30])
    corrected, direct = learner_for(bulk, readings), learner_for(bulk, readings)
    corrected.teach(items(kind)[9], readings[items(kind)[9]], kind.truth(TEXTS[10]))
    for item in items(kind)[:5]:
        for learner in (corrected, direct):
            learner.teach(item, readings[item], kind.truth(item[0]))
    corrected.rank(1)
    corrected.forget(items(kind)[9])
    assert (corrected.rank(9), corrected.guess(readings)) == (
        direct.rank(9),
        direct.guess(readings),
    )


def test_the_metric_tells_right_from_wrong_and_from_nothing(kind):
    task, truth = bulk_for(kind).reader.question, list(map(kind.truth, TEXTS))
    assert task.score(truth, truth) == pytest.approx(1)
    assert task.score(truth[1:], truth[:-1]) <= 0.5
    assert task.score([None] * len(truth), truth) == 0


def test_a_kind_with_classes_scores_each(kind):
    task, truth = bulk_for(kind).reader.question, list(map(kind.truth, TEXTS))
    half = task.class_scores([*truth[:45], *[None] * 45], truth)
    assert bool(half) == isinstance(task, Choice | Spans)
    assert all((score.precision, score.recall) == (1, 0.5) for score in half.values())


def test_what_is_no_answer_is_refused(kind):
    with pytest.raises(ValueError, match="is not"):
        bulk_for(kind).reader.question.check([-1])
