"""Count how often each figure holds in untidy projects, and print the tables.

Finished runs are kept in --out, so the same command goes on where it stopped.
"""

import argparse
import json
from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path
from statistics import fmean

import numpy as np

from adaicl_backend.settings import load_settings
from adaicl_backend.tables.labelled import load_dataset
from adaicl_core.progress import silent
from benchmarks.evidence import real
from benchmarks.evidence.bench import print_table
from benchmarks.simulator import Simulator
from benchmarks.untidy.jobs import Measures, label_and_count, search
from benchmarks.untidy.people import COUNT, EVENTS, OTHER_MODELS, People
from benchmarks.untidy.world import MODELS, World, made_up

CELLS = {"none": (), **{event: (event,) for event in EVENTS}, "all": EVENTS}
CELLS[OTHER_MODELS] = (*(event for event in EVENTS if event != "looks"), OTHER_MODELS)
CELLS |= {COUNT: (COUNT,), "large count": (COUNT, "repeats", "large project", "import")}
_TEXTS, _LARGE_TEXTS, _SEARCHED_TEXTS = 400, 2000, 400
_COLUMNS = {
    "share": "Shares",
    "accuracy": "Accuracy",
    "precision": "Precision",
    "recall": "Recall",
    "rare": "Rare classes",
    "lead": "Lead over a source",
    "acceptance": "Over the error",
    "search": "Search under",
    "stop": "Wrong stop",
    "share width": "Width of shares",
    "search stops": "Searches that stop",
}


def one_run(events: Sequence[str], model: str, seed: int, folder: Path | None = None) -> Measures:
    """`model` is a set's name if there is a `folder`."""
    rng, own = np.random.default_rng([seed, *model.encode(), len(events)]), frozenset(events)
    make: Callable[[int], World] = partial(made_up, model, rng=rng)
    if folder:
        make = partial(_drawn, _real(folder / model), rng=rng)
    found = label_and_count(
        People(make(_LARGE_TEXTS if "large project" in own else _TEXTS), own, rng)
    )
    return found | search(People(make(_SEARCHED_TEXTS), own, rng), settles=bool(rng.integers(2)))


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.untidy", description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?", help="of real sets; default: made-up ones")
    parser.add_argument("--cells", nargs="+", choices=CELLS, default=list(CELLS))
    parser.add_argument("--runs", type=int, default=400, help="a cell; the models take turns")
    parser.add_argument("--out", type=Path, default=Path("benchmarks/results"))
    options = parser.parse_args()
    models, runs = real.SETS if options.folder else MODELS, dict[str, list[Measures]]()
    options.out.mkdir(parents=True, exist_ok=True)
    for cell in options.cells:
        path = options.out / f"untidy-{'real' if options.folder else 'made-up'}-{cell}.jsonl"
        with path.open("a+") as file:
            file.seek(0)
            runs[cell] = done = list(map(json.loads, file))[: options.runs]
            for seed in range(len(done), options.runs):
                done.append(one_run(CELLS[cell], models[seed % len(models)], seed, options.folder))
                print(json.dumps(done[-1], default=bool), file=file, flush=True)
    by_model = {
        model: [run for own in runs.values() for run in own[at :: len(models)]]
        for at, model in enumerate(models)
    }
    for title, groups in (("Event", runs), ("Model", by_model)):
        rows = [[name, *(_mean(own, key) for key in _COLUMNS)] for name, own in groups.items()]
        print_table([title, *_COLUMNS.values()], rows)


def _mean(runs: Sequence[Measures], key: str) -> float | str:
    values = [value for run in runs for value in run.get(key, ())]
    return 100 * fmean(values) if values else ""


@cache
def _real(folder: Path) -> World:
    dataset = load_dataset(folder / "pool.jsonl", None, folder / "config.xml")
    bulk = Simulator(load_settings(), silent).reader(dataset.question)
    labels = dict(dataset.pool.examples())
    readings, truth = bulk.read_pool(labels), np.array(list(labels.values()))
    order = np.argsort(-np.bincount(truth, minlength=len(dataset.question.options)))
    world = World(list(readings.values()), truth, bulk.reader.prompter.names)
    return World(
        list(world.seen_as(order.tolist()).values()), np.argsort(order)[truth], world.names[order]
    )


def _drawn(world: World, size: int, rng: np.random.Generator) -> World:
    rows = rng.permutation(len(world.truth))[:size]
    return World([world.readings[row] for row in rows], world.truth[rows], world.names)


if __name__ == "__main__":
    main()
