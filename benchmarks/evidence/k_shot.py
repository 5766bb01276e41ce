"""What the k-shot reading adds to the blend."""

from collections.abc import Sequence

from adaicl_core.simulation import Plan
from benchmarks.evidence.bench import Bench, print_table

SETS = ("trec", "subj", "tweeteval_emotion")
SEEDS = 3
_BUDGET = 30


def run(bench: Bench, sets: Sequence[str], seeds: int) -> None:
    rows: list[list[str | float]] = []
    for name in sets:
        plans = (Plan(_BUDGET, examples=examples, whole_curve=False) for examples in (0, 5))
        reports = [bench.simulated(name, plan, seeds) for plan in plans]
        errors = (f"{report['calibration_error']:.3f}" for report in reports)
        rows.append([name, *(report["score"] for report in reports), *errors])
    print_table(["Set", "Blend", "With 5 shots", "Calibration error", "With 5 shots"], rows)
