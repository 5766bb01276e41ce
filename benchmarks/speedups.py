"""Time each of our own speed-ups against plain transformers, with all else equal.

The two ways take turns on one thread, and processor time is counted, so other work on the machine
matters little. A speed-up is worth its code if it saves a fifth.
"""

import argparse
import os
import tempfile
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any
from unittest.mock import patch

import torch

from adaicl_backend.runtime.allocator import tune_allocator
from adaicl_backend.storage.store import Store
from adaicl_backend.tables.labelled import load_dataset
from adaicl_core.models import DEFAULT_MODEL, t5
from adaicl_core.models.answer_tree import Tokens
from adaicl_core.models.device import best_device
from adaicl_core.models.model_set import ModelSet
from adaicl_core.models.tokenizer import PromptTokenizer
from adaicl_core.models.transformers_model import TransformersModel
from adaicl_core.sources.bulk import BulkReader
from adaicl_core.sources.reader import Reader
from benchmarks.evidence.bench import print_table
from benchmarks.host import FreeEmbedder, FreeNetwork

_ROUNDS, _SCORED, _READ = 3, 40, 4000


class PlainTokenizer(PromptTokenizer):
    """Asks transformers about every prompt."""

    def encode(self, prompts: Sequence[str]) -> list[Tokens]:
        found = self._tokenizer(list(prompts), add_special_tokens=False, verbose=False)
        return list(map(tuple, found["input_ids"]))


def _compared(name: str, *ways: Callable[[], object]) -> list[Any]:
    def seconds(way: Callable[[], object]) -> float:
        start = time.process_time()
        way()
        return time.process_time() - start

    rounds = [list(map(seconds, ways)) for _ in range(_ROUNDS)]
    plain, ours = map(median, zip(*rounds, strict=True))
    return [name, f"{plain:.2f}", f"{ours:.2f}", 100 * (1 - ours / plain)]


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.speedups", description=__doc__)
    parser.add_argument("folder", type=Path, help="with config.xml and pool.jsonl")
    folder = parser.parse_args().folder
    dataset = load_dataset(folder / "pool.jsonl", None, folder / "config.xml", pool_size=_READ)
    question, items = dataset.question, list(dataset.pool.items.values())
    os.environ["TOKENIZERS_PARALLELISM"] = "false"
    torch.set_num_threads(1)
    tune_allocator()
    plain, ours = (TransformersModel(DEFAULT_MODEL, best_device()) for _ in range(2))
    ours.load()
    with patch.object(t5, "tune_for_cpu"):
        plain.load()

    embedder, network = FreeEmbedder(), FreeNetwork()

    def read(fresh: list[PromptTokenizer]) -> None:
        ours._prompts = fresh.pop()
        models = ModelSet(embedder, ours, load=lambda *_: None)
        ours._network, ours.is_on_gpu = network, True
        with tempfile.TemporaryDirectory() as store:
            BulkReader(Reader(question, models, Store(Path(store)).cache)).read_pool(items)

    every = range(len(question.options))
    prompts = [question.prompt(item, [], every, len, 10_000).text for item in items[:_SCORED]]
    scoring = (partial(model.score, prompts, question.answers) for model in (plain, ours))
    kinds = PlainTokenizer, PromptTokenizer
    reading = (partial(read, [kind(ours._tokenizer) for _ in range(_ROUNDS)]) for kind in kinds)
    rows = [
        _compared("Our T5, scoring", *scoring),
        _compared("Our tokenizer's cache, feeding a GPU", *reading),
    ]
    print_table(["", "Plain, s", "Ours, s", "Time saved, %"], rows)


if __name__ == "__main__":
    main()
