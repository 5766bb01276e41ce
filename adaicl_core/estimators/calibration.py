"""Turn opinions into probabilities that mean what they say.

It is a logistic regression of the labels on what was thought of each labelled item without its own
label. So an opinion keeps its weight only while the labels bear it out. Choosing which items to
label does not bias it, since the choice never looks at an item's answer.
"""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_expit, log_softmax, softmax

from adaicl_core.types import Floats

_BIAS_SPREAD = 0.5  # of a class's own log-odds
_STEPS = 25


class Weight(NamedTuple):
    """The normal prior on an opinion's weight."""

    mean: float
    spread: float


class Calibration:
    """Opinions are (opinions, items, classes), and `given` marks each item's classes with 1."""

    def __init__(
        self,
        left_out: Floats,
        given: Floats,
        weights: list[Weight],
        allows_several: bool,
        has_bias: bool = True,
    ) -> None:
        self._allows_several, count, classes = allows_several, len(weights), given.shape[1]
        means, spreads = np.array([*weights, *[Weight(0, _BIAS_SPREAD * has_bias)] * classes]).T

        def loss(standard: Floats) -> tuple[float, Floats]:
            self._weights, self._bias = np.split(means + spreads * standard, [count])
            logits = self._logits(left_out)
            log_probs = log_expit(logits) if allows_several else log_softmax(logits, axis=1)
            fit = log_probs - (1 - given) * logits if allows_several else given * log_probs
            errors = np.exp(log_probs) - given
            slope = np.append(np.tensordot(left_out, errors), errors.sum(axis=0))
            return standard @ standard / 2 - fit.sum(), standard + spreads * slope

        # No opinion may count against itself.
        bounds = [(-mean / spread, None) for mean, spread in weights] + [(None, None)] * classes
        options = {"method": "L-BFGS-B", "bounds": bounds, "options": {"maxiter": _STEPS}}
        found = minimize(loss, np.zeros(len(means)), jac=True, **options)
        self._weights, self._bias = np.split(means + spreads * found.x, [count])
        self.log_posterior = -float(found.fun)

    def probabilities(self, opinions: Floats) -> Floats:
        """(items, classes). With several labels, each is a chance of its own."""
        logits = self._logits(opinions)
        return np.asarray(expit(logits) if self._allows_several else softmax(logits, axis=1))

    def _logits(self, opinions: Floats) -> Floats:
        return np.asarray(np.tensordot(self._weights, opinions, axes=1) + self._bias)
