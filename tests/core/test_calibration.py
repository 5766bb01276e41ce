import numpy as np
import pytest

from adaicl_core.estimators.calibration import Calibration, Weight
from adaicl_core.simulation.outcome import Scored

UNSURE = Weight(1.0, 0.5)


def draw(labels, items=4000):
    """True probabilities, and answers that follow them."""
    rng = np.random.default_rng(0)
    truth = rng.dirichlet(np.full(labels, 1 / labels), size=items).clip(1e-6)
    return truth, rng.multinomial(1, truth / truth.sum(axis=1, keepdims=True))


def error(probabilities, given):
    right = probabilities.argmax(axis=1) == given.argmax(axis=1)
    return Scored(probabilities.max(axis=1), right).calibration_error()


@pytest.mark.parametrize("labels", [2, 5])
@pytest.mark.parametrize("power", [0.5, 2.5])
def test_the_hardest_labels_alone_calibrate_timid_and_bold_opinions(labels, power):
    truth, given = draw(labels)
    opinions, hard = power * np.log(truth)[None], truth.max(axis=1) < 0.9
    before = Calibration(opinions[:, :0], given[:0], [UNSURE], False)
    after = Calibration(opinions[:, hard], given[hard], [UNSURE], False)
    assert error(before.probabilities(opinions), given) > 0.06
    assert error(after.probabilities(opinions), given) < 0.03


@pytest.mark.parametrize("allows_several", [False, True])
def test_an_opinion_that_the_labels_do_not_bear_out_loses_its_weight(allows_several):
    truth, given = draw(3, items=500)
    opinions = np.log([truth, truth[::-1]])
    calibration = Calibration(opinions, given, [UNSURE, UNSURE], allows_several)
    with_it, without = (calibration.probabilities(opinions * [[[1]], [[on]]]) for on in (1, 0))
    assert abs(with_it - without).mean() < 0.02


def test_several_labels_each_get_a_chance_of_their_own():
    rng = np.random.default_rng(0)
    log_odds = 2 * rng.normal(size=(2000, 3)) + 1
    truth = 1 / (1 + np.exp(-log_odds))
    calibration = Calibration(log_odds[None] / 2, rng.random(truth.shape) < truth, [UNSURE], True)
    np.testing.assert_allclose(calibration.probabilities(log_odds[None] / 2), truth, atol=0.06)
