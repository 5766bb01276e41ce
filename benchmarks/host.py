"""Time the first read with models that cost nothing. No GPU can read faster than this.

The prompts, the real tokenizer and the store on disk are all counted.
"""

import argparse
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from adaicl_backend.runtime.models import load
from adaicl_backend.storage.store import Store
from adaicl_backend.tables.labelled import load_dataset
from adaicl_core.models import DEFAULT_MODEL, Embedder, Role
from adaicl_core.models.answer_tree import Tokens
from adaicl_core.models.batches import padded
from adaicl_core.models.device import Device
from adaicl_core.models.model_set import ModelSet
from adaicl_core.models.transformers_model import TransformersModel
from adaicl_core.questions import Question
from adaicl_core.sources.bulk import BulkReader
from adaicl_core.sources.reader import Reader
from adaicl_core.types import Floats, Item, Scores

_EMBEDDING, _STATE = 384, 768  # the default models' widths


class FreeEmbedder(Embedder):
    """Gives every text the same vector."""

    name = identity = "free"

    def load(self) -> None:
        pass

    def garbled_share(self, text: str) -> float:
        return 0.0

    def embed(self, texts: Sequence[str]) -> Floats:
        return np.ones((len(texts), _EMBEDDING), dtype=np.float32)


class FreeNetwork:
    """Pads its rows as if for a device, and gives each the same scores."""

    def score(self, rows: Sequence[Tokens], answers: Sequence[Tokens]) -> list[Scores]:
        padded(rows, "right", torch.device("cpu"))
        table = np.ones((len(rows), _STATE), dtype=np.float32)
        return [Scores(row[: len(answers)], row, encoded=row) for row in table]


def read_freely(model: TransformersModel, question: Question, items: list[Item]) -> None:
    """The model is loaded, and loses its network."""
    model._network, model.is_on_gpu = FreeNetwork(), True
    models = ModelSet(FreeEmbedder(), model, load=lambda *_: None)
    with tempfile.TemporaryDirectory() as store:
        BulkReader(Reader(question, models, Store(Path(store)).cache)).read_pool(items)


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.host", description=__doc__)
    parser.add_argument("folder", type=Path, help="with config.xml and pool.jsonl")
    folder = parser.parse_args().folder
    dataset = load_dataset(folder / "pool.jsonl", None, folder / "config.xml")
    items = list(dataset.pool.items.values())
    model = TransformersModel(DEFAULT_MODEL, Device("cpu", torch.float32))
    load(model, Role.LANGUAGE_MODEL)
    start, used = time.perf_counter(), time.process_time()
    read_freely(model, dataset.question, items)
    rates = len(items) / (time.perf_counter() - start), len(items) / (time.process_time() - used)
    print("{:,.0f} texts a second, and {:,.0f} a second of processor time.".format(*rates))


if __name__ == "__main__":
    main()
