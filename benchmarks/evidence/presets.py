"""The large preset beside the default one, on the six real tasks."""

from collections.abc import Sequence
from dataclasses import replace

from adaicl_backend.json_type import Json
from adaicl_backend.settings import Preset, Settings
from adaicl_core.progress import silent
from adaicl_core.simulation import Plan, simulate
from benchmarks.evidence import real
from benchmarks.evidence.bench import Bench, point_at, print_table
from benchmarks.simulator import Simulator

SETS, SEEDS = real.SETS, 5
_PRESETS: tuple[Preset, ...] = ("english", "large")
_LABELS = (0, 30, 100)


def run(bench: Bench, sets: Sequence[str], seeds: int) -> None:
    reports = {}
    for preset in _PRESETS:
        own = replace(bench, simulator=Simulator(Settings(preset=preset), silent))
        reports[preset] = [_curve(own, preset, name, seeds) for name in sets]
    columns = [(preset, labels) for labels in _LABELS for preset in _PRESETS]
    points = [[point_at(one, labels) for one in reports[preset]] for preset, labels in columns]
    rows = [[name, *(real.cell([one[at]]) for one in points)] for at, name in enumerate(sets)]
    rows.append(["Mean", *map(real.cell, points)])
    print_table(["Accuracy / macro-F1", *(f"{p}, {labels}" for p, labels in columns)], rows)


def _curve(bench: Bench, preset: str, name: str, seeds: int) -> Json:
    def measure() -> Json:
        dataset = bench.dataset(name, test=None)
        pools = [dataset.pool.drawn(seed) for seed in range(seeds)]
        bulk = bench.simulator.reader(dataset.question)
        return simulate(Plan(max(_LABELS)), pools, dataset.test, bulk).report()

    report: Json = bench.once(f"preset-{preset}-{name}-{seeds}-seeds", measure)
    return report
