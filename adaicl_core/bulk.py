"""Read many items in one go, for callers that can wait."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import TypeVar

from adaicl_core.learner import Learner
from adaicl_core.progress import Progress, silent
from adaicl_core.reader import Reader
from adaicl_core.types import Guess, Item, Reading, Scores

_STEP = 64  # readings are saved after each step, so an interrupted run loses little
Asked = TypeVar("Asked")
Found = TypeVar("Found")


class BulkReader:
    """A reader that works in steps of like length, and shows its progress."""

    def __init__(self, reader: Reader, progress: Progress = silent) -> None:
        self.reader, self.progress = reader, progress

    def read(
        self, items: Iterable[Item], embed_only: bool = False, renew: bool = True
    ) -> dict[Item, Reading]:
        distinct = list(dict.fromkeys(items))
        read = self.reader.embed if embed_only else partial(self.reader.read, renew=renew)
        sizes = [sum(map(len, item)) for item in distinct]
        return dict(zip(distinct, self._in_steps(read, distinct, sizes, "Reading"), strict=True))

    def read_pool(self, items: Iterable[Item], embed_only: bool = False) -> dict[Item, Reading]:
        """The same, but a model that cannot read these items' script is left out."""
        items = list(items)
        role = self.reader.task.first_reader
        return self.read(items, embed_only or not role or not self.reader.can_read(role, items))

    def in_context(
        self, learner: Learner, asked: Mapping[Item, Reading], examples: int
    ) -> list[Guess]:
        """The paper's predictor: the model's own answer after a k-shot prompt."""
        found = self.k_shot(learner, asked, examples)
        return [self.reader.task.model_guess(scores) for scores in found]

    def k_shot(
        self, learner: Learner, asked: Mapping[Item, Reading], examples: int
    ) -> list[Scores]:
        prompts = {
            item: self.reader.prompt(item, learner.nearest_examples(item, reading, examples))
            for item, reading in asked.items()
        }
        # Where no example fits, the prompt is the one of the first read.
        found = {item: one.scores for item, one in asked.items() if one.scores}
        new = {item: p for item, p in prompts.items() if p.examples or item not in found}
        sizes = [prompt.tokens for prompt in new.values()]
        read = self._in_steps(self.reader.read_k_shot, list(new.values()), sizes, "K-shot reading")
        found.update(zip(new, read, strict=True))
        return [found[item] for item in asked]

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
        for step in self.progress(steps, description) if steps else ():
            found.update(zip(step, read([asked[index] for index in step]), strict=True))
        return [found[index] for index in range(len(asked))]
