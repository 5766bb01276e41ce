"""What the device's own precision costs, against float32."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from adaicl_backend.cli.terminal import progress_bars
from adaicl_backend.runtime.models import device_for
from adaicl_core.simulation import Plan
from benchmarks.evidence import learner
from benchmarks.evidence.bench import Bench, print_table
from benchmarks.simulator import Simulator

SETS, SEEDS = learner.SETS, learner.SEEDS
_SHOWN = (0, 30, 100)


def run(bench: Bench, sets: Sequence[str], seeds: int) -> None:
    full = bench.settings.model_copy(update={"precision": "float32"})
    (out := bench.out / "float32").mkdir(exist_ok=True)
    rows: list[list[str | float]] = []
    with progress_bars() as progress:
        exact = replace(bench, out=out, settings=full, simulator=Simulator(full, progress))
        for one in (bench, exact):
            curves = [one.simulated(name, Plan(max(_SHOWN)), seeds)["curve"] for name in sets]
            shown = [[p["mean"] for p in curve if p["labels"] in _SHOWN] for curve in curves]
            means = (f"{mean:.2f}" for mean in np.mean(shown, axis=0))
            rows.append([str(device_for(one.settings)), *means])
    print_table(["Labels", *map(str, _SHOWN)], rows)
