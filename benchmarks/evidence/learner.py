"""The default learner on sets that the model knows: accuracy, labels saved, and calibration."""

from collections.abc import Sequence

import numpy as np

from adaicl_backend.cli.plots import plot_curves, plot_reliability
from adaicl_backend.json_type import Json
from adaicl_core.selection import DEFAULT_STRATEGY
from adaicl_core.simulation import Plan
from adaicl_core.simulation.outcome import BINS
from benchmarks.evidence.bench import POOL_SIZE, Bench, point_at, print_table

SETS = (
    *("agnews", "trec", "sst2", "amazon", "rte", "mrpc", "mnli"),
    *("subj", "tweeteval_emotion", "sms_spam"),
)
SEEDS = 5
_STRATEGIES = (DEFAULT_STRATEGY, "adaicl-plus", "margin", "random")
_BUDGET, _FEW, _SHOWN = 100, 30, (0, 10, 20, 30, 50, 100)


def run(bench: Bench, sets: Sequence[str], seeds: int) -> None:
    reports = {
        strategy: [bench.simulated(name, Plan(_BUDGET, strategy), seeds) for name in sets]
        for strategy in _STRATEGIES
    }
    means = [{"strategy": name, "curve": _mean_curve(found)} for name, found in reports.items()]
    print_table(
        ["Labels", *map(str, _SHOWN)],
        [[str(mean["strategy"]), *(point_at(mean, n)["mean"] for n in _SHOWN)] for mean in means],
    )
    everything = Plan(POOL_SIZE * 4 // 5, "random", whole_curve=False)
    ceilings = [bench.simulated(name, everything, seeds)["score"] for name in sets]
    print_table(
        ["Set", "0 labels", "30", "100", "Whole pool", "Random order, 30", "Calibration error, 30"],
        [
            [
                name,
                *(point_at(ours, labels)["mean"] for labels in (0, _FEW, _BUDGET)),
                ceiling,
                point_at(random, _FEW)["mean"],
                f"{point_at(ours, _FEW)['calibration_error']:.3f}",
            ]
            for name, ours, ceiling, random in zip(
                [*sets, "Mean"],
                [*reports[DEFAULT_STRATEGY], means[0]],
                [*ceilings, float(np.mean(ceilings))],
                [*reports["random"], means[-1]],
                strict=True,
            )
        ],
    )
    goal = point_at(means[0], _FEW)["mean"]
    counts = [
        labels
        for labels in range(0, _BUDGET + 1, 10)
        if point_at(means[-1], labels)["mean"] >= goal
    ]
    print(f"Labels that random order needs to match {_FEW}: {min(counts, default='over 100')}\n")

    errors = (f"{point_at(means[0], n)['calibration_error']:.3f}" for n in _SHOWN)
    print_table(["Labels", *map(str, _SHOWN)], [["Calibration error", *errors]])

    few = [bench.simulated(name, Plan(_FEW, whole_curve=False), seeds) for name in sets]
    plot_curves(means, bench.out / "curves.png")
    plot_reliability([_pooled(few)], bench.out / "reliability.png")


def _mean_curve(reports: Sequence[Json]) -> list[Json]:
    """Sets are independent, so the mean's spread over seeds follows from theirs."""
    return [
        {
            "labels": points[0]["labels"],
            "mean": np.mean([point["mean"] for point in points]),
            "std": np.linalg.norm([point["std"] for point in points]) / len(points),
            "calibration_error": np.mean([point["calibration_error"] for point in points]),
        }
        for points in zip(*(report["curve"] for report in reports), strict=True)
    ]


def _pooled(reports: Sequence[Json]) -> Json:
    """All sets' bins together. The error stays the mean of the runs', where none can cancel."""
    bins: dict[int, list[Json]] = {}
    for part in (part for report in reports for part in report["reliability"]):
        bins.setdefault(min(int(part["confidence"] * BINS), BINS - 1), []).append(part)
    reliability = []
    for parts in bins.values():
        shares = [part["share"] for part in parts]
        means = {
            key: np.average([part[key] for part in parts], weights=shares)
            for key in ("confidence", "accuracy")
        }
        reliability.append(means | {"share": sum(shares) / len(reports)})
    return {
        "strategy": f"{len(reports)} sets, {_FEW} labels",
        "calibration_error": np.mean([report["calibration_error"] for report in reports]),
        "reliability": reliability,
    }
