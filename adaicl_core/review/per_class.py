"""How well each class is suggested among the unlabelled tasks."""

from statistics import fmean
from typing import NamedTuple

import numpy as np

from adaicl_core.review.evidence import Evidence
from adaicl_core.review.totals import Interval, Total, total
from adaicl_core.types import Floats

_HALF = 0.5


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
    """The figures of every class, by its name."""

    classes: dict[str, ClassFigures]
    macro_f1: float | None  # of the classes that have an F1
    commonest: str
    baseline: float  # the question's metric, if every suggestion were the commonest class
    # Estimated tasks, by suggestion and then by true class. None if an answer can hold several.
    confusion: dict[str, dict[str, int]] | None


def per_class(evidence: Evidence, allows_several: bool) -> PerClass:
    design, marks, suggested = evidence.design, evidence.classes, evidence.suggested
    counted, names = evidence.is_unlabelled, evidence.records.names
    hits, misses = (total(design, marks, counted, part) for part in (suggested, ~suggested))
    sizes = ((design.stands_for + (counted & ~design.is_open)) @ suggested).clip(0)
    ratio = Total(
        hits.value / (hits.value + misses.value + 1e-9),
        hits.lows / (hits.lows + misses.highs + 1e-9),
        1 - misses.lows / (hits.highs + misses.lows + 1e-9),
    )
    precision, recall = hits.intervals(sizes), ratio.intervals(1)
    given, is_checked = marks.surely[design.drawn].sum(axis=0), suggested[design.drawn].sum(axis=0)
    true = hits.value + misses.value
    f1 = 2 * hits.value / (sizes + true).clip(1e-9)
    classes = {
        name: ClassFigures(
            precision[at] if sizes[at] and is_checked[at] else None,
            recall[at] if given[at] and true[at] else None,
            float(f1[at]) if given[at] or is_checked[at] else None,
            int(given[at]),
        )
        for at, name in enumerate(names)
    }
    scores = [c.f1 for c in classes.values() if c.f1 is not None]
    shares = true / evidence.unlabelled
    return PerClass(
        classes,
        fmean(scores) if scores else None,
        names[int(shares.argmax())],
        float(2 * shares.max() / (1 + shares.sum()) if allows_several else shares.max().clip(0, 1)),
        None if allows_several else _confusion(evidence, sizes, hits.value),
    )


def _confusion(evidence: Evidence, sizes: Floats, hits: Floats) -> dict[str, dict[str, int]]:
    """Its diagonal agrees with the precision, and each row adds up to that class's suggestions."""
    wrong = (evidence.suggested.T @ evidence.class_tasks()).clip(1e-9) * (1 - np.eye(len(sizes)))
    wrong *= ((sizes - hits).clip(0) / wrong.sum(axis=1).clip(1e-12))[:, None]
    tasks = np.rint(wrong + np.diag(hits)).astype(int).tolist()
    names = evidence.records.names
    return {
        name: dict(zip(names, row, strict=True)) for name, row in zip(names, tasks, strict=True)
    }
