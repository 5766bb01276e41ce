"""Each comment of technical_debt at a random place among 2,000 words of comments without debt.

The other comments come from the same file as the row, so no test text holds one from the pool.
"""

import re
from collections.abc import Sequence
from functools import partial

import numpy as np

from adaicl_backend.json_type import Json
from adaicl_core.simulation import Plan, Rows, simulate
from benchmarks.evidence.bench import POOL_SIZE, Bench, point_at, print_table
from benchmarks.evidence.real import cell

SETS, SEEDS = ("alone", "among-any", "among-plain"), 3
_WORDS, _TEST_SIZE, _LABELS, _NO_DEBT = 2000, 500, (0, 30, 100), 1
_NOTE = re.compile("todo|fixme|xxx", re.IGNORECASE)  # of a bug or a missing feature


def run(bench: Bench, sets: Sequence[str], seeds: int) -> None:
    rows = []
    for name in sets:
        found = bench.once(f"long-{name}-{seeds}-seeds", partial(_measure, bench, name, seeds))
        rows.append([name, *(cell([point_at(found, labels)]) for labels in _LABELS)])
    print_table(["Accuracy / macro-F1", *map(str, _LABELS)], rows)


def _measure(bench: Bench, name: str, seeds: int) -> Json:
    dataset = bench.dataset("technical_debt", None, None)
    assert dataset.test
    pool, test = _buried(dataset.pool, POOL_SIZE, name), _buried(dataset.test, _TEST_SIZE, name)
    pools, bulk = list(map(pool.drawn, range(seeds))), bench.simulator.reader(dataset.question)
    return simulate(Plan(max(_LABELS)), pools, test, bulk).report()


def _buried(rows: Rows, count: int, name: str) -> Rows:
    first, rng = rows.only(list(rows.items)[:count]), np.random.default_rng(0)
    if name == "alone":
        return first
    others = [text for (text,), label in rows.examples() if label == _NO_DEBT]
    others = [text for text in others if name == "among-any" or not _NOTE.search(text)]
    for row, (text,) in first.items.items():
        drawn = [others[at] for at in rng.permutation(len(others))]
        drawn = drawn[: np.searchsorted(np.cumsum([len(one.split()) for one in drawn]), _WORDS) + 1]
        drawn.insert(rng.integers(len(drawn) + 1), text)
        first.items[row] = ("\n".join(drawn),)
    return first
