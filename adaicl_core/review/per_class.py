"""How well each class is suggested among the unlabelled tasks."""

from statistics import fmean
from typing import NamedTuple

import numpy as np

from adaicl_core.review.proportions import Predicted, Z, proportions
from adaicl_core.types import Floats

_DRAWS = 2000
_HALF = 0.5


class Interval(NamedTuple):
    """An estimate with its 95% interval."""

    estimate: float
    low: float
    high: float


class ClassFigures(NamedTuple):
    """One class's figures. One that no audit bears on is None."""

    precision: Interval | None
    recall: Interval | None
    f1: float | None
    audits: int  # that people gave this class

    @property
    def may_be_missed(self) -> bool:
        """Whether the audits leave open that most of its texts get another suggestion."""
        return not self.recall or self.recall.low < _HALF

    @property
    def is_missed(self) -> bool:
        return bool(self.recall and self.recall.estimate < _HALF)


class PerClass(NamedTuple):
    """The figures of every label, in the question's order."""

    classes: list[ClassFigures]
    macro_f1: float | None  # of the classes that have an F1
    commonest: int
    baseline: float  # the question's metric, if every suggestion were the commonest label
    # Estimated tasks, with a row for each suggestion and a column for each true label. None if an
    # answer can hold several labels.
    confusion: list[list[int]] | None


def per_class(rest: Predicted, audits: Predicted, allows_several: bool) -> PerClass:
    labels, rng = range(rest.probabilities.shape[1]), np.random.default_rng(0)
    classes = [_figures(_one_class(rest, at), _one_class(audits, at), rng) for at in labels]
    scores = [one.f1 for one in classes if one.f1 is not None]
    overall = proportions(rest, audits).value
    baseline = 2 * overall.max() / (1 + overall.sum()) if allows_several else overall.max()
    return PerClass(
        classes,
        fmean(scores) if scores else None,
        int(overall.argmax()),
        float(baseline),
        None if allows_several else [_confused(rest, audits, label) for label in labels],
    )


def _figures(rest: Predicted, audits: Predicted, rng: np.random.Generator) -> ClassFigures:
    """The class's share is estimated where it is suggested, and where it is not."""

    def share(is_suggested: bool) -> tuple[float, Interval]:
        own, checked = (one.only(one.suggested[:, 0] == is_suggested) for one in (rest, audits))
        return float(own.weights.sum()), Interval(*np.ravel(proportions(own, checked)).tolist())

    (suggested, right), (others, missed) = share(True), share(False)
    count, is_checked = int(audits.given.sum()), bool(audits.suggested.any())
    hits, misses = suggested * right.estimate, others * missed.estimate
    recall = None
    if count and hits + misses:
        drawn = suggested * _draws(right, rng)
        ratios = (drawn + 1e-9) / (drawn + others * _draws(missed, rng) + 1e-6)
        value, (low, high) = hits / (hits + misses), np.quantile(ratios, (0.025, 0.975)).tolist()
        recall = Interval(value, min(low, value), max(high, value))
    f1 = 2 * hits / (suggested + hits + misses or 1) if count or is_checked else None
    return ClassFigures(right if suggested and is_checked else None, recall, f1, count)


def _draws(interval: Interval, rng: np.random.Generator) -> Floats:
    """From a normal distribution whose halves are as wide as the interval's."""
    (middle, low, high), steps = interval, rng.standard_normal(_DRAWS) / Z
    widths = np.where(steps > 0, high - middle, middle - low)
    return np.asarray((middle + steps * widths).clip(0, 1))


def _confused(rest: Predicted, audits: Predicted, label: int) -> list[int]:
    own, checked = (one.only(one.suggested[:, label]) for one in (rest, audits))
    shares = proportions(own, checked).value
    return [round(tasks) for tasks in own.weights.sum() * shares / (shares.sum() or 1)]


def _one_class(part: Predicted, label: int) -> Predicted:
    probabilities, suggested, given, weights = part
    return Predicted(probabilities[:, [label]], suggested[:, [label]], given[:, [label]], weights)
