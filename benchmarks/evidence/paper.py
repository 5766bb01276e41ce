"""The AdaICL paper's protocol (its Appendix B), with k-shot prompting alone."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from adaicl_backend.json_type import Json
from adaicl_core.selection import SelectionOptions
from adaicl_core.selection.kmeans import representatives
from adaicl_core.simulation import Plan, simulate
from benchmarks.evidence.bench import Bench, print_table

SETS = ("agnews", "trec", "sst2", "amazon", "rte", "mrpc", "mnli")
SEEDS = 3
_STRATEGIES = ("random", "hardest", "vote-k", "adaicl-base", "adaicl", "adaicl-plus")
_ROWS, _CANDIDATES, _TEST_ROWS, _START, _BUDGET, _SHOTS = 3000, 310, 256, 10, 20, 5


def run(bench: Bench, sets: Sequence[str], seeds: int) -> None:
    def scores(name: str, strategy: str) -> list[float]:
        measures = {seed: partial(_measure, bench, name, strategy, seed) for seed in range(seeds)}
        return [
            bench.once(f"paper-{name}-{strategy}-seed-{seed}", measure)["score"]
            for seed, measure in measures.items()
        ]

    by_set = [{strategy: scores(name, strategy) for strategy in _STRATEGIES} for name in sets]
    rows: list[list[str | float]] = []
    for strategy in _STRATEGIES:
        found = [column[strategy] for column in by_set]
        cells = [f"{np.mean(runs):.1f} ± {np.std(runs):.1f}" for runs in found]
        rows.append([strategy, *cells, float(np.mean(found))])
    print_table(["Strategy", *sets, "Mean"], rows)


def _measure(bench: Bench, name: str, strategy: str, seed: int) -> Json:
    dataset = bench.dataset(name, pool=_ROWS, test=None)
    assert dataset.test
    bulk, numbers = bench.simulator.reader(dataset.question), np.array(list(dataset.pool.items))
    readings = bulk.read(dataset.pool.items.values(), bulk.reader.quick)
    points = np.stack([readings[item].embedding for item in dataset.pool.items.values()])
    pool = dataset.pool.only(sorted(numbers[representatives(points, _CANDIDATES, seed)].tolist()))
    shuffled = np.random.default_rng(seed).permutation(list(dataset.test.items))
    test = dataset.test.only(shuffled[:_TEST_ROWS].tolist())
    options = SelectionOptions(start=_START, strategy_budget=_BUDGET, seed=seed)
    plan = Plan(_START + _BUDGET, strategy, options, "icl", _SHOTS, whole_curve=False)
    return simulate(plan, [pool], test, bulk).report()
