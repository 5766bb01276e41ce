"""The search for each set's rarest class, and ASReview's beside it."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from statistics import fmean

import numpy as np

from adaicl_backend.json_type import Json
from adaicl_core.review.recall import Screening
from adaicl_core.review.search_costs import LEVELS, labels_to_go
from adaicl_core.simulation import Plan, Rows, simulate
from benchmarks.evidence import real
from benchmarks.evidence.bench import Bench, print_table

SETS, SEEDS = real.SETS, 10
_COMPARED, _COMPARED_SEEDS = ("nudging_screening", "technical_debt"), 3
_LEAST = 0.02  # of the pool; a class of two rows would say nothing
_FORECAST_AT = (0.1, 0.25, 0.5)  # of the pool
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
    for step, at in enumerate(_FORECAST_AT):
        errors = 100 * np.concatenate([one["forecast_errors"][step] for one in every])
        rows.append([f"{at:.0%}", errors.mean(), abs(errors).mean(), np.quantile(abs(errors), 0.9)])
    print_table(["Forecast after", "Too high by", "Off by", "Nine in ten within"], rows)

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
    hits = tuple(rows.labels[row] == label for row in report["picked"][0])
    errors = _forecast_errors(hits, len(set(rows.items.values())))
    return {"share": share, "forecast_errors": errors, **report["find"][0]}


def _forecast_errors(hits: tuple[bool, ...], texts: int) -> list[list[float]]:
    """At each moment, for each recall that is not met yet: the forecast less what it took."""

    def after(read: int) -> Screening:
        return Screening(hits[:read], sum(hits[:read]), texts - read)

    errors, stop = [list[float]() for _ in _FORECAST_AT], 0
    for level in LEVELS:
        stop = next(read for read in range(stop, len(hits) + 1) if after(read).reaches(level))
        for own, read in zip(errors, (int(at * texts) for at in _FORECAST_AT), strict=True):
            if read < stop:
                own.append((read + (labels_to_go(after(read), level) or 0) - stop) / texts)
    return errors


def _asreview(bench: Bench, name: str, seed: int) -> Json:
    return asreview_search(*_drawn(bench, name, seed), seed)


def asreview_search(rows: Rows, label: int, seed: int) -> Json:
    """Its default model, refitted after every label. It is given one text of each kind to start."""
    import asreview
    from asreview.models.models import get_ai_config
    from pandas import DataFrame

    wanted = np.array([answer == label for answer in rows.labels.values()], dtype=int)
    texts = DataFrame({"title": "", "abstract": [" ".join(item) for item in rows.items.values()]})
    cycle = asreview.ActiveLearningCycle.from_meta(get_ai_config()["value"])
    simulation = asreview.Simulate(texts, wanted, cycle, print_progress=False)
    simulation.label(one_of_each(rows, label, seed))
    simulation.review()
    return {"read_for_95": read_for_95(simulation._results["label"].tolist()) / len(wanted)}


def one_of_each(rows: Rows, label: int, seed: int) -> list[int]:
    """The places of a hit and of a miss."""
    rng, is_hit = np.random.default_rng(seed), np.equal(list(rows.labels.values()), label)
    return [int(rng.choice(np.flatnonzero(is_hit == kind))) for kind in (True, False)]


def read_for_95(hits: Sequence[bool]) -> int:
    """`hits` go on at least to the last one."""
    return int(np.argmax(np.cumsum(hits) >= 0.95 * sum(hits))) + 1
