"""How many flipped labels are among the most doubtful."""

from collections.abc import Sequence
from functools import partial
from itertools import islice
from statistics import fmean

import numpy as np

from adaicl_backend.json_type import Json
from adaicl_core.selection import SelectionOptions
from adaicl_core.simulation import Plan
from adaicl_core.simulation.run import begin, labelling
from benchmarks.evidence import real
from benchmarks.evidence.bench import Bench, print_table

SETS, SEEDS = real.SETS, 2
_POOL, _LABELS, _FLIPPED = 1500, 100, 10


def run(bench: Bench, sets: Sequence[str], seeds: int) -> None:
    def found(name: str, seed: int) -> float:
        measure = partial(_measure, bench, name, seed)
        return float(bench.once(f"doubts-{name}-{seed}", measure)["found"])

    shares = {name: 100 * fmean(found(name, seed) for seed in range(seeds)) for name in sets}
    print_table(["Set", "Flipped, %"], [*shares.items(), ("Mean", fmean(shares.values()))])


def _measure(bench: Bench, name: str, seed: int) -> Json:
    dataset, rng = bench.dataset(name, pool=_POOL, test=1), np.random.default_rng(seed)
    rows, bulk = dataset.pool.drawn(seed), bench.simulator.reader(dataset.question)
    plan = Plan(_LABELS, options=SelectionOptions(seed=seed), audit_share=0.2)
    study = begin(plan, rows, bulk.read_pool(rows.items.values()), bulk)
    *_, last = islice(labelling(study, rows, seed), _LABELS)
    labels, classes = dict(last.replies.labels), len(dataset.question.options)
    flipped = rng.permutation(list(labels))[:_FLIPPED].tolist()
    for row in flipped:
        labels[row] = int(labels[row] + rng.integers(1, classes)) % classes
    for row, label in labels.items():
        study = study.answered(row, label)
    review = study.make_review()
    assert review
    doubtful = set(review.doubted[:_FLIPPED])
    return {"found": len(doubtful & {rows.items[row] for row in flipped}) / _FLIPPED}
