"""What tuning in the background adds at 300 labels."""

from collections.abc import Sequence
from functools import partial

from adaicl_backend.json_type import Json
from adaicl_core.simulation import Plan, simulate
from benchmarks.evidence.bench import Bench, point_at, print_table
from benchmarks.evidence.real import cell

SETS = ("citation_intent", "counselling", "fomc_tone")
SEEDS = 2
_LABELS = 300


def run(bench: Bench, sets: Sequence[str], seeds: int) -> None:
    rows, points = [], []
    for name in sets:
        off, on = (
            bench.once(
                f"slow-learner-{name}-{model.replace('/', '-') or 'off'}-{seeds}-seeds",
                partial(_report, bench, name, seeds, model),
            )
            for model in ("", bench.settings.encoder)
        )
        points.append([point_at(report, _LABELS) for report in (off, on)])
        weights = ", ".join(str(one["weight"]) for one in on["tuning"])
        rows.append([name, *(cell([point]) for point in points[-1]), weights])
    rows.append(["Mean", *map(cell, zip(*points, strict=True)), ""])
    print_table(["Accuracy / macro-F1", "`--tune off`", "`--tune on`", "Weights"], rows)


def _report(bench: Bench, name: str, seeds: int, model: str) -> Json:
    """What `adaicl simulate` reports at the budget. Only the last round has to be trained."""
    dataset = bench.dataset(name, None, None)
    pools = [dataset.pool.drawn(seed) for seed in range(seeds)]
    plan = Plan(_LABELS, whole_curve=False, tune=model)
    return simulate(plan, pools, dataset.test, bench.simulator.reader(dataset.question)).report()
