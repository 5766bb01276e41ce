"""How many flipped labels are among the most doubtful. Each is flipped as it is given."""

from collections.abc import Sequence
from functools import partial
from statistics import fmean

import numpy as np

from adaicl_backend.json_type import Json
from adaicl_core.selection import SelectionOptions
from adaicl_core.simulation import Plan
from adaicl_core.simulation.run import begin
from benchmarks.evidence import real
from benchmarks.evidence.bench import Bench, print_table

SETS, SEEDS = real.SETS, 20
_POOL, _LABELS, _FLIPPED = 1500, 100, 10


def run(bench: Bench, sets: Sequence[str], seeds: int) -> None:
    def found(name: str, seed: int) -> float:
        measure = partial(_measure, bench, name, seed)
        return float(bench.once(f"slips-{name}-{seed}", measure)["found"])

    shares = {name: 100 * fmean(found(name, seed) for seed in range(seeds)) for name in sets}
    print_table(["Set", "Flipped, %"], [*shares.items(), ("Mean", fmean(shares.values()))])


def _measure(bench: Bench, name: str, seed: int) -> Json:
    dataset, rng = bench.dataset(name, pool=_POOL, test=1), np.random.default_rng(seed)
    rows, bulk = dataset.pool.drawn(seed), bench.simulator.reader(dataset.question)
    plan = Plan(_LABELS, options=SelectionOptions(seed=seed), audit_share=0.2)
    study = begin(plan, rows, bulk.read_pool(rows.items.values()), bulk)
    given, classes = dict(rows.labels), len(dataset.question.options)
    turns, audits = rng.permutation(_LABELS)[:_FLIPPED], np.random.default_rng([seed, 2])
    for turn in range(_LABELS):
        if study.is_audit_due():
            study = study.with_servings(study.draw_audit(audits))
        (task,) = study.next_tasks(1)
        if turn in turns:
            given[task] = int(given[task] + rng.integers(1, classes)) % classes
        study = study.served(task).answered(task, given[task])
    review = study.make_review()
    assert review
    flipped = {rows.items[row] for row in rows.items if given[row] != rows.labels[row]}
    return {"found": len(flipped & {one.item for one in review.doubts[:_FLIPPED]}) / _FLIPPED}
