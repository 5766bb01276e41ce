import numpy as np

from adaicl_core.estimators import blend
from adaicl_core.estimators.blend import Blend, Expected
from adaicl_core.estimators.features import Features
from adaicl_core.estimators.self_training import Sample, SelfTraining
from adaicl_core.estimators.views import unit_rows


def clusters(items, wrong_share=0.2):
    """Three clusters, with a prior that names the wrong one for some of their items."""
    rng = np.random.default_rng(0)
    truth = rng.integers(3, size=items)
    points = unit_rows(np.eye(40)[truth] + 0.15 * rng.normal(size=(items, 40)))
    believed = (truth + (rng.random(items) < wrong_share)) % 3
    priors = 0.4 * (np.eye(3)[believed] - 1 / 3)[None]
    return Features((points,), priors, np.zeros(items, bool)), truth


def trained(features, rows, labels):
    fitted = Blend(features.only(rows), np.eye(3)[labels] - 1 / 3, Expected(np.ones(1), 0.15))
    return SelfTraining(Sample(features, np.arange(len(features))), fitted)


def test_neighbours_outvote_scattered_errors_inside_the_sample_and_beyond():
    features, truth = clusters(2000)
    opinions = trained(features, np.arange(0), truth[:0]).opinions(features)
    assert np.mean(features.priors[0].argmax(axis=1) == truth) < 0.83
    assert np.mean(opinions.argmax(axis=1) == truth) > 0.95


def test_a_label_is_judged_as_if_it_had_not_been_given(monkeypatch):
    monkeypatch.setattr(blend, "_ROUNDS", 0)  # the weights are not fitted again for each label
    features, truth = clusters(60)
    rows, labels = np.arange(6), (truth[:6] + 1) % 3
    training, first = trained(features, rows, labels), features.only(rows[:1])
    without = trained(features, rows[1:], labels[1:]).opinions(first)[0]
    left_out = training.left_out(features.only(rows))[0]
    assert abs(left_out - without).max() < abs(training.opinions(first)[0] - without).max() / 3


def test_a_large_pool_is_sampled():
    assert Sample(clusters(3000)[0], np.arange(3000)).precision.shape == (500, 500)
