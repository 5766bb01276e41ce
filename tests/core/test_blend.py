import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.special import softmax

from adaicl_core.estimators import blend as module
from adaicl_core.estimators.blend import MOST_EXACT, OFFSET, Blend, Expected
from adaicl_core.estimators.features import Features
from adaicl_core.estimators.views import unit_rows

EXPECTED = Expected(np.full(2, 0.1), 0.15)


def random_features(rng, items):
    dense, sparse = (unit_rows(rng.normal(size=(items, 30))) for _ in range(2))
    priors = softmax(2 * rng.normal(size=(2, items, 3)), axis=2) - 1 / 3
    return Features((dense, csr_array(sparse)), priors, np.zeros(items, bool))


def centred(labels):
    return np.eye(3)[labels] - 1 / 3


def accuracy(known, labels, asked, truth):
    return np.mean(Blend(known, centred(labels), EXPECTED).beliefs(asked).argmax(axis=1) == truth)


@pytest.fixture
def fixed_weights(monkeypatch):
    monkeypatch.setattr(module, "_ROUNDS", 0)


@pytest.mark.parametrize(("labels", "tolerance"), [(9, 1e-5), (2 * MOST_EXACT, 0.02)])
def test_it_equals_the_textbook_process(fixed_weights, labels, tolerance):
    rng = np.random.default_rng(0)
    known, asked = random_features(rng, labels), random_features(rng, 4)
    targets = centred(rng.integers(3, size=labels))
    covariance = known.products(known).mean(axis=0) + OFFSET + 0.5 * np.eye(labels)
    solved = np.linalg.solve(covariance, targets - 0.1 * known.priors.sum(axis=0))
    shared = asked.products(known).mean(axis=0) + OFFSET
    expected = 0.1 * asked.priors.sum(axis=0) + shared @ solved
    blend = Blend(known, targets, EXPECTED)
    np.testing.assert_allclose(blend.beliefs(asked), expected, atol=tolerance)

    others = Blend(known.only(np.arange(1, labels)), targets[1:], EXPECTED)
    surprise = targets[0] - others.beliefs(known.only([0]))[0]
    np.testing.assert_allclose(blend.surprises[0], surprise, atol=3 * tolerance)


@pytest.mark.parametrize("right", [0, 1])
def test_the_prior_that_fits_the_labels_wins(right):
    rng = np.random.default_rng(1)
    known, asked = random_features(rng, 60), random_features(rng, 200)
    labels, truth = (one.priors[right].argmax(axis=1) for one in (known, asked))
    assert accuracy(known, labels, asked, truth) > 0.85


def test_the_view_that_fits_the_labels_gains_weight(monkeypatch):
    rng = np.random.default_rng(1)
    known, asked = random_features(rng, 100), random_features(rng, 2000)
    labels, truth = (one.views[0][:, :3].argmax(axis=1) for one in (known, asked))
    weighed = accuracy(known, labels, asked, truth)
    monkeypatch.setattr(module, "_ROUNDS", 0)
    assert weighed > accuracy(known, labels, asked, truth) + 0.02


def test_accuracy_goes_on_rising_to_thousands_of_labels():
    rng = np.random.default_rng(2)
    known, asked = random_features(rng, 3000), random_features(rng, 1000)
    clean, truth = (one.views[0][:, :3].argmax(axis=1) for one in (known, asked))
    labels = np.where(rng.random(3000) < 0.4, rng.integers(3, size=3000), clean)
    found = [
        accuracy(known.only(np.arange(n)), labels[:n], asked, truth) for n in (400, 1000, 3000)
    ]
    assert np.diff(found).min() > 0.03
