"""Score a set's texts several ways with the same model, and print how fast each is.

Each way runs in a process of its own, so that its peak memory is its own. Loading is not timed.
lm-evaluation-harness is among them if the `speed` extra is installed.
"""

import argparse
import resource
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from importlib.util import find_spec
from multiprocessing import get_context
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import torch
import transformers

from adaicl_backend.runtime.models import configured, device_for
from adaicl_backend.settings import load_settings
from adaicl_backend.storage.store import Store
from adaicl_backend.tables.labelled import load_dataset
from adaicl_core.models.greedy import decoder_start
from adaicl_core.models.model_set import ModelSet
from adaicl_core.models.plain import score_plainly
from adaicl_core.questions import Question
from adaicl_core.sources.bulk import BulkReader
from adaicl_core.sources.reader import Reader
from adaicl_core.types import Item, Use
from benchmarks.evidence.bench import print_table

_HARNESS_BATCHES, _TRIED_ON = (4, 8, 16, 32, 64), 12
_CPU_BATCH, _GPU_BATCH = 16, 256


class Job(NamedTuple):
    """The texts and prompts that every way of scoring gets."""

    question: Question
    items: list[Item]
    prompts: list[str]
    harness_precision: str


class Result(NamedTuple):
    """What one way of scoring achieved."""

    per_second: float
    answers: list[int]
    peak_gb: float


Score: TypeAlias = Callable[[Job], Sequence[Any]]  # each text's log-probabilities


def naive(_: Job) -> Score:
    name = load_settings().model
    tokenizer, model = transformers.AutoTokenizer.from_pretrained(name), _plain_model(name)
    return lambda job: [
        score_plainly(
            model, tokenizer.encode(prompt), list(map(tokenizer.encode, job.question.answers))
        )
        for prompt in job.prompts
    ]


def batched(job: Job) -> Score:
    """What a careful user writes: batches by length in the device's precision, and one pass."""
    settings = load_settings()
    tokenizer = transformers.AutoTokenizer.from_pretrained(settings.model)
    model = _plain_model(settings.model).to(device_for(settings).dtype)
    has_encoder = model.config.is_encoder_decoder
    tokenizer.padding_side = "right" if has_encoder else "left"
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    firsts = [tokenizer.encode(one, add_special_tokens=False)[0] for one in job.question.answers]
    size = _CPU_BATCH if model.device.type == "cpu" else _GPU_BATCH

    @torch.inference_mode()
    def score(job: Job) -> Any:
        order, found = np.argsort(list(map(len, job.prompts))), []
        for start in range(0, len(order), size):
            texts = [job.prompts[at] for at in order[start : start + size]]
            batch = tokenizer(texts, padding=True, return_tensors="pt").to(model.device)
            own = {"logits_to_keep": 1}
            if has_encoder:
                own = {"decoder_input_ids": batch.input_ids[:, :1] * 0 + decoder_start(model)}
            found.append(model(**batch, **own, use_cache=False).logits[:, -1, firsts])
        return torch.cat(found).float().cpu().numpy()[order.argsort()]

    return score


def harness(job: Job) -> Score:
    from lm_eval.api.instance import Instance
    from lm_eval.models.huggingface import HFLM

    plain = _plain_model(load_settings().model).to(getattr(torch, job.harness_precision))
    output_weights = plain.get_output_embeddings().weight
    model = HFLM(plain, add_bos_token=True)
    plain.get_output_embeddings().weight = output_weights  # it ties them, which ruins flan-t5

    def score(job: Job) -> Any:
        pairs = [(prompt, answer) for prompt in job.prompts for answer in job.question.answers]
        asked = [Instance("loglikelihood", {}, pair, 0) for pair in pairs]
        found = [log_prob for log_prob, _ in model.loglikelihood(asked, disable_tqdm=True)]
        return np.reshape(found, (len(job.prompts), -1))

    def rate(size: int) -> float:
        model.batch_size_per_gpu = size
        return _timed(score, _first(job, _TRIED_ON)).per_second

    model.batch_size_per_gpu = max(_HARNESS_BATCHES, key=rate)
    print(f"The harness's best batch size: {model.batch_size_per_gpu}")
    return score


def scoring(_: Job) -> Score:
    model = configured(load_settings())[1]
    model.load()
    return lambda job: [one.log_probs for one in model.score(job.prompts, job.question.answers)]


def first_read(_: Job) -> Score:
    embedder, model = configured(load_settings())[:2]
    embedder.load()
    model.load()

    def score(job: Job) -> list[Any]:
        with tempfile.TemporaryDirectory() as folder:
            reader = Reader(
                job.question,
                ModelSet(embedder, model, load=lambda *_: None),
                Store(Path(folder)).cache,
            )
            readings = BulkReader(reader).read_pool(job.items)
        return [readings[item].first(Use.OPINION) for item in job.items]

    return score


def _plain_model(name: str) -> Any:
    loader = transformers.AutoModelForCausalLM
    if transformers.AutoConfig.from_pretrained(name).is_encoder_decoder:
        loader = transformers.AutoModelForSeq2SeqLM
    return loader.from_pretrained(name, dtype=torch.float32).to(device_for(load_settings()).kind)


def _first(job: Job, count: int) -> Job:
    return job._replace(items=job.items[:count], prompts=job.prompts[:count])


def _timed(score: Score, job: Job) -> Result:
    start = time.perf_counter()
    answers = np.argmax(score(job), axis=1).tolist()
    rate = len(answers) / (time.perf_counter() - start)
    return Result(rate, answers, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9)


def _measure(way: Callable[[Job], Score], job: Job) -> Result:
    score = way(job)
    score(_first(job, 2))
    return _timed(score, job)


def _alone(work: Callable[..., Any], *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(work, *arguments).result()


def _work_and_rate(prompts: list[str]) -> tuple[float, float]:
    """The GFLOP of a prompt's linear layers, and the GFLOP/s of a large one in our precision."""
    from adaicl_core.models.linear import Int8Linear

    device, name = device_for(load_settings()), load_settings().model
    model, tokenizer = _plain_model(name), transformers.AutoTokenizer.from_pretrained(name)
    reading = model.get_encoder() if model.config.is_encoder_decoder else model.base_model
    tokens = np.mean([len(tokenizer.encode(prompt)) for prompt in prompts])
    work = 2 * tokens * reading.num_parameters(exclude_embeddings=True) / 1e9

    linear = torch.nn.Linear(2048, 2048, bias=False, device=device.kind, dtype=device.dtype)
    layer, seconds = Int8Linear(linear) if device.int8 else linear, []
    states = torch.randn(1024, 2048, device=device.kind, dtype=device.dtype)
    with torch.inference_mode():
        for _ in range(30):
            start = time.perf_counter()
            layer(states)[0, 0].item()
            seconds.append(time.perf_counter() - start)
    return float(work), 2 * states.numel() * 2048 / min(seconds) / 1e9


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.speed", description=__doc__)
    parser.add_argument("folder", type=Path, help="with config.xml and pool.jsonl")
    parser.add_argument("--texts", type=int, default=500)
    parser.add_argument("--slow-texts", type=int, default=24, help="for the two slowest ways")
    parser.add_argument("--harness-precision", choices=["float32", "bfloat16"], default="float32")
    options = parser.parse_args()

    pool, config = options.folder / "pool.jsonl", options.folder / "config.xml"
    dataset = load_dataset(pool, None, config, pool_size=options.texts, test_size=None)
    task, items = dataset.question, list(dataset.pool.items.values())
    every = range(len(task.options))
    prompts = [task.prompt(item, [], every, len, 10_000).text for item in items]
    job = Job(task, items, prompts, options.harness_precision)
    few = _first(job, options.slow_texts)
    ways = {
        "Naive loop": (naive, few),
        **({"lm-evaluation-harness": (harness, few)} if find_spec("lm_eval") else {}),
        "Batched loop": (batched, job),
        "Ours, scoring alone": (scoring, job),
        "Ours, whole first read": (first_read, job),
    }
    results = {name: _alone(_measure, *way) for name, way in ways.items()}
    base, rows = results["Naive loop"], list[list[str | float]]()
    for name, result in results.items():
        same = np.mean(np.equal(result.answers[: len(base.answers)], base.answers))
        times = result.per_second / base.per_second
        rows.append([name, f"{result.per_second:.2f}", times, 100 * same, result.peak_gb])
    print_table(["", "Texts a second", "Times naive", "Same answer, %", "Peak GB"], rows)
    print("The naive loop scores whole labels. We stop at the token that tells them apart.")
    work, rate = _alone(_work_and_rate, prompts)
    share = work * results["Ours, scoring alone"].per_second / rate
    print(f"Scoring reaches {share:.0%} of {rate:.0f} GFLOP/s, on {device_for(load_settings())}.")


if __name__ == "__main__":
    main()
