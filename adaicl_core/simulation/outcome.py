"""What a simulation found: the scores, their spread over seeds, and calibration."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from adaicl_core.questions.metrics import ClassScore, macro_f1
from adaicl_core.simulation.audited import Accepted
from adaicl_core.simulation.search import Found
from adaicl_core.types import Floats

BINS = 10


class Bin(NamedTuple):
    """The guesses in one range of confidence."""

    confidence: float
    accuracy: float
    share: float  # of all suggestions


@dataclass(frozen=True)
class Scored:
    """Suggestions for some rows: how sure each was, and whether it was right."""

    confidence: Floats
    right: NDArray[np.bool_]
    score: float = 0.0  # by the question's metric
    classes: dict[str, ClassScore] = field(default_factory=dict)

    @classmethod
    def joined(cls, parts: Sequence["Scored"]) -> "Scored":
        confidence = np.concatenate([part.confidence for part in parts])
        return cls(confidence, np.concatenate([part.right for part in parts]))

    def reliability(self) -> list[Bin]:
        """Confidence cut into ten equal ranges; those that hold a suggestion."""
        bins = np.minimum((self.confidence * BINS).astype(int), BINS - 1)
        return [
            Bin(*(float(np.mean(part)) for part in (self.confidence[at], self.right[at], at)))
            for at in (bins == number for number in np.unique(bins))
        ]

    def calibration_error(self) -> float:
        """The expected calibration error (Guo et al. 2017)."""
        return sum(part.share * abs(part.confidence - part.accuracy) for part in self.reliability())


class Tuning(NamedTuple):
    """The slow learner's last round, and what the held-out labels say of it."""

    trained_on: int
    held_out: int
    weight: float


class SmallScores(NamedTuple):
    """Of the small model that is made at the budget."""

    score: float
    macro_f1: float


@dataclass(frozen=True)
class Run:
    """What one seed gave."""

    picked: list[int]  # row numbers, in the order chosen
    scored: dict[int, Scored]  # by the number of labels
    audited: list[int]  # those of `picked` that were drawn at random
    estimate: dict[str, Any] | None = None  # what the audits say at the budget, and the truth
    tuning: Tuning | None = None  # at the budget, if a model was tuned by then
    audit_weights: list[float] = field(default_factory=list)
    found: Found | None = None
    accepted: Accepted | None = None
    small: SmallScores | None = None


@dataclass(frozen=True)
class Outcome:
    """All the runs of one strategy."""

    strategy: str
    metric: str
    runs: list[Run]  # one a seed

    def report(self) -> dict[str, Any]:
        """Plain values, as `adaicl simulate --json` prints them."""
        counts = list(self.runs[0].scored)
        curve = [self._point(labels) for labels in counts]
        at_budget = Scored.joined([run.scored[counts[-1]] for run in self.runs])
        bins = at_budget.reliability() if self._is_calibrated else []
        return {
            "strategy": self.strategy,
            "metric": self.metric,
            "score": curve[-1]["mean"],
            "std": curve[-1]["std"],
            "macro_f1": curve[-1]["macro_f1"],
            "classes": self._classes(counts[-1]),
            "calibration_error": curve[-1]["calibration_error"],
            "curve": curve,
            "reliability": [part._asdict() for part in bins],
            "picked": [run.picked for run in self.runs],
            "audited": [run.audited for run in self.runs],
            "tuning": [run.tuning._asdict() for run in self.runs if run.tuning],
            "audit_weights": [run.audit_weights for run in self.runs],
            "estimates": [run.estimate for run in self.runs if run.estimate],
            "find": [run.found._asdict() for run in self.runs if run.found],
            "accepted": [run.accepted._asdict() for run in self.runs if run.accepted],
            **self._small(),
        }

    def _small(self) -> dict[str, Any]:
        if not (seeds := [run.small for run in self.runs if run.small]):
            return {}
        return {"small": SmallScores(*(100 * np.mean(seeds, axis=0)).round(2).tolist())._asdict()}

    @property
    def _is_calibrated(self) -> bool:
        """Only with one right label does a confidence claim to be the chance of being right."""
        return self.metric == "accuracy"

    def _point(self, labels: int) -> dict[str, float | None]:
        seeds = [run.scored[labels] for run in self.runs]
        scores = [100 * seed.score for seed in seeds]
        error = np.mean([seed.calibration_error() for seed in seeds])
        macro = [100 * f1 for seed in seeds if (f1 := macro_f1(seed.classes)) is not None]
        return {
            "labels": labels,
            "mean": round(float(np.mean(scores)), 2),
            "std": round(float(np.std(scores)), 2),
            "macro_f1": round(float(np.mean(macro)), 2) if macro else None,
            "macro_f1_std": round(float(np.std(macro)), 2) if macro else None,
            "calibration_error": round(float(error), 4) if self._is_calibrated else None,
        }

    def _classes(self, labels: int) -> dict[str, dict[str, float]]:
        """Each class's figures, as means of the seeds in which it is given or suggested."""
        seeds, found = [run.scored[labels].classes for run in self.runs], {}
        for name in dict.fromkeys(name for seed in seeds for name in seed):
            *shares, support = np.mean([seed[name] for seed in seeds if name in seed], axis=0)
            figures = np.round([*np.multiply(100, shares), support], 2).tolist()
            found[name] = dict(zip(ClassScore._fields, figures, strict=True))
        return found
