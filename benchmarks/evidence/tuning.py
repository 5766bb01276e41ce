"""LM-BFF's methods beside the blend, and whether well-chosen labels also tune better."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Sequence
from functools import partial

import numpy as np

from adaicl_backend.cli.tune import Recipe, TuningJob
from adaicl_backend.json_type import Json
from adaicl_backend.tables.labelled import Dataset
from adaicl_core.finetune import DEFAULT_BACKBONE, MethodName, Objective, SearchWidths, splits
from adaicl_core.finetune.options import DRAWS
from adaicl_core.learning.learner import Learner
from adaicl_core.learning.pool import Pool
from adaicl_core.selection import DEFAULT_STRATEGY, STRATEGIES
from adaicl_core.simulation import Plan
from benchmarks.evidence.bench import TEST_SIZE, Bench, print_table

SETS, SEEDS = ("sst2", "mnli", "stsb"), 2
_SHOTS, _CHOSEN_SEEDS = 16, 5
# The manual prompts of Gao et al., and their RoBERTa-large figures.
_PROMPTS = {
    "sst2": ("{text} It was {mask}.", "negative=terrible,positive=great"),
    "mnli": ("{text} ? {mask} , {text2}", "entailment=Yes,neutral=Maybe,contradiction=No"),
    "stsb": ("{text} {mask} , {text2}", "low=No,high=Yes"),
}
_LARGE: dict[str, dict[MethodName, float]] = {
    "sst2": {
        "zero-shot": 83.6,
        "in-context": 84.8,
        "head": 81.4,
        "prompt": 92.7,
        "prompt-demo": 92.6,
        "auto": 92.3,
    },
    "mnli": {"head": 45.8, "prompt": 68.3},
    "stsb": {"head": 53.5, "prompt": 71.0},
}


def run(bench: Bench, sets: Sequence[str], seeds: int) -> None:
    rows: list[list[str | float]] = []
    for name in (name for name in sets if name in _LARGE):
        for method, large in _LARGE[name].items():
            tuned = partial(_by_protocol, bench, name, method)
            runs = [
                bench.once(f"tune-{name}-{method}-{s}", partial(tuned, s)) for s in range(seeds)
            ]
            rows.append([name, method, _spread(runs), large])
            for found in runs if method == "auto" else ():
                print(json.dumps(found, indent=1))
        blended = partial(_blend, bench, name)
        runs = [bench.once(f"tune-{name}-blend-{s}", partial(blended, s)) for s in range(seeds)]
        rows += [[name, f"blend, {part}", _spread(runs, part), ""] for part in runs[0]]
    print_table(["Set", "Method", "Ours", "RoBERTa-large"], rows)
    if "sst2" in sets:
        _compare_choices(bench, "sst2")
        print(bench.once(f"tune-sst2-timed-{os.cpu_count()}-cores", partial(_timed, bench, "sst2")))


def _job(bench: Bench, dataset: Dataset, name: str, method: MethodName, seed: int) -> TuningJob:
    """The search gets no manual prompt to start from."""
    template, words = (None, None) if method == "auto" else _PROMPTS[name]
    recipe = Recipe(method, DEFAULT_BACKBONE, template, words, _SHOTS, None, DRAWS, SearchWidths())
    return TuningJob(bench.settings, dataset, recipe, [seed])


def _by_protocol(bench: Bench, name: str, method: MethodName, seed: int) -> Json:
    job = _job(bench, bench.dataset(name), name, method, seed)
    found: Json = job.run(None, None, is_protocol=True, only_estimate=False)["runs"][0]
    return found


def _blend(bench: Bench, name: str, seed: int) -> Json:
    """With none of the split's labels, with those that tuning trains on, and with dev's too."""
    dataset = bench.dataset(name)
    task, examples = dataset.question, dataset.pool.examples()
    assert dataset.test
    bulk, (items, truth) = bench.simulator.reader(task), zip(*dataset.test.examples(), strict=True)
    pool, asked = bulk.read_pool(dataset.pool.items.values()), bulk.read(items)
    learner = Learner(Pool(task, pool, bulk.reader.prompter.names), STRATEGIES[DEFAULT_STRATEGY])
    split = splits.few_shot(
        Objective.of(task, dataset.pool.labels.values()), examples, _SHOTS, seed
    )
    scores = {}
    for part, added in {"no label": [], "train": split.train, "train and dev": split.dev}.items():
        for item, label in added:
            learner.teach(item, pool[item], label)
        guesses = dict(zip(asked, learner.guess(asked), strict=True))
        scores[part] = 100 * task.score([guesses[item].label for item in items], truth)
    return scores


def _compare_choices(bench: Bench, name: str) -> None:
    """All the labels are trained on and none held out, as with a project's."""
    dataset, rows = bench.dataset(name), list[list[str | float]]()

    def tuned(picked: list[int], seed: int) -> Json:
        own = Dataset(dataset.question, dataset.pool.only(picked), dataset.test, [], dataset.layout)
        job = _job(bench, own, name, "prompt", seed)
        found: Json = job.run(None, None, is_protocol=False, only_estimate=False)["runs"][0]
        return found

    for strategy in (DEFAULT_STRATEGY, "random"):
        plan = Plan(2 * _SHOTS, strategy, whole_curve=False)
        report = bench.simulated(name, plan, _CHOSEN_SEEDS)
        runs = [
            bench.once(f"tune-{name}-chosen-{strategy}-{seed}", partial(tuned, picked, seed))
            for seed, picked in enumerate(report["picked"])
        ]
        rows.append([strategy, _spread(runs), f"{report['score']:.1f} ± {report['std']:.1f}"])
    print_table([f"{2 * _SHOTS} labels chosen by", "Tuned", "Blend"], rows)


def _timed(bench: Bench, name: str) -> Json:
    """The whole command, from its start."""
    folder, (template, words) = bench.folder / name, _PROMPTS[name]
    command = [sys.executable, "-m", "adaicl_backend.cli", "tune", str(folder / "pool.jsonl")]
    command += [f"--test={folder / 'test.jsonl'}", f"--config={folder / 'config.xml'}"]
    command += [f"--template={template}", f"--label-words={words}", f"--test-size={TEST_SIZE}"]
    started = time.perf_counter()
    _, status, usage = os.wait4(subprocess.Popen([*command, "--seeds=1"]).pid, 0)
    assert not status
    return {"seconds": time.perf_counter() - started, "peak_gb": usage.ru_maxrss / 1e6}


def _spread(runs: Sequence[Json], key: str = "score") -> str:
    scores = [found[key] for found in runs]
    return f"{np.mean(scores):.1f} ± {np.std(scores):.1f}"
