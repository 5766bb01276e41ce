"""Time the scorer against the naive loop, on a model of Llama 2 7B's shape with random weights.

It needs torch, transformers and a card of 40 GB, and downloads nothing.
"""

import argparse
import json
import random
import time
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
import transformers

from adaicl_core.models.device import Device, best_device
from adaicl_core.models.network import Network
from adaicl_core.models.plain import score_plainly
from adaicl_core.types import Floats

_TINY = {"hidden_size": 64, "intermediate_size": 96, "num_hidden_layers": 2}
_SHARED_TOKENS, _OWN_TOKENS = 30, (300, 450)  # a chat template, and six news texts
_ANSWERS = [(token,) for token in range(100, 104)]
_CHECKED_ON_CPU = 3


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.gpu", description=__doc__)
    parser.add_argument("--prompts", type=int, default=300)
    parser.add_argument("--tiny", action="store_true", help="a toy model, to try this command")
    options, device, rng = parser.parse_args(arguments), best_device(), random.Random(0)
    if device.kind == "cpu" and not options.tiny:
        parser.error("there is no GPU; --tiny runs without one")

    config = transformers.LlamaConfig(**(_TINY if options.tiny else {}))
    tokens = range(config.vocab_size)
    start = rng.choices(tokens, k=_SHARED_TOKENS)
    rows = [
        (*start, *rng.choices(tokens, k=rng.randint(*_OWN_TOKENS))) for _ in range(options.prompts)
    ]
    torch.manual_seed(0)
    with torch.device(device.kind):
        model = transformers.LlamaForCausalLM(config).eval()

    naive, naive_seconds = _timed(
        lambda part: [score_plainly(model, r, _ANSWERS) for r in part], rows
    )
    on_cpu = _scorer(model.cpu(), Device("cpu", torch.float32))(rows[:_CHECKED_ON_CPU])
    ours, seconds = _timed(_scorer(model.to(device.kind, device.dtype), device), rows)
    checked = ours[:_CHECKED_ON_CPU]
    figures = {
        "device": str(device),
        "model": "tiny" if options.tiny else "7B",
        "naive_s": round(naive_seconds, 2),
        "ours_s": round(seconds, 2),
        "times_faster": round(naive_seconds / seconds, 1),
        "same_answer_as_naive": np.mean(ours.argmax(axis=1) == naive.argmax(axis=1)),
        "same_answer_as_cpu": np.mean(checked.argmax(axis=1) == np.argmax(on_cpu, axis=1)),
        "largest_gap_to_cpu": float(abs(checked - on_cpu).max()),
    }
    print(json.dumps(figures))


def _scorer(model: Any, device: Device) -> Callable[[list[Any]], list[Floats]]:
    network = Network(model, device)
    return lambda rows: [scores.log_probs for scores in network.score(rows, _ANSWERS)]


def _timed(score: Callable[[list[Any]], list[Any]], rows: list[Any]) -> tuple[Floats, float]:
    """Both ways end by copying their results from the device, which waits for it."""
    score(rows[:2])
    start = time.perf_counter()
    return np.array(score(rows)), time.perf_counter() - start


if __name__ == "__main__":
    main()
