import numpy as np
import pytest
from scipy.special import softmax

from adaicl_core.calibration import calibrated
from adaicl_core.features import Features, unit_rows
from adaicl_core.self_training import Sample, SelfTraining


def clusters(items, wrong_share=0.0):
    """Three clusters, with a prior that names the wrong one for some of their items."""
    rng = np.random.default_rng(0)
    truth = rng.integers(3, size=items)
    points = unit_rows(np.eye(40)[truth] + 0.15 * rng.normal(size=(items, 40)))
    believed = (truth + (rng.random(items) < wrong_share)) % 3
    return Features((points,), (0.2 + 0.4 * np.eye(3)[believed])[None]), truth


def trained(features):
    sample = Sample(features)
    return SelfTraining(sample, sample.features.priors[0])


def test_neighbours_outvote_scattered_errors_inside_the_sample_and_beyond():
    features, truth = clusters(2000, wrong_share=0.2)
    beliefs = features.priors[0]
    corrected = beliefs + trained(features).correction(features, beliefs)
    assert np.mean(beliefs.argmax(axis=1) == truth) < 0.83
    assert np.mean(corrected.argmax(axis=1) == truth) > 0.9
    np.testing.assert_allclose(corrected.sum(axis=1), 1)


@pytest.mark.parametrize("wrong_share", [0, 0.1, 0.25])
def test_disagreement_finds_the_share_of_scattered_errors(wrong_share):
    features, _ = clusters(500, wrong_share)
    assert trained(features).disagreement == pytest.approx(wrong_share, abs=0.06)


def test_a_large_pool_is_sampled():
    assert Sample(clusters(3000)[0]).precision.shape == (500, 500)


@pytest.mark.parametrize("labels", [2, 3, 77])
@pytest.mark.parametrize("disagreement", [0, 0.1, 1])
def test_calibration_gives_probabilities_and_never_changes_the_answer(labels, disagreement):
    beliefs = np.random.default_rng(1).normal(1 / labels, 0.6, size=(200, labels))
    probabilities = calibrated(beliefs, disagreement, labels_seen=30)
    assert (probabilities >= 0).all()
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    np.testing.assert_array_equal(probabilities.argmax(axis=1), beliefs.argmax(axis=1))


def test_confidence_grows_with_labels_and_with_the_pools_agreement():
    beliefs = softmax(np.array([[1.0, 0.0, 0.0]]), axis=1)
    states = [(0.3, 0), (0.3, 30), (0.03, 30)]
    fewest, more, cleanest = (calibrated(beliefs, *state).max() for state in states)
    assert fewest < more < cleanest
