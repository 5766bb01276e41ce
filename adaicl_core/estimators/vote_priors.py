"""Turn another model's answers into priors for the blend, and say how far to trust them at first.

A chatbot's errors are systematic, and its answers on the whole pool show much of that with no
label: which answers it overuses, which classes it confuses, and what it says of similar texts.
"""

from collections.abc import Sequence
from itertools import compress

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from adaicl_core.estimators.blend import OFFSET
from adaicl_core.estimators.features import Features, KernelSum
from adaicl_core.estimators.protocols import Votes
from adaicl_core.types import Floats, Item

MOST_ANSWERS = 1000  # that the statistics are taken from; smoothing costs their cube
_WEIGHTS = np.array([0.2, 0.2, 0.3])  # of the priors, for a source that is fully trusted
PRIORS = len(_WEIGHTS)
_NOISE = 1.0
_ROUNDS = 3  # of expectation and maximisation
# Trust follows the answers' correlation with the truth. That is estimated as a mean of a first
# guess, their correlation with our beliefs on the pool, and their correlation with the labels.
_FIRST_GUESS = 0.5
_GUESS_WORTH, _POOL_WORTH, _TEXTS_A_LABEL = 2, 20, 10  # in labels
_CORRELATIONS = 0.03, 0.2  # that earn no trust, and full trust


class VotePriors:
    """One source's answer, the classes behind such answers, and its answers to similar texts.

    The last stands in for the first where the source has not answered.
    """

    def __init__(
        self, votes: Votes, items: Sequence[Item], features: Features, beliefs: Floats
    ) -> None:
        """`items` are the pool's answered ones, and `beliefs` what we think of them unlabelled."""
        self._votes, self._classes = votes, beliefs.shape[1]
        said = self._table(items)
        self._usual = (said.sum(axis=0) + 1) / (len(said) + self._classes)
        centred = said - self._usual
        self._on_pool, self._answered = _correlation(centred, beliefs), len(said)
        self._behind = _classes_behind(said, beliefs, self._usual)
        kernel = features.products(features).mean(axis=0) + OFFSET
        precision = np.linalg.inv(kernel + _NOISE * np.eye(len(items)))
        coefficients, views = precision @ centred, len(features.views)
        self._smoothed = KernelSum(features, np.full(views, 1 / views), OFFSET, coefficients)
        left_out = centred - coefficients / precision.diagonal()[:, None]
        self._left_out = dict(zip(items, left_out, strict=True))

    def __call__(
        self, items: Sequence[Item], features: Features, heard: NDArray[np.bool_]
    ) -> Floats:
        """(priors, items, classes), centred like the blend's targets."""
        similar = self._smoothed(features)
        for row, item in enumerate(items):
            similar[row] = self._left_out.get(item, similar[row])
        own = similar.copy()
        own[heard] = self._table(list(compress(items, heard))) - self._usual
        # An answer that the model seldom gives says more.
        answer = own / np.sqrt(self._usual / self._usual.mean())
        priors = np.stack([answer, own @ self._behind, similar])
        return np.asarray(priors - priors.mean(axis=2, keepdims=True), dtype=np.float32)

    def expected(self, items: Sequence[Item], given: Floats) -> tuple[float, Floats]:
        """The trust, from 0 to 1, and the priors' first weights. `given` marks items' classes."""
        rows = [at for at, item in enumerate(items) if item in self._votes.said]
        centred = self._table([items[row] for row in rows]) - self._usual
        values = _FIRST_GUESS, self._on_pool, _correlation(centred, given[rows])
        # At first the pool counts for little, since it may be our own models that know nothing.
        of_pool = min(self._answered / _TEXTS_A_LABEL, _GUESS_WORTH + len(items), _POOL_WORTH)
        correlation = np.average(values, weights=(_GUESS_WORTH, of_pool, len(rows)))
        trust = float(np.interp(correlation, _CORRELATIONS, [0, 1]))
        # The classes behind an answer need no trust, since a useless source leaves them even.
        return trust, _WEIGHTS * [trust, of_pool / _POOL_WORTH, trust]

    def _table(self, items: Sequence[Item]) -> Floats:
        """Where several labels can apply, our last class is "none of these"."""
        if not items:
            return np.zeros((0, self._classes))
        said = np.array([self._votes.said[item] for item in items])
        return np.column_stack([said, 1 - said.max(axis=1)])[:, : self._classes]


def _correlation(centred: Floats, other: Floats) -> float:
    other = other - other.sum(axis=0) / max(len(other), 1)
    return float(np.vdot(centred, other) / (np.linalg.norm(centred) * np.linalg.norm(other) + 1e-9))


def _classes_behind(said: Floats, beliefs: Floats, usual: Floats) -> Floats:
    """(answers, classes): Dawid and Skene's confusion matrix (1979), with our beliefs as priors.

    Answers that have nothing to do with the texts leave it even.
    """
    logits, evidence = np.log(beliefs + 1e-9), np.zeros((len(usual), len(usual)))
    for _ in range(_ROUNDS):
        counts = said.T @ softmax(logits + said @ evidence, axis=1) + len(usual) * usual[:, None]
        evidence = np.log(counts / counts.sum(axis=0) / usual[:, None])
    return np.asarray(softmax(evidence, axis=1))
