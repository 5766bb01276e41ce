"""What the k-shot reading adds to the blend."""

from collections.abc import Sequence

from adaicl_core.simulation import Plan
from benchmarks.evidence.bench import Bench, point_at, print_table
from benchmarks.evidence.real import cell

SETS = ("counselling", "fomc_tone", "technical_debt")
SEEDS = 1
_BUDGET = 30


def run(bench: Bench, sets: Sequence[str], seeds: int) -> None:
    rows: list[list[str | float]] = []
    for name in sets:
        plans = (Plan(_BUDGET, examples=examples, whole_curve=False) for examples in (0, 5))
        reports = [bench.simulated(name, plan, seeds) for plan in plans]
        rows.append([name, *(cell([point_at(report, _BUDGET)]) for report in reports)])
    print_table(["Accuracy / macro-F1", "Without", "With 5 examples"], rows)
