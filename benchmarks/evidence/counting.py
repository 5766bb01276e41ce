"""Shares, accepted suggestions and stop advice, against the truth."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import pairwise
from statistics import fmean

import numpy as np
from scipy import stats

from adaicl_backend.json_type import Json
from adaicl_core.learning.pool import Pool
from adaicl_core.review import advise, review
from adaicl_core.review.advice import Action
from adaicl_core.selection import SelectionOptions
from adaicl_core.simulation import Plan, Rows, simulate
from adaicl_core.simulation.audited import accepted, class_figures
from adaicl_core.types import Item
from benchmarks.evidence import real
from benchmarks.evidence.bench import Bench, pool_of, print_table, taught

SETS, SEEDS = real.SETS, 20
_AUDIT_SHARE, _LOOKS, _SHOWN = 0.5, (20, 50, 100, 150), (50, 150)  # looks are in audits
_MAX_ERRORS, _TARGETS, _RARE = ("0.05", "0.1"), (0.5, 0.6, 0.7, 0.8, 0.9), 0.1


def run(bench: Bench, sets: Sequence[str], seeds: int) -> None:
    runs = {
        name: [
            bench.once(f"counting-{name}-{seed}", partial(_measure, bench, name, seed))
            for seed in range(seeds)
        ]
        for name in sets
    }
    runs["All"] = [one for own in runs.values() for one in own]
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
    header = [
        f"{rate}: {what}" for rate in _MAX_ERRORS for what in ("accepted", "over", "at any look")
    ]
    print_table(["150 audits, %", *header], [[name, *_accepted(own)] for name, own in runs.items()])
    header = ["Runs, %", "Told to stop", "With a missed class unnamed", "Stop withdrawn"]
    print_table(header, [[name, *_advised(own)] for name, own in runs.items()])


def _measure(bench: Bench, name: str, seed: int) -> Json:
    dataset = bench.dataset(name, pool=None, test=1)
    rows, bulk = dataset.pool.drawn(seed), bench.simulator.reader(dataset.question)
    plan = Plan(0, options=SelectionOptions(seed=seed), audit_share=_AUDIT_SHARE, whole_curve=False)
    plan = replace(plan, budget=30 + round(_LOOKS[-1] / _AUDIT_SHARE))
    report = bench.once(
        f"audits-{name}-{seed}", lambda: simulate(plan, [rows], None, bulk).report()
    )
    (picked,), (audited,), (weights,) = (report[k] for k in ("picked", "audited", "audit_weights"))
    pool = pool_of(bulk, rows.items.values())
    audits = {rows.items[row]: weight for row, weight in zip(audited, weights, strict=True)}
    before: dict[float, Action] = dict.fromkeys(_TARGETS, "go on")
    ends = {count: picked.index(audited[count - 1]) + 1 for count in _LOOKS}
    return {str(n): _look(pool, rows, picked[:end], audits, before) for n, end in ends.items()}


def _look(
    pool: Pool,
    rows: Rows,
    picked: list[int],
    audits: dict[Item, float],
    before: dict[float, Action],
) -> Json:
    """`before` holds the last advice for each target, and gets this look's."""
    rest, task = rows.only(sorted(rows.items.keys() - set(picked))), pool.question
    found = review(taught(pool, rows.only(picked)), audits, Counter(rest.items.values()))
    assert found.estimate
    guessed, truth = (
        [found.guesses[item].answer for item in rest.items.values()],
        list(rest.labels.values()),
    )
    scores = task.class_scores(guessed, truth).items()
    missed = [name for name, one in scores if one.support and one.recall < 0.5]
    advice = {target: advise(found, target, action) for target, action in before.items()}
    before.update({target: one.action for target, one in advice.items()})
    stops = [one.reason for one in advice.values() if one.action == "stop"]
    return class_figures(found, rows, rest, task.answers) | {
        "accuracy": found.estimate._asdict() | {"truth": task.score(guessed, truth)},
        "accepted": {rate: accepted(found, rest, float(rate))._asdict() for rate in _MAX_ERRORS},
        "stops": [target for target, action in before.items() if action == "stop"],
        "unnamed": any(repr(name) not in reason for name in missed for reason in stops),
    }


def _counted(looks: Sequence[Json], audits: int) -> list[str | float]:
    shares = [(name, one) for look in looks for name, one in look["shares"].items()]
    ratios: dict[str, list[float]] = {}
    for name, one in shares:
        plain = _plain_width(round(one["truth"], 3), audits)
        ratios.setdefault(name, []).append((one["high"] - one["low"]) / plain)
    classes = (one for look in looks for one in look["classes"].values())
    return [
        _held([one for _, one in shares]),
        _held([one for _, one in shares if one["truth"] < _RARE]),
        f"{fmean(ratio for own in ratios.values() for ratio in own):.2f}",
        f"{max(map(fmean, ratios.values())):.2f}",
        _held([one[key] for one in classes for key in ("precision", "recall") if one[key]]),
        _held([look["accuracy"] for look in looks]),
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
    yield 100 * fmean(any(look["unnamed"] for look in one.values()) for one in runs)
    yield 100 * fmean(any(old - new for old, new in pairwise(own)) for own in stops)
