"""The small model beside the full learner and SetFit, with the same 100 labels.

SetFit comes with the `peers` extra. Delete the files `small-speed-*` among the results to time the
models again without training them.
"""

import time
from collections.abc import Callable, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from statistics import fmean

from adaicl_backend.json_type import Json
from adaicl_backend.predicting.notes import KEY, ProjectNotes
from adaicl_backend.runtime.models import configured
from adaicl_backend.tables.labelled import Dataset
from adaicl_core.learning.predictor import Predictor
from adaicl_core.models.model_set import ModelSet
from adaicl_core.questions.metrics import macro_f1
from adaicl_core.saved import write_folder
from adaicl_core.saved.small import SmallManifest, small_files
from adaicl_core.simulation import Plan, Rows
from adaicl_core.simulation.run import begin, labelling
from adaicl_core.small.runner import Runner
from adaicl_core.sources.bulk import BulkReader
from adaicl_core.sources.cache import MemoryCache
from adaicl_core.sources.reader import Reader
from adaicl_core.study import Study
from adaicl_core.types import Answer, Item
from benchmarks.evidence import real
from benchmarks.evidence.bench import Bench, print_table

SETS, SEEDS = real.SETS, 1
_LABELS = 100
_SETFIT_BOUNDS = {"max_steps": 20, "max_length": 128}  # of its training
_TIMED, _TIMED_IN_FULL = 256, 64  # test rows


def run(bench: Bench, sets: Sequence[str], seeds: int) -> None:
    found = {name: list[Json]() for name in sets}
    for part, measure in (("ours", _ours), ("setfit", _setfit), ("speed", _speeds)):
        for name in sets:
            own = [
                bench.once(f"small-{part}-{name}-{seed}", partial(measure, bench, name, seed))
                for seed in range(seeds)
            ]
            found[name].append({key: fmean(one[key] for one in own) for key in own[0]})
    tables = {name: ours | setfit | speeds for name, (ours, setfit, speeds) in found.items()}
    figures = [list(one.values()) for one in tables.values()]
    rows = [[name, *own] for name, own in zip(sets, figures, strict=True)]
    means: list[str | float] = ["Mean", *map(fmean, zip(*figures, strict=True))]
    print_table(["Set", *tables[sets[0]]], [*rows, means])


def small_folder(bench: Bench, name: str, seed: int = 0) -> Path:
    """It is made if the results hold none."""
    bench.once(f"small-ours-{name}-{seed}", partial(_ours, bench, name, seed))
    return _place(bench, name, seed)


def _place(bench: Bench, name: str, seed: int) -> Path:
    return bench.out / f"small-{name}-{seed}"


def _taught(bench: Bench, name: str, seed: int) -> tuple[Dataset, Rows, Study]:
    """Also gives the test rows."""
    dataset = bench.dataset(name, None, None)
    pool, bulk = dataset.pool.drawn(seed), bench.simulator.reader(dataset.question)
    plan = Plan(_LABELS, names=tuple(dataset.layout.form.driver.class_names))
    study = begin(plan, pool, bulk.read_pool(pool.items.values()), bulk)
    assert dataset.test
    return dataset, dataset.test, next(islice(labelling(study, pool, seed), _LABELS - 1, None))


def _ours(bench: Bench, name: str, seed: int) -> Json:
    dataset, test, study = _taught(bench, name, seed)
    notes, start = {KEY: ProjectNotes(layout=dataset.layout).model_dump()}, time.process_time()
    files = small_files(study, list(dataset.layout.columns.values()), notes, study.bulk.progress)
    seconds, items = time.process_time() - start, list(test.items.values())
    write_folder(folder := _place(bench, name, seed), files)
    small = SmallManifest.read(folder).rule.predictions(Runner(files).outputs(items).logits)
    assert study.predictor
    return {
        **_scores("full", dataset, [one.label for one in study.predictor.predict(items)]),
        **_scores("small", dataset, [one.label for one in small]),
        "MB": sum(map(len, files.values())) / 1e6,
        "Processor seconds to train": seconds,
    }


def _setfit(bench: Bench, name: str, seed: int) -> Json:
    from benchmarks.evidence.peers import trained_setfit

    dataset, test, study = _taught(bench, name, seed)
    labels = study.replies.item_labels
    model = trained_setfit(bench, _texts(list(labels)), [*labels.values()], seed, **_SETFIT_BOUNDS)
    model.save_pretrained(f"{_place(bench, name, seed)}-setfit")
    return _scores("SetFit", dataset, model.predict(_texts(list(test.items.values()))).tolist())


def _speeds(bench: Bench, name: str, seed: int) -> Json:
    """Texts a second, with the models loaded and nothing cached."""
    from setfit import SetFitModel

    dataset, test, study = _taught(bench, name, seed)
    folder, by_length = _place(bench, name, seed), sorted(test.items.values(), key=_length)
    runner = Runner({path.name: path.read_bytes() for path in folder.iterdir()})
    rule, peer = SmallManifest.read(folder).rule, SetFitModel.from_pretrained(f"{folder}-setfit")
    embedder, model, _ = configured(bench.settings)
    reader = Reader(dataset.question, ModelSet(embedder, model), MemoryCache())
    assert study.learner
    full = Predictor(study.learner, BulkReader(reader))

    def rates(title: str, count: int, label: Callable[[list[Item]], object]) -> Json:
        items = [by_length[int((at + 0.5) * len(by_length) / count)] for at in range(count)]
        label([("A text to warm up with.",)])
        starts = time.process_time(), time.monotonic()
        label(items)
        return {
            f"{title}, texts a processor second": count / (time.process_time() - starts[0]),
            f"{title}, texts a second": count / (time.monotonic() - starts[1]),
        }

    return {
        **rates("Full", _TIMED_IN_FULL, full.predict),
        **rates("Small", _TIMED, lambda items: rule.predictions(runner.outputs(items).logits)),
        **rates("SetFit", _TIMED, lambda items: peer.predict(_texts(items))),
    }


def _scores(title: str, dataset: Dataset, answers: Sequence[Answer]) -> Json:
    assert dataset.test
    question, truth = dataset.question, list(dataset.test.labels.values())
    return {
        f"Accuracy, {title}": 100 * question.score(answers, truth),
        f"Macro-F1, {title}": 100 * (macro_f1(question.class_scores(answers, truth)) or 0),
    }


def _length(item: Item) -> int:
    return sum(map(len, item))


def _texts(items: Sequence[Item]) -> list[str]:
    return list(map("\n".join, items))
