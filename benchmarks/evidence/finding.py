"""The search for each set's rarest class, and ASReview's beside it."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from statistics import fmean

import numpy as np

from adaicl_backend.json_type import Json
from adaicl_core.simulation import Plan, Rows, simulate
from benchmarks.evidence import real
from benchmarks.evidence.bench import Bench, print_table

SETS, SEEDS = real.SETS, 10
_COMPARED, _COMPARED_SEEDS = ("nudging_screening", "technical_debt"), 3
_LEAST = 0.02  # of the pool; a class of two rows would say nothing
_KEYS = ("read_for_95", "read_at_stop", "recall_at_stop")


def run(bench: Bench, sets: Sequence[str], seeds: int) -> None:
    runs = {
        name: [
            bench.once(f"finding-{name}-{seed}", partial(_ours, bench, name, seed))
            for seed in range(seeds)
        ]
        for name in sets
    }
    rows: list[list[str | float]] = []
    every = [one for seeded in runs.values() for one in seeded]
    for name, own in (runs | {"All": every}).items():
        means = (100 * fmean(one[key] for one in own) for key in ("share", *_KEYS))
        rows.append(
            [name, *means, f"{sum(one['recall_at_stop'] >= 0.95 for one in own)} of {len(own)}"]
        )
    header = ["The class's share", "Read to find 95%", "Read at the stop", "Recall at the stop"]
    print_table(["% of the pool", *header, "Runs with 95% recall"], rows)

    rows = []
    for name in (name for name in sets if name in _COMPARED):
        first = range(min(seeds, _COMPARED_SEEDS))
        ours = fmean(runs[name][seed]["read_for_95"] for seed in first)
        theirs = fmean(
            bench.once(f"asreview-{name}-{seed}", partial(_asreview, bench, name, seed))[
                "read_for_95"
            ]
            for seed in first
        )
        rows.append([name, 100 * ours, 100 * theirs, f"{ours / theirs:.2f}"])
    print_table(["Read to find 95%", "Ours", "ASReview", "Ratio"], rows)


def _drawn(bench: Bench, name: str, seed: int) -> tuple[Rows, int]:
    pool = bench.dataset(name, pool=None, test=1).pool
    counts = Counter(pool.labels.values()).most_common()
    return pool.drawn(seed), [label for label, n in counts if n >= _LEAST * len(pool.items)][-1]


def _ours(bench: Bench, name: str, seed: int) -> Json:
    (rows, label), task = _drawn(bench, name, seed), bench.dataset(name, test=1).question
    report = simulate(Plan(0, find=label), [rows], None, bench.simulator.reader(task)).report()
    share = fmean(answer == label for answer in rows.labels.values())
    return {"share": share, **report["find"][0]}


def _asreview(bench: Bench, name: str, seed: int) -> Json:
    """Its default model, refitted after every label. It is given one text of each kind to start."""
    import asreview
    from asreview.models.models import get_ai_config
    from pandas import DataFrame

    (rows, label), rng = _drawn(bench, name, seed), np.random.default_rng(seed)
    wanted = np.array([answer == label for answer in rows.labels.values()], dtype=int)
    texts = DataFrame({"title": "", "abstract": [" ".join(item) for item in rows.items.values()]})
    cycle = asreview.ActiveLearningCycle.from_meta(get_ai_config()["value"])
    simulation = asreview.Simulate(texts, wanted, cycle, print_progress=False)
    simulation.label([rng.choice(np.flatnonzero(wanted == kind)) for kind in (1, 0)])
    simulation.review()
    found = np.cumsum(simulation._results["label"].to_numpy())
    return {"read_for_95": float(np.argmax(found >= 0.95 * wanted.sum()) + 1) / len(wanted)}
