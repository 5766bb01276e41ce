"""A count's intervals, beside Wilson's from as many plain random labels in all."""

from collections.abc import Iterator, Sequence
from functools import cache, partial
from statistics import fmean

import numpy as np
from scipy import stats

from adaicl_backend.json_type import Json
from adaicl_core.simulation import Plan
from adaicl_core.simulation.run import begin
from benchmarks.evidence import real
from benchmarks.evidence.bench import Bench, print_table

SETS, SEEDS = real.SETS, 40
_LOOKS = 100, 300  # in labels
_DRAWN_TOGETHER = 10  # a fit after every label would take ten times as long
_Z = float(stats.norm.ppf(0.975))


def run(bench: Bench, sets: Sequence[str], seeds: int) -> None:
    runs = {
        name: [
            bench.once(f"count-{name}-{seed}", partial(_measure, bench, name, seed))
            for seed in range(seeds)
        ]
        for name in sets
    }
    figures = {name: list(_figures(own)) for name, own in runs.items()}
    figures["Mean"] = np.mean(list(figures.values()), axis=0).tolist()
    header = [f"{what}, {labels}" for labels in _LOOKS for what in ("Width", "Error", "Held")]
    print_table(["%", *header], [[name, *own] for name, own in figures.items()])


def _measure(bench: Bench, name: str, seed: int) -> Json:
    dataset = bench.dataset(name, pool=None, test=1)
    rows, bulk = dataset.pool.drawn(seed), bench.simulator.reader(dataset.question)
    study = begin(Plan(0, audit_share=1), rows, bulk.read_pool(rows.items.values()), bulk)
    truth = np.bincount(list(rows.labels.values()), minlength=len(study.records.names))
    found = {"tasks": len(rows.items), "truth": (truth / len(rows.items)).tolist()}
    rng = np.random.default_rng([seed, 2])
    for labels in range(_DRAWN_TOGETHER, _LOOKS[-1] + 1, _DRAWN_TOGETHER):
        for _ in range(_DRAWN_TOGETHER):
            study = study.with_servings(study.draw_audit(rng))
        for task in study.records.pending_audits:
            study = study.answered(task, rows.labels[task])
        if labels in _LOOKS and (review := study.make_review()) and review.shares:
            found[str(labels)] = list(review.shares.values())
    return found


def _figures(runs: Sequence[Json]) -> Iterator[float]:
    """Means over the classes. The error is the root mean square, beside that of a plain sample."""
    truth, tasks = np.array([one["truth"] for one in runs]), runs[0]["tasks"]
    for labels in _LOOKS:
        share, low, high = np.array([one[str(labels)] for one in runs]).transpose(2, 0, 1)
        finite = (tasks - labels) / (tasks - 1)
        plain = np.vectorize(_wilson_width)(truth, labels, finite)
        yield 100 * float(np.mean((high - low) / plain))
        variance = np.mean(truth * (1 - truth), axis=0) * finite / labels
        yield 100 * fmean(np.sqrt(np.mean((share - truth) ** 2, axis=0) / variance))
        yield 100 * float(np.mean((low - 1e-9 <= truth) & (truth <= high + 1e-9)))


@cache
def _wilson_width(share: float, labels: int, finite: float) -> float:
    """Its expectation. The finite pool enters as a larger effective number of labels."""
    seen, worth = np.arange(labels + 1) / labels, labels / finite
    width = 2 * _Z * np.sqrt(seen * (1 - seen) * worth + _Z**2 / 4) / (worth + _Z**2)
    return float(stats.binom.pmf(np.arange(labels + 1), labels, share) @ width)
