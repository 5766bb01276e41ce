"""A cheap copy of a learner, for `--fast`. It answers what it is sure of, and leaves the rest.

It has two steps. The first sees a text's words and tokens, and runs no model. The second sees the
embedding of the texts that the first is unsure of.
"""

from collections.abc import Callable, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from adaicl_core.estimators.classes import Classifier, ClassifierFit
from adaicl_core.estimators.distilling import Distilled, Imitation
from adaicl_core.learning.learner import Learner
from adaicl_core.sources.bulk import BulkReader
from adaicl_core.types import Floats, Item, Prediction, Reading, Use

_LEAST_POOL = 30
# The least of these shares is left to the teacher that gives this macro-F1 against its answers.
_SHARES, _LEAST_AGREEMENT = np.linspace(0.04, 1, 97), 0.93
_EMBEDDED_TIMES = 7  # that share, since the embedder is about ten times as fast as the teacher


class Handover(NamedTuple):
    """Where the two steps give up, and what that makes of the pool's texts."""

    most_regrets: tuple[float, float]
    left: float  # the share that the teacher answers
    agreement: float  # the share that get the teacher's answer
    macro_f1: float  # against the teacher's answers


def why_no_student(learner: Learner) -> str | None:
    pool = learner.pool
    if type(pool.estimator) is not Classifier:
        return "only Choices and a Taxonomy with fixed labels have a faster way"
    if not any(reading.first(Use.OPINION).size for reading in pool.readings.values()):
        return "it uses no language model as it is"
    if len(pool) < _LEAST_POOL:
        return f"the faster way needs {_LEAST_POOL} texts to learn from"
    return None


class Student:
    """Taught by the learner's probabilities on its pool. It needs the embedder, and no more."""

    def __init__(
        self,
        learner: Learner,
        bulk: BulkReader,
        teacher: Callable[[dict[Item, Reading]], list[Prediction]],
    ) -> None:
        pool, fit = learner.pool, learner.fit
        assert isinstance(pool.estimator, Classifier)
        assert isinstance(fit, ClassifierFit)
        items = [pool.items[row] for row in pool.estimator.usual]
        readings = {item: pool.readings[item] for item in items}
        taught = np.array([one.probabilities for one in teacher(readings)])
        rule = taught, fit.decision, pool.estimator.classes.allows_several
        self._first = Distilled(bulk.reader.skim(items), *rule)
        self._second = Distilled(list(readings.values()), *rule)
        self._fit, self._bulk = fit, bulk
        steps, answers = (self._first.left_out, self._second.left_out), fit.decision.chosen(taught)
        tried = (_handover(*steps, answers, share) for share in _SHARES)
        self.handover = next(one for one in tried if one.macro_f1 >= _LEAST_AGREEMENT)

    def predictions(self, items: Sequence[Item]) -> dict[Item, Prediction]:
        """Of those items that it is sure about."""
        first, second = self.handover.most_regrets
        found = self._sure(items, self._first(self._bulk.reader.skim(items)), first)
        unsure = (item for item in items if item not in found)
        if embedded := self._bulk.read(unsure, self._bulk.reader.quick):
            found |= self._sure(list(embedded), self._second(list(embedded.values())), second)
        return found

    def _sure(
        self, items: Sequence[Item], estimate: Imitation, most: float
    ) -> dict[Item, Prediction]:
        is_sure = estimate.regret <= most
        guesses = self._fit.decide(estimate.probabilities[is_sure])
        found = zip(compress(items, is_sure), guesses, strict=True)
        return {item: Prediction(*one, one.probabilities, True) for item, one in found}


def _handover(
    first: Imitation, second: Imitation, taught: NDArray[np.bool_], share: float
) -> Handover:
    """With `share` of the items left to the teacher."""
    first_most = _above(first.regret, _EMBEDDED_TIMES * share)
    is_embedded = first.regret > first_most
    second_most = _above(np.where(is_embedded, second.regret, 0), share)
    is_left = is_embedded & (second.regret > second_most)
    chosen = np.where(is_embedded[:, None], second.chosen, first.chosen)
    chosen[is_left] = taught[is_left]
    hits, sizes = (chosen & taught).sum(axis=0), chosen.sum(axis=0) + taught.sum(axis=0)
    agreement, f1 = (chosen == taught).all(axis=1).mean(), (2 * hits[sizes > 0] / sizes[sizes > 0])
    return Handover((first_most, second_most), is_left.mean(), agreement, f1.mean())


def _above(regrets: Floats, share: float) -> float:
    """The regret that this share of the items is above."""
    return float(np.quantile(regrets, 1 - share)) if share < 1 else -np.inf
