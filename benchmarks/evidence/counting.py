"""Shares, accepted suggestions and stop advice, against the truth."""

from collections.abc import Iterator, Sequence
from functools import cache, partial
from itertools import pairwise
from statistics import fmean

import numpy as np
from scipy import stats

from adaicl_backend.json_type import Json
from adaicl_core.review.advice import advise
from adaicl_core.review.audits import LABELS_BEFORE_AUDITS
from adaicl_core.selection import SelectionOptions
from adaicl_core.simulation import Plan, Rows
from adaicl_core.simulation.audited import accepted, figures
from adaicl_core.simulation.run import begin, labelling
from adaicl_core.study import Study
from benchmarks.evidence import real
from benchmarks.evidence.bench import Bench, print_table

SETS, SEEDS = real.SETS, 3
_AUDIT_SHARE, _LOOKS, _SHOWN = 0.5, (20, 50, 100, 150), (50, 150)  # looks are in audits
_MAX_ERRORS, _TARGETS, _RARE = ("0.05", "0.1"), (0.5, 0.6, 0.7, 0.8, 0.9), 0.1


def run(bench: Bench, sets: Sequence[str], seeds: int) -> None:
    def measured(share: float) -> dict[str, list[Json]]:
        def one(name: str, seed: int) -> Json:
            measure = partial(_measure, bench, name, seed, share)
            return dict(bench.once(f"counting-{share}-{name}-{seed}", measure))

        runs = {name: [one(name, seed) for seed in range(seeds)] for name in sets}
        return runs | {"All": [run for own in runs.values() for run in own]}

    runs = measured(1)  # as in a count
    for audits in _SHOWN:
        header = [
            "Held, %",
            "Rare held, %",
            "Width ratio",
            "Widest class",
            "Precision and recall held, %",
        ]
        rows = [
            [name, *_counted([one[str(audits)] for one in own], audits)]
            for name, own in runs.items()
        ]
        print_table([f"{audits} audits", *header, "Accuracy held, %"], rows)
    runs = measured(_AUDIT_SHARE)
    header = [
        f"{rate}: {what}" for rate in _MAX_ERRORS for what in ("accepted", "over", "at any look")
    ]
    print_table(["150 audits, %", *header], [[name, *_accepted(own)] for name, own in runs.items()])
    header = ["Runs, %", "Told to stop", "Wrongly", "With a missed class unnamed", "Stop withdrawn"]
    print_table(header, [[name, *_advised(own)] for name, own in runs.items()])


def _measure(bench: Bench, name: str, seed: int, share: float) -> Json:
    dataset = bench.dataset(name, pool=None, test=1)
    rows, bulk = dataset.pool.drawn(seed), bench.simulator.reader(dataset.question)
    plan = Plan(0, options=SelectionOptions(seed=seed), audit_share=share)
    looks, start = dict[str, Json](), begin(plan, rows, bulk.read_pool(rows.items.values()), bulk)
    for study in labelling(start, rows, seed):
        if (audits := len(study.records.audits)) in _LOOKS and str(audits) not in looks:
            looks[str(audits)] = look(study.reviewed(), rows)
        if len(looks) == len(_LOOKS):
            break
    return looks


def look(study: Study, rows: Rows) -> Json:
    found, review = figures(study, rows), study.review
    assert found
    assert review
    advice = {target: advise(review, target) for target in _TARGETS}
    stops = {target: one.reason for target, one in advice.items() if one.action == "stop"}
    recalls = {name: one["recall"] for name, one in found["classes"].items() if one["recall"]}
    missed = [name for name, one in recalls.items() if one["truth"] < 0.5]
    rules = {
        rate: study.with_review(review, review.acceptance(float(rate))) for rate in _MAX_ERRORS
    }
    return found | {
        "accepted": {rate: accepted(one, rows)._asdict() for rate, one in rules.items()},
        "stops": list(stops),
        "unnamed": any(
            name not in reason and "any single class" not in reason
            for name in missed
            for reason in stops.values()
        ),
    }


def _counted(looks: Sequence[Json], audits: int) -> list[str | float]:
    shares = [(name, one) for look in looks for name, one in look["shares"].items()]
    ratios: dict[str, list[float]] = {}
    for name, one in shares:
        plain = _plain_width(round(one["truth"], 3), audits + LABELS_BEFORE_AUDITS)
        ratios.setdefault(name, []).append((one["high"] - one["low"]) / plain)
    classes = (one for look in looks for one in look["classes"].values())
    return [
        _held([one for _, one in shares]),
        _held([one for _, one in shares if one["truth"] < _RARE]),
        f"{fmean(ratio for own in ratios.values() for ratio in own):.2f}",
        f"{max(map(fmean, ratios.values())):.2f}",
        _held([one[key] for one in classes for key in ("precision", "recall") if one[key]]),
        _held(looks),
    ]


@cache
def _plain_width(share: float, labels: int) -> float:
    """The expected width of Wilson's interval from so many labels that are drawn evenly."""
    counts = range(labels + 1)
    intervals = (stats.binomtest(n, labels).proportion_ci(method="wilson") for n in counts)
    return float(stats.binom.pmf(counts, labels, share) @ np.diff(list(intervals)).ravel())


def _held(intervals: Sequence[Json]) -> str | float:
    held = [one["low"] - 1e-9 <= one["truth"] <= one["high"] + 1e-9 for one in intervals]
    return 100 * fmean(held) if held else ""


def _accepted(runs: Sequence[Json]) -> Iterator[float]:
    for rate in _MAX_ERRORS:
        looks = [[look["accepted"][rate] for look in one.values()] for one in runs]
        yield 100 * fmean(own[-1]["share"] for own in looks)
        yield 100 * fmean(own[-1]["error"] > float(rate) for own in looks)
        yield 100 * fmean(any(one["error"] > float(rate) for one in own) for own in looks)


def _advised(runs: Sequence[Json]) -> Iterator[float]:
    """At any look, and for any of the targets."""
    stops = [[set(look["stops"]) for look in one.values()] for one in runs]
    yield 100 * fmean(map(any, stops))
    every = (one.values() for one in runs)
    yield 100 * fmean(
        any(t > look["truth"] for look in own for t in look["stops"]) for own in every
    )
    yield 100 * fmean(any(look["unnamed"] for look in one.values()) for one in runs)
    yield 100 * fmean(any(old - new for old, new in pairwise(own)) for own in stops)
