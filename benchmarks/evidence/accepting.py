"""Accepted suggestions and stop advice, against the truth."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import pairwise
from statistics import fmean

from adaicl_backend.json_type import Json
from adaicl_core.review.advice import advise
from adaicl_core.selection import SelectionOptions
from adaicl_core.simulation import Plan, Rows
from adaicl_core.simulation.audited import accepted, figures
from adaicl_core.simulation.run import begin, labelling
from adaicl_core.study import Study
from benchmarks.evidence import real
from benchmarks.evidence.bench import Bench, print_table

SETS, SEEDS = real.SETS, 3
_AUDIT_SHARE, _LOOKS = 0.5, (20, 50, 100, 150)  # looks are in audits
_MAX_ERRORS, _TARGETS = ("0.05", "0.1"), (0.5, 0.6, 0.7, 0.8, 0.9)


def run(bench: Bench, sets: Sequence[str], seeds: int) -> None:
    runs = {
        name: [
            bench.once(f"accepting-{name}-{seed}", partial(_measure, bench, name, seed))
            for seed in range(seeds)
        ]
        for name in sets
    }
    runs["All"] = [run for own in runs.values() for run in own]
    header = [
        f"{rate}: {what}" for rate in _MAX_ERRORS for what in ("accepted", "over", "at any look")
    ]
    print_table(["150 audits, %", *header], [[name, *_accepted(own)] for name, own in runs.items()])
    header = ["Runs, %", "Told to stop", "Wrongly", "With a missed class unnamed", "Stop withdrawn"]
    print_table(header, [[name, *_advised(own)] for name, own in runs.items()])


def _measure(bench: Bench, name: str, seed: int) -> Json:
    dataset = bench.dataset(name, pool=None, test=1)
    rows, bulk = dataset.pool.drawn(seed), bench.simulator.reader(dataset.question)
    plan = Plan(0, options=SelectionOptions(seed=seed), audit_share=_AUDIT_SHARE)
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
    return {
        "truth": found["truth"],
        "accepted": {rate: accepted(one, rows)._asdict() for rate, one in rules.items()},
        "stops": list(stops),
        "unnamed": any(
            name not in reason and "any single class" not in reason
            for name in missed
            for reason in stops.values()
        ),
    }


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
