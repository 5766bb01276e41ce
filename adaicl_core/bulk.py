"""Read and predict many items in one go, for callers that can wait."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Protocol, TypeVar

import numpy as np
from scipy.special import softmax

from adaicl_core.learner import Learner
from adaicl_core.reader import Reader
from adaicl_core.types import Floats, Item, Reading

_STEP = 32  # readings are saved after each step, so an interrupted run loses little
Asked = TypeVar("Asked")
Found = TypeVar("Found")


class Progress(Protocol):
    def __call__(self, steps: Sequence[Asked], description: str, /) -> Iterable[Asked]:
        """Yield the steps, and show how far they have come."""


def silent(steps: Sequence[Asked], _: str, /) -> Iterable[Asked]:
    return steps


class BulkReader:
    def __init__(self, reader: Reader, progress: Progress = silent) -> None:
        self.reader, self.progress = reader, progress

    def read(self, items: Iterable[Item], embed_only: bool = False) -> dict[Item, Reading]:
        distinct = list(dict.fromkeys(items))
        read = self.reader.embed if embed_only else self.reader.read
        sizes = [sum(map(len, item)) for item in distinct]
        return dict(zip(distinct, self._in_steps(read, distinct, sizes, "Reading"), strict=True))

    def in_context(self, learner: Learner, asked: Mapping[Item, Reading], examples: int) -> Floats:
        """The paper's predictor: the model's own probabilities after a k-shot prompt."""
        return np.asarray(softmax(self._k_shot(learner, asked, examples), axis=1))

    def blended(self, learner: Learner, asked: Mapping[Item, Reading], examples: int) -> Floats:
        """The server's predictor, with a k-shot reading of each item unless `examples` is 0."""
        readings = list(asked.values())
        if not (examples and learner.labels):
            return learner.predict(readings)
        taught = self.read(learner.labels)
        held_out = dict(zip(taught, self._k_shot(learner, taught, examples), strict=True))
        return learner.predict_k_shot(readings, self._k_shot(learner, asked, examples), held_out)

    def _k_shot(self, learner: Learner, asked: Mapping[Item, Reading], examples: int) -> Floats:
        prompts = [
            self.reader.prompt(item, learner.nearest_examples(item, reading, examples))
            for item, reading in asked.items()
        ]
        sizes = [prompt.tokens for prompt in prompts]
        return np.stack(self._in_steps(self.reader.read_k_shot, prompts, sizes, "K-shot reading"))

    def _in_steps(
        self,
        read: Callable[[list[Asked]], list[Found]],
        asked: Sequence[Asked],
        sizes: Sequence[int],
        description: str,
    ) -> list[Found]:
        """Those alike in size go together, so that little of a batch is padding."""
        order = sorted(range(len(asked)), key=sizes.__getitem__)
        steps = [order[start : start + _STEP] for start in range(0, len(order), _STEP)]
        found: dict[int, Found] = {}
        for step in self.progress(steps, description):
            found.update(zip(step, read([asked[index] for index in step]), strict=True))
        return [found[index] for index in range(len(asked))]
