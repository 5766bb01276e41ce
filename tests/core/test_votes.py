"""How far another model's answers are trusted, and what they are asked about."""

from dataclasses import replace
from itertools import islice

import numpy as np
import pytest

from adaicl_core.simulation import Plan, Rows, simulate
from adaicl_core.simulation.opinions import asked
from adaicl_core.simulation.run import begin, labelling
from adaicl_core.sources.answers import AnswerSource
from benchmarks.untidy.world import made_up, reader_for

SIZE, NAMES = 400, tuple("abcd")


class Job:
    def __init__(self, model):
        world = made_up(model, SIZE, np.random.default_rng(0))
        self.truth, self.readings = world.truth, world.seen_as(range(4))
        self.rows = Rows(dict(enumerate(self.readings)), dict(enumerate(self.truth.tolist())))
        self.bulk = reader_for(NAMES)
        self.bulk.reader.prompter.names = world.names
        self.bulk.read_pool = lambda items: self.readings

    def source(self, right, name="bot"):
        """None is a shuffled column."""
        rng = np.random.default_rng(1)
        wrong = (self.truth + rng.integers(1, 4, SIZE)) % 4
        said = np.where(rng.random(SIZE) < (right or 0), self.truth, wrong)
        said = rng.permutation(self.truth) if right is None else said
        return AnswerSource(name, dict(zip(self.readings, np.eye(4)[said], strict=True)))

    def report(self, *sources, budget=30, **plan):
        plan = Plan(budget, whole_curve=False, opinions=sources, names=NAMES, **plan)
        return simulate(plan, [self.rows], None, self.bulk).report()

    def study(self, plan, labels):
        start = begin(plan, self.rows, self.readings, self.bulk)
        steps = labelling(start, self.rows, 0, lambda study: asked(plan, study))
        return next(islice(steps, labels - 1, None))


@pytest.fixture(scope="module")
def good():
    return Job("good")


@pytest.fixture(scope="module")
def useless():
    return Job("useless")


@pytest.mark.parametrize("right", [None, 0.0], ids=["shuffled", "always wrong"])
def test_a_bad_source_does_no_harm(good, right):
    plain, misled = (good.report(*own, strategy="random") for own in ((), (good.source(right),)))
    assert misled["score"] > plain["score"] - 1


def test_a_good_source_is_followed_though_our_own_models_know_nothing(useless):
    assert useless.report()["score"] < 55
    assert useless.report(useless.source(0.95), useless.source(None, "other"))["score"] > 90


def test_a_search_is_steered_by_a_source(useless):
    def read(*sources):
        return next(iter(useless.report(*sources, budget=0, find=2)["find"][0].values()))

    assert read(useless.source(0.99)) < 0.3 < 0.7 < read()


def test_a_source_narrows_the_shares_and_is_compared_on_the_audits(useless):
    def width(estimate):
        return sum(one["high"] - one["low"] for one in estimate["shares"].values())

    (plain,), (helped,) = (
        useless.report(*sources, budget=80, audit_share=1)["estimates"]
        for sources in ((), (useless.source(0.95),))
    )
    assert width(helped) < 0.75 * width(plain)
    bot, model = helped["comparison"]
    assert (bot["source"], model["source"]) == ("bot", "language model")
    for one in (bot, model):
        for figure in (one["accuracy"], one["ours"], one["lead"]):
            assert figure["low"] <= figure["truth"] <= figure["high"]
    assert bot["lead"]["low"] < 0 < bot["lead"]["high"] < model["lead"]["low"]
    assert bot["ours"]["estimate"] == pytest.approx(helped["accuracy"])


def test_a_text_with_no_answer_does_not_get_the_confidence_of_one_with(useless):
    whole = useless.source(1.0)
    half = replace(whole, said=dict(islice(whole.said.items(), SIZE // 2)))
    study = useless.study(Plan(0, opinions=(half,), audit_share=1), 90)
    rest = [item for item in useless.readings if item not in study.learner.labels]
    sure = {True: [], False: []}
    for item, guess in zip(rest, study.predictor.predict(rest), strict=True):
        sure[item in half.said].append(guess.confidence)
    assert np.mean(sure[False]) < 0.65 < 0.8 < np.mean(sure[True])


def test_a_budget_is_kept_and_trials_do_not_flatter_the_audits(useless):
    plan = Plan(0, opinions=(useless.source(1.0),), opinion_budget=120, audit_share=1, names=NAMES)
    study = useless.study(plan, 55).reviewed()
    source, audited = study.answer_sources["bot"], study.records.audited_items
    assert 100 < len(source.asked) <= 120
    assert source.trial <= study.learner.labels.keys()
    hidden = [study.review.audits[item] for item in audited & source.trial]
    assert len(hidden) >= 10
    assert np.mean([one.guess.label == one.answer for one in hidden]) < 0.8
    compared = study.results().comparison[0]
    assert compared.accuracy.estimate > compared.ours.estimate
    assert compared.macro_f1 is None
