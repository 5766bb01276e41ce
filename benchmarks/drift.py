"""How well `adaicl predict` tells one set's texts from another's, for each pair of the real sets.

    python -m benchmarks.drift FOLDER [--labellers DIR]

A full labeller is made from 1,000 random rows of each pool, with 100 labels. `--labellers` takes
saved ones of any kind instead, from a folder that has one under each set's name. Each test text is
read once, and files are drawn from those readings. A foreign text's label is left out of the
comparison, which can only make its alarm rarer.
"""

import argparse
import random
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

import numpy as np

from adaicl_backend.predicting.drift import DriftCheck
from adaicl_backend.predicting.notes import KEY, ProjectNotes
from adaicl_backend.predicting.opening import open_labeller
from adaicl_backend.predicting.row_labeller import Chunk, Options, RowLabeller, RowOutcome
from adaicl_backend.runtime.models import device_for
from adaicl_backend.settings import load_settings
from adaicl_backend.tables.labelled import Dataset
from adaicl_core.drift import Survey
from adaicl_core.learning.learner import Learner
from adaicl_core.progress import silent
from adaicl_core.saved import ModelNames, Saved, SavedQuestion, write_folder
from adaicl_core.selection import DEFAULT_STRATEGY, STRATEGIES
from adaicl_core.types import Item
from benchmarks.evidence.bench import Bench, pool_of, print_table
from benchmarks.evidence.real import SETS
from benchmarks.simulator import Simulator

_POOL, _LABELS = 1000, 100
_OWN_SIZES, _OWN_DRAWS = (30, 100, 300, 100_000), 20  # the largest repeats its texts
_FOREIGN_SIZES, _MIXED_SIZES, _DRAWS = (20, 500), (100, 500), 5
_FOREIGN_LABELLED = 10  # of each other set, to compare confidences


class Trial:
    """One labeller, and what it makes of every set's test texts."""

    def __init__(self, labeller: RowLabeller, own: Sequence[Item], every: Sequence[Item]) -> None:
        labeller.load()
        assert labeller.reference
        self._labeller, self._reference = labeller, labeller.reference
        self._vectors = dict(zip(every, labeller.vectors(every), strict=True))
        self.outcomes = dict(zip(own, self.label(own, Survey()), strict=True))

    def label(self, items: Sequence[Item], survey: Survey) -> list[RowOutcome]:
        return self._labeller.label(Chunk(list(items), {}, survey))

    def confidence(self, outcomes: Sequence[RowOutcome]) -> float:
        at = list(self._labeller.added.main).index("confidence")
        return fmean(one.cells[at] for one in outcomes)

    def file(self, rows: Sequence[Item]) -> tuple[bool, list[bool], Survey]:
        """Whether it raises the alarm, and each row's mark."""
        check, distinct = DriftCheck(self._reference), list(dict.fromkeys(rows))
        sample = check.draw(rows, len(rows), lambda item: item)
        survey = self._reference.survey([self._vectors[item] for item in sample])
        vectors = np.array([self._vectors[item] for item in distinct])
        marks = (self._reference.familiarity(vectors, survey.groups) < 1).tolist()
        found = {
            item: self.outcomes.get(item, RowOutcome([], True))._replace(is_unfamiliar=mark)
            for item, mark in zip(distinct, marks, strict=True)
        }
        marked = [bool(one.is_unfamiliar) for one in check.watching(map(found.__getitem__, rows))]
        return bool(check.differences()), marked, survey


def save_full(bench: Bench, dataset: Dataset, seed: int, folder: Path) -> None:
    rows, settings = dataset.pool, bench.settings
    drawn = random.Random(seed).sample(list(rows.items), min(_POOL, len(rows.items)))
    pool = pool_of(bench.simulator.reader(dataset.question), map(rows.items.__getitem__, drawn))
    learner = Learner(pool, STRATEGIES[DEFAULT_STRATEGY])
    for row in drawn[:_LABELS]:
        learner.teach(item := rows.items[row], pool.readings[item], rows.labels[row])
    precision, control = device_for(settings).precision, dataset.layout.form.driver.control
    names = ModelNames(embedder=settings.embedder, model=settings.model, precision=precision)
    question = SavedQuestion(control.name, control.label_names, learner)
    notes = {KEY: ProjectNotes(layout=dataset.layout).model_dump()}
    write_folder(folder, Saved(names, [question], notes).files(""))


def measure(
    trial: Trial, name: str, tests: dict[str, list[Item]], rng: random.Random
) -> dict[tuple[str, str], list[float]]:
    """Each figure's values, by its name and the set that the file's telling rows are from."""
    found, own = defaultdict[tuple[str, str], list[float]](list), tests[name]
    for size in _OWN_SIZES * _OWN_DRAWS:
        alarm, marks, _ = trial.file((rng.sample if size < len(own) else rng.choices)(own, k=size))
        found[f"Alarm, {size:,} own rows", name].append(alarm)
        found["Own rows marked", name].append(fmean(marks))
    found["Confidence, own rows", name].append(trial.confidence(list(trial.outcomes.values())))
    for other, theirs in ((other, one) for other, one in tests.items() if other != name):
        for size in _FOREIGN_SIZES * _DRAWS:
            alarm, marks, _ = trial.file(rng.sample(theirs, size))
            found[f"Alarm, {size} foreign rows", other].append(alarm)
        for size in _MIXED_SIZES * _DRAWS:
            foreign = rng.sample(theirs, size // 5)
            alarm, marks, survey = trial.file(foreign + rng.sample(own, size - len(foreign)))
            found[f"Alarm, a fifth of {size} foreign", other].append(alarm)
            found[f"Foreign rows marked, of {size}", other].append(fmean(marks[: len(foreign)]))
            found["Own rows marked beside them", other].append(fmean(marks[len(foreign) :]))
        outcomes = trial.label(theirs[:_FOREIGN_LABELLED], survey)
        found["Confidence, foreign rows", other].append(trial.confidence(outcomes))
    return found


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.drift", description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--labellers", type=Path)
    parser.add_argument("--sets", nargs="+", default=SETS)
    parser.add_argument("--seeds", type=int, default=1, help="each makes another project")
    options, settings = parser.parse_args(), load_settings()
    figures = defaultdict[str, dict[tuple[str, str], list[float]]](lambda: defaultdict(list))
    with tempfile.TemporaryDirectory() as work:
        bench = Bench(options.folder, Path(work), settings, Simulator(settings, silent))
        sets = {name: bench.dataset(name, None, None) for name in options.sets}
        tests = {name: list(one.test.items.values()) for name, one in sets.items() if one.test}
        every = [item for own in tests.values() for item in own]
        for name, seed in ((name, seed) for name in sets for seed in range(options.seeds)):
            folder = options.labellers / name if options.labellers else bench.out / f"{name}{seed}"
            if not options.labellers:
                save_full(bench, sets[name], seed, folder)
            trial = Trial(open_labeller(folder, settings, Options()), tests[name], every)
            for (figure, other), values in measure(trial, name, tests, random.Random(seed)).items():
                figures[figure][name, other] += values
    rows = []
    for figure, pairs in figures.items():
        means = {pair: 100 * fmean(values) for pair, values in pairs.items()}
        ends = (end(means, key=means.__getitem__) for end in (min, max))
        named = (f"{means[pair]:.1f} ({' given '.join(dict.fromkeys(pair))})" for pair in ends)
        rows.append([figure, f"{fmean(means.values()):.1f}", *named])
    print_table(["In percent", "Mean", "Lowest", "Highest"], rows)


if __name__ == "__main__":
    main()
