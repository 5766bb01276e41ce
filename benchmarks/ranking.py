"""Time a re-ranking after one label, on made-up readings of the default models' sizes."""

import time
from statistics import median
from string import ascii_lowercase

import numpy as np
import threadpoolctl

from adaicl_backend.runtime.allocator import tune_allocator
from adaicl_core.estimators.views import unit_rows
from adaicl_core.learning.learner import Learner
from adaicl_core.learning.pool import Pool
from adaicl_core.questions import Label, SingleChoice
from adaicl_core.selection import DEFAULT_STRATEGY, STRATEGIES
from adaicl_core.sources.embedder import EMBEDDING
from adaicl_core.sources.language_model import ENCODED, SCORES, STATE
from adaicl_core.types import Floats, Item, Reading
from benchmarks.evidence.bench import print_table

_TASKS, _LABELS = (1000, 10_000, 100_000), (30, 300, 3000)
_CLASSES, _TOPICS, _RANKED, _REPEATS = 4, 200, 50, 7
_WORDS = 40  # of a text


def readings_of(count: int) -> tuple[dict[Item, Reading], dict[Item, int], Floats]:
    rng = np.random.default_rng(0)
    topics = rng.integers(_TOPICS, size=count)

    def around_topics(width: int) -> Floats:
        noise = rng.standard_normal((count, width), dtype=np.float32)
        return np.asarray(rng.standard_normal((_TOPICS, width), dtype=np.float32)[topics] + noise)

    # Words as common as in a language, by Zipf's law.
    spellings = rng.choice(list(ascii_lowercase), (10**5, 6)).view("U6")[:, 0]
    texts = map(" ".join, spellings[rng.zipf(1.2, (count, _WORDS)) % len(spellings)])
    states = map(around_topics, (_CLASSES, 768, 768))
    outputs = EMBEDDING, SCORES, STATE, ENCODED
    sources = frozenset(output.source for output in outputs)
    found: dict[Item, Reading] = {
        (text,): Reading((text,), dict(zip(outputs, arrays, strict=True)), sources)
        for text, *arrays in zip(texts, unit_rows(around_topics(384)), *states, strict=True)
    }
    truth = dict(zip(found, (topics % _CLASSES).tolist(), strict=True))
    return found, truth, unit_rows(around_topics(384)[:_CLASSES])


def measure(tasks: int) -> list[str | float]:
    """The first labels are of other tasks, so that as many stay open in every case."""
    readings, truth, names = readings_of(tasks + max(_LABELS))
    items, task = list(readings), SingleChoice(tuple(Label(str(n)) for n in range(_CLASSES)))
    start = time.perf_counter()
    pool = Pool(task, {item: readings[item] for item in items[:tasks]}, names)
    Learner(pool, STRATEGIES[DEFAULT_STRATEGY]).rank(1)
    cells: list[str | float] = [f"{tasks:,}", time.perf_counter() - start]
    for labels in _LABELS:
        learner, seconds = Learner(pool, STRATEGIES[DEFAULT_STRATEGY]), []
        for item in items[-labels:]:
            learner.teach(item, readings[item], truth[item])
        head = learner.rank(1)[0]
        # As in the server.
        with threadpoolctl.ThreadpoolController().select(internal_api="openblas").limit(limits=1):
            for _ in range(_REPEATS):
                start = time.perf_counter()
                learner.teach(head, readings[head], truth[head])
                head = learner.rank(_RANKED)[0]
                seconds.append(time.perf_counter() - start)
        cells.append(f"{1000 * median(seconds):.0f}")
    return cells


if __name__ == "__main__":
    tune_allocator()  # as in the server
    header = ["Tasks", "Building the pool, s", *(f"{labels:,} labels, ms" for labels in _LABELS)]
    print_table(header, [measure(tasks) for tasks in _TASKS])
