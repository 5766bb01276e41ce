"""What a chatbot's column adds, what a bad column costs, and what a budget of requests keeps."""

from collections.abc import Sequence
from functools import partial
from statistics import fmean

import numpy as np

from adaicl_backend.json_type import Json
from adaicl_backend.tables.labelled import Dataset, load_dataset
from adaicl_core.simulation import Plan, simulate
from adaicl_core.simulation.opinions import alone
from adaicl_core.sources.answers import AnswerSource
from adaicl_core.types import Floats, Item
from benchmarks.evidence.bench import Bench, point_at, print_table

SETS, SEEDS = ("politeness", "persuasion", "fomc_chatbot"), 8
_COLUMN, _LABELS = "chatgpt", (0, 30, 100)
_RIGHT = {"always wrong": 0.0, "95% right": 0.95}
_ON_TEST, _ON_REST = ("none", _COLUMN, "shuffled", *_RIGHT), ("none", _COLUMN, "a third")


def run(bench: Bench, sets: Sequence[str], seeds: int) -> None:
    datasets = {name: _dataset(bench, name) for name in sets}
    own = [alone(d.opinions[0], d.question, d.pool, d.test)["macro_f1"] for d in datasets.values()]
    print_table(["Macro-F1", *sets, "Mean"], [[f"{_COLUMN} alone", *own, fmean(own)]])
    for scored, kinds in (("test rows", _ON_TEST), ("the rest of the pool", _ON_REST)):
        rows: list[list[str | float]] = []
        for kind in kinds:
            reports = [
                [
                    bench.once(
                        f"opinions-{name}-{kind}-{scored}-seed-{seed}",
                        partial(_report, bench, dataset, kind, seed, kinds is _ON_TEST),
                    )
                    for seed in range(seeds)
                ]
                for name, dataset in datasets.items()
            ]
            for labels in _LABELS:
                each = [fmean(point_at(one, labels)["macro_f1"] for one in own) for own in reports]
                rows.append([kind, str(labels), *each, fmean(each)])
        print_table([f"Macro-F1 on {scored}", "Labels", *sets, "Mean"], rows)


def _dataset(bench: Bench, name: str) -> Dataset:
    files = (bench.folder / name / file for file in ("pool.jsonl", "test.jsonl", "config.xml"))
    return load_dataset(*files, opinions=[_COLUMN])


def _report(bench: Bench, dataset: Dataset, kind: str, seed: int, has_test: bool) -> Json:
    pool = dataset.pool.drawn(seed)
    plan = Plan(
        max(_LABELS),
        opinions=() if kind == "none" else (_column(dataset, kind, np.random.default_rng(seed)),),
        opinion_budget=len(pool.items) // 3 if kind == "a third" else None,
    )
    test, bulk = dataset.test if has_test else None, bench.simulator.reader(dataset.question)
    return simulate(plan, [pool], test, bulk).report()


def _column(dataset: Dataset, kind: str, rng: np.random.Generator) -> AnswerSource:
    (recorded,), classes = dataset.opinions, len(dataset.question.options)
    if kind == "shuffled":
        said = rng.permutation(list(recorded.said.values()))
        return AnswerSource(kind, dict(zip(recorded.said, said, strict=True)))
    if kind not in _RIGHT:
        return recorded
    made = dict[Item, Floats]()
    for rows in filter(None, (dataset.pool, dataset.test)):
        truth = np.array(list(rows.labels.values()))
        is_wrong = rng.permutation(len(truth)) >= round(_RIGHT[kind] * len(truth))
        given = (truth + is_wrong * rng.integers(1, classes, len(truth))) % classes
        made.update(zip(rows.items.values(), np.eye(classes)[given], strict=True))
    return AnswerSource(kind, made)
