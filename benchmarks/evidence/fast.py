"""What `adaicl predict --fast` gains in speed and loses in quality, at 100 labels."""

import json
import tempfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from statistics import fmean

from adaicl_backend.json_type import Json
from adaicl_backend.runtime.models import device_for
from adaicl_backend.tables.labelled import Dataset
from adaicl_core.learning.learner import Learner
from adaicl_core.learning.predictor import Predictor
from adaicl_core.learning.student import with_student
from adaicl_core.questions import Question
from adaicl_core.questions.metrics import macro_f1
from adaicl_core.saved import ModelNames, Saved, SavedQuestion, write_folder
from adaicl_core.selection import DEFAULT_STRATEGY, STRATEGIES
from adaicl_core.types import Answer
from benchmarks.evidence import real
from benchmarks.evidence.bench import Bench, pool_of, print_table
from benchmarks.saving.common import ADAICL, measured, rows_in, write_rows

_LARGE, _LARGE_ROWS = "agnews_large", 10_000
SETS = (*real.SETS, _LARGE)
SEEDS = 3
_POOL, _LABELS = 1000, 100  # the default working set


def run(bench: Bench, sets: Sequence[str], seeds: int) -> None:
    names = [name for name in sets if name != _LARGE]
    found = [bench.once(f"fast-{n}-{seeds}-seeds", partial(_on, bench, n, seeds)) for n in names]
    if found:
        figures = [list(one.values()) for one in found]
        rows = [[name, *own] for name, own in zip(names, figures, strict=True)]
        print_table(["Set", *found[0]], [*rows, ["Mean", *map(fmean, zip(*figures, strict=True))]])
    if _LARGE in sets:
        print(json.dumps(bench.once(f"fast-{_LARGE}", partial(_commands, bench))))


def _on(bench: Bench, name: str, seeds: int) -> Json:
    """On the test rows. The share that is left to the language model sets the speed."""
    dataset = bench.dataset(name, None, None)
    assert dataset.test
    items, truth = list(dataset.test.items.values()), list(dataset.test.labels.values())
    bulk, runs = bench.simulator.reader(dataset.question), []
    for seed in range(seeds):
        plain = Predictor(_taught(bench, dataset, seed), bulk)
        opinions = [predictor.predict(items) for predictor in (with_student(plain), plain)]
        fast, full = ([one.label for one in own] for own in opinions)
        left = 100 * fmean(not one.is_from_student for one in opinions[0])
        runs.append(_scores(dataset.question, full, fast, truth) | {"Left to the model, %": left})
    return {key: fmean(one[key] for one in runs) for key in runs[0]}


def _commands(bench: Bench) -> Json:
    """Whole runs of the command, on rows that are not in the labeller's pool."""
    dataset, settings = bench.dataset(_LARGE, None, None), bench.settings
    learner, names = _taught(bench, dataset, 0), list(dataset.question.answers)
    rows = [row for row, item in dataset.pool.items.items() if item not in learner.pool]
    asked, precision = dataset.pool.only(rows[:_LARGE_ROWS]), device_for(settings).precision
    models = ModelNames(embedder=settings.embedder, model=settings.model, precision=precision)
    found, answers = {}, []
    with tempfile.TemporaryDirectory() as folder:
        labeller, file, out = (Path(folder) / n for n in ("labeller", "in.jsonl", "out.jsonl"))
        write_folder(labeller, Saved(models, [SavedQuestion("label", names, learner)]).files(""))
        write_rows(file, [{"text": text} for (text,) in asked.items.values()])
        for name, flags in (("fast", ["--fast"]), ("full", [])):
            run = measured([*ADAICL, "predict", labeller, file, "--out", out, *flags])
            found[f"Seconds, {name}"] = run["seconds"]
            answers.append([names.index(row["label"]) for row in rows_in(out)])
    return found | _scores(dataset.question, answers[1], answers[0], list(asked.labels.values()))


def _taught(bench: Bench, dataset: Dataset, seed: int) -> Learner:
    """Each seed starts from another label."""
    rows = dataset.pool.only(list(dataset.pool.items)[:_POOL])
    bulk, labels = bench.simulator.reader(dataset.question), dict(rows.examples())
    pool = pool_of(bulk, labels)
    learner, picked = Learner(pool, STRATEGIES[DEFAULT_STRATEGY]), [pool.items[seed]]
    while len(learner.labels) < _LABELS:
        learner.teach(picked[0], pool.readings[picked[0]], labels[picked[0]])
        picked = learner.rank(1)
    return learner


def _scores(task: Question, full: list[Answer], fast: list[Answer], truth: list[Answer]) -> Json:
    found = {}
    for name, answers in (("full", full), ("fast", fast)):
        found[f"Accuracy, {name}"] = _agreement(answers, truth)
        found[f"Macro-F1, {name}"] = 100 * (macro_f1(task.class_scores(answers, truth)) or 0)
    return found | {"Agreement, %": _agreement(full, fast)}


def _agreement(one: list[Answer], other: list[Answer]) -> float:
    return 100 * fmean(a == b for a, b in zip(one, other, strict=True))
