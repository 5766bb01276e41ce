"""Time a new project until it is ready, with models that cost nothing. No GPU can be faster.

It runs the server's own steps under the default settings. The texts, the prompts, the real
tokenizer, the store on disk, every build of the pool and every ranking are counted. Label Studio's
own time is not, and nor is what the server does once, at its start.
"""

import argparse
import json
import tempfile
import time
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any, cast

import numpy as np
import torch

from adaicl_backend.labeling import parse_config
from adaicl_backend.project.session import Session
from adaicl_backend.project.sync.tasks import Texts
from adaicl_backend.runtime.allocator import tune_allocator
from adaicl_backend.runtime.models import Models, load
from adaicl_backend.runtime.presets import for_texts
from adaicl_backend.runtime.scheduler import Urgency
from adaicl_backend.runtime.services import Services
from adaicl_backend.runtime.warming import warm_up
from adaicl_backend.settings import Settings
from adaicl_backend.storage.store import Store
from adaicl_backend.studio.records import Task
from adaicl_core.models import DEFAULT_MODEL, Embedder, Role
from adaicl_core.models.answer_tree import Tokens
from adaicl_core.models.batches import padded
from adaicl_core.models.device import Device
from adaicl_core.models.transformers_model import TransformersModel
from adaicl_core.types import Floats, Scores

_EMBEDDING, _STATE = 384, 768  # the default models' widths
_DISTINCT, _TOPICS = 2**14, 50


def _unit_rows(width: int) -> Floats:
    """Around some topics, since equal or even vectors would make other work for the graph."""
    rng = np.random.default_rng(width)
    rows = rng.normal(size=(_DISTINCT, width))
    rows += rng.normal(size=(_TOPICS, width))[rng.integers(_TOPICS, size=_DISTINCT)] / 2
    return np.asarray(rows / np.linalg.norm(rows, axis=1, keepdims=True), dtype=np.float32)


class FreeEmbedder(Embedder):
    """Looks each text's vector up in a table."""

    name = identity = "free"

    def __init__(self) -> None:
        self._table = _unit_rows(_EMBEDDING)

    def load(self) -> None:
        pass

    def garbled_share(self, text: str) -> float:
        return 0.0

    def embed(self, texts: Sequence[str]) -> Floats:
        return self._table[[zlib.crc32(text.encode()) % _DISTINCT for text in texts]]


class FreeNetwork:
    """Pads its rows as if for a device, and looks their states up in a table."""

    def __init__(self) -> None:
        self._table = _unit_rows(_STATE)

    def score(self, rows: Sequence[Tokens], answers: Sequence[Tokens]) -> list[Scores]:
        padded(rows, "right", torch.device("cpu"))
        states = self._table[[hash(row) % _DISTINCT for row in rows]]
        return [Scores(30 * row[: len(answers)], row, encoded=row) for row in states]


def make_ready(config: str, tasks: list[Task], models: Models, store: Path) -> Session:
    """What the server's threads do between the listing and the state "ready", in turn."""
    settings, form, changes = (
        Settings().model_copy(update={"data_dir": store}),
        parse_config(config),
        list[None](),
    )
    services = Services(settings, cast(Any, None), Store(store), models)
    session = Session(1, form, settings.for_project(None), services, lambda: changes.append(None))
    for_texts(settings, (texts := Texts(form, tasks)).tasks_of)
    session.replace_tasks(texts, tasks)
    while session.step(Urgency.QUEUE) or (not session.is_read() and session.step(Urgency.POOL)):
        if changes:
            changes.clear()
            session.ranking()
    return session


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.host", description=__doc__)
    parser.add_argument("folder", type=Path, help="with config.xml and pool.jsonl")
    parser.add_argument("--tasks", type=int, default=10_000)
    options = parser.parse_args()
    config = (options.folder / "config.xml").read_text(encoding="utf-8")
    rows = (options.folder / "pool.jsonl").read_bytes().splitlines()[: options.tasks]
    tasks = [Task(id=number, data=json.loads(row)) for number, row in enumerate(rows, 1)]
    tune_allocator()
    warm_up(Settings())
    model = TransformersModel(DEFAULT_MODEL, Device("cpu", torch.float32))
    load(model, Role.LANGUAGE_MODEL)
    model._network, model.is_on_gpu = FreeNetwork(), True
    models = Models(FreeEmbedder(), model, cast(Any, None))
    models.ready = set(Role)
    with tempfile.TemporaryDirectory() as store:
        start, used = time.perf_counter(), time.process_time()
        count = len(make_ready(config, tasks, models, Path(store)).study.pool or ())
        rates = count / (time.perf_counter() - start), count / (time.process_time() - used)
    print(f"A pool of {count:,} texts was ready at")
    print("{:,.0f} texts a second, and {:,.0f} a second of processor time.".format(*rates))


if __name__ == "__main__":
    main()
