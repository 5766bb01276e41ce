"""The other kinds of task, each beside zero labels and random order."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from adaicl_backend.cli.terminal import progress_bars
from adaicl_backend.json_type import Json
from adaicl_backend.settings import Preset, Settings
from adaicl_core.questions import FreeText
from adaicl_core.selection import DEFAULT_STRATEGY
from adaicl_core.simulation import Plan, simulate
from benchmarks.evidence.bench import POOL_SIZE, TEST_SIZE, Bench, print_table
from benchmarks.simulator import Simulator


class Run(NamedTuple):
    """The flags of one `adaicl simulate`."""

    labels: int
    pool: int = POOL_SIZE
    test: int = TEST_SIZE
    most_seeds: int | None = None
    preset: Preset = "english"
    exact_match: bool = False


_RUNS = {
    "goemotions": Run(100),
    "banking77": Run(200, pool=1500),
    "stsb": Run(30),
    "wnut17": Run(100),
    "thucnews": Run(100, preset="multilingual"),
    "xsum": Run(10, test=100, most_seeds=1),
    "gsm8k": Run(20, test=100, most_seeds=1, exact_match=True),
}
SETS = tuple(_RUNS)
SEEDS = 5


def run(bench: Bench, sets: Sequence[str], seeds: int) -> None:
    rows: list[list[str | float]] = []
    for name in sets:
        asked = _RUNS.get(name, Run(100))
        count = min(seeds, asked.most_seeds or seeds)
        reports = [
            bench.once(
                f"kinds-{name}-{strategy}-{labels}-labels-{count}-seeds",
                partial(_measure, bench, name, asked._replace(labels=labels), strategy, count),
            )
            for strategy, labels in [
                (DEFAULT_STRATEGY, 0),
                (DEFAULT_STRATEGY, asked.labels),
                ("random", asked.labels),
            ]
        ]
        scores = (f"{report['score']:.1f} ± {report['std']:.1f}" for report in reports)
        macro = (report["macro_f1"] or "" for report in reports[1:])
        rows.append([name, reports[0]["metric"], str(asked.labels), *scores, *macro])
    header = ["Set", "Metric", "Labels", "With none", "Ours", "Random order"]
    print_table([*header, "Macro-F1, ours", "In random order"], rows)


def _measure(bench: Bench, name: str, asked: Run, strategy: str, seeds: int) -> Json:
    dataset = bench.dataset(name, asked.pool, asked.test)
    task = dataset.question
    if isinstance(task, FreeText):
        task = replace(task, by_final_number=asked.exact_match)
    examples = bench.settings.examples if task.is_generative else 0
    plan = Plan(asked.labels, strategy, examples=examples, whole_curve=False)
    pools = [dataset.pool.drawn(seed) for seed in range(seeds)]
    with progress_bars() as progress:
        bulk = Simulator(Settings(preset=asked.preset), progress).reader(task)
        return simulate(plan, pools, dataset.test, bulk).report()
