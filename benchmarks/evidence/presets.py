"""The large preset beside the default one, and taking over from it, on the six real tasks."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from adaicl_backend.json_type import Json
from adaicl_backend.settings import Preset, Settings
from adaicl_backend.tables.labelled import Dataset
from adaicl_core.learning.contest import Standing, is_test_due, standing
from adaicl_core.progress import silent
from adaicl_core.questions.metrics import macro_f1
from adaicl_core.simulation import Plan, Rows, simulate
from adaicl_core.simulation.run import begin
from adaicl_core.sources.bulk import BulkReader
from adaicl_core.study import Study
from adaicl_core.types import Item, Reading
from benchmarks.evidence import real
from benchmarks.evidence.bench import Bench, point_at, print_table
from benchmarks.simulator import Simulator

SETS, SEEDS = real.SETS, 5
_PRESETS: tuple[Preset, ...] = ("english", "large")
_LABELS = (0, 30, 100)
_READ_AFTER = 20  # labels, which the smaller models pick while the larger ones read
# The preset that serves first, and its rival. The last pair shows what happens to a worse rival.
_CONTESTS = {
    "english alone": ("english",),
    "large alone": ("large",),
    "large beside english": ("english", "large"),
    "english beside large": ("large", "english"),
}


def run(bench: Bench, sets: Sequence[str], seeds: int) -> None:
    reports, benches = {}, dict[str, Bench]()
    for preset in _PRESETS:
        own = benches[preset] = replace(bench, simulator=Simulator(Settings(preset=preset), silent))
        reports[preset] = [_curve(own, preset, name, seeds) for name in sets]
    columns = [(preset, labels) for labels in _LABELS for preset in _PRESETS]
    points = [[point_at(one, labels) for one in reports[preset]] for preset, labels in columns]
    rows = [[name, *(real.cell([one[at]]) for one in points)] for at, name in enumerate(sets)]
    rows.append(["Mean", *map(real.cell, points)])
    print_table(["Accuracy / macro-F1", *(f"{p}, {labels}" for p, labels in columns)], rows)
    print_contests({name: _contests_of(benches, name, seeds) for name in sets})


def _curve(bench: Bench, preset: str, name: str, seeds: int) -> Json:
    def measure() -> Json:
        dataset = bench.dataset(name, test=None)
        pools = [dataset.pool.drawn(seed) for seed in range(seeds)]
        bulk = bench.simulator.reader(dataset.question)
        return simulate(Plan(max(_LABELS)), pools, dataset.test, bulk).report()

    report: Json = bench.once(f"preset-{preset}-{name}-{seeds}-seeds", measure)
    return report


def _contests_of(benches: Mapping[str, Bench], name: str, seeds: int) -> Json:
    def measure() -> Json:
        dataset = benches["english"].dataset(name, test=None)
        assert dataset.test
        items = [*dataset.pool.items.values(), *dataset.test.items.values()]
        bulks = {preset: one.simulator.reader(dataset.question) for preset, one in benches.items()}
        read = {preset: (bulk.read_pool(items), bulk) for preset, bulk in bulks.items()}
        return contests(dataset, read, seeds)

    found: Json = benches["english"].once(f"takeover-{name}-{seeds}-seeds", measure)
    return found


def contests(
    dataset: Dataset, read: Mapping[str, tuple[Mapping[Item, Reading], BulkReader]], seeds: int
) -> Json:
    """For each contest and seed: macro-F1 at 30 and 100 labels, and whether the rival serves."""
    assert dataset.test
    found: Json = {name: [] for name in _CONTESTS}
    for pool in map(dataset.pool.drawn, range(seeds)):
        studies = {preset: begin(Plan(max(_LABELS)), pool, *own) for preset, own in read.items()}
        for name, presets in _CONTESTS.items():
            found[name].append(_labelled([studies[one] for one in presets], pool, dataset.test))
    return found


def _labelled(studies: list[Study], pool: Rows, test: Rows) -> list[float]:
    """By the server's rule: the study that serves picks the tasks, and both learn each label."""
    scores, serving, found, tested_at = list[float](), 0, Standing(), 0
    for labels in range(1, max(_LABELS) + 1):
        (task,) = studies[serving].next_tasks(1)
        studies = [study.answered(task, pool.labels[task]) for study in studies]
        if len(studies) > 1 and labels >= _READ_AFTER and is_test_due(labels, tested_at):
            first, rival = (study.learner for study in studies)
            assert first
            assert rival
            found, tested_at = standing([(first, rival)], found), labels
            serving = 0 if found.is_worse else 1
        if labels in _LABELS:
            scores.append(_macro_f1(studies[serving], test))
    return [*scores, serving]


def _macro_f1(study: Study, test: Rows) -> float:
    assert study.predictor
    guesses = [one.label for one in study.predictor.predict(test.items.values(), study.readings)]
    truth = [test.labels[row] for row in test.items]
    return macro_f1(study.records.question.class_scores(guesses, truth)) or 0


def print_contests(by_set: Mapping[str, Json]) -> None:
    means = {
        name: 100 * np.mean([found[contest] for contest in _CONTESTS], axis=1)
        for name, found in by_set.items()
    }
    means["Mean"] = np.mean(list(means.values()), axis=0)
    for at, title in enumerate(("30 labels", "100 labels", "Runs in which the rival serves, %")):
        print_table([title, *_CONTESTS], [[name, *own[:, at]] for name, own in means.items()])
