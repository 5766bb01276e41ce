"""Read many items in one go, for callers that can wait."""

from collections.abc import Callable, Iterable, Mapping
from typing import TypeVar

from adaicl_core.learning.learner import Learner
from adaicl_core.progress import Progress, silent
from adaicl_core.sources.reader import Reader
from adaicl_core.types import Guess, Item, Reading, Scores

# Readings are saved after each step, so an interrupted run loses little. A GPU's is two batches.
_CPU_STEP_CHARACTERS, _GPU_STEP_CHARACTERS = 30_000, 260_000
_PROMPT_CHARACTERS = 120  # roughly what the question and options add to an item
Asked = TypeVar("Asked")


def prompt_characters(item: Item) -> int:
    """An estimate that needs no tokenizer."""
    return sum(map(len, item)) + _PROMPT_CHARACTERS


class BulkReader:
    """A reader that works in steps of like length, and shows its progress."""

    def __init__(self, reader: Reader, progress: Progress = silent) -> None:
        self.reader, self.progress = reader, progress

    def read(
        self, items: Iterable[Item], embed_only: bool = False, renew: bool = True
    ) -> dict[Item, Reading]:
        distinct = list(dict.fromkeys(items))
        steps, found = self._steps(distinct, prompt_characters), dict[Item, Reading]()
        read = self.reader.read_steps(steps, embed_only, renew)
        for _, readings in zip(self.progress(steps, "Reading") if steps else (), read, strict=True):
            found |= readings
        return {item: found[item] for item in distinct}

    def read_pool(self, items: Iterable[Item], embed_only: bool = False) -> dict[Item, Reading]:
        """The same, but a model that cannot read these items' script is left out."""
        items = list(items)
        role = self.reader.question.first_reader
        return self.read(items, embed_only or not role or not self.reader.can_read(role, items))

    def in_context(
        self, learner: Learner, asked: Mapping[Item, Reading], examples: int
    ) -> list[Guess]:
        """The paper's predictor: the model's own answer after a k-shot prompt."""
        found = self.k_shot(learner, asked, examples)
        return [self.reader.question.model_guess(scores) for scores in found]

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
        steps = self._steps(new, lambda item: len(new[item].text))
        for step in self.progress(steps, "Reading with examples") if steps else ():
            read = self.reader.read_k_shot([new[item] for item in step])
            found.update(zip(step, read, strict=True))
        return [found[item] for item in asked]

    def _steps(self, asked: Iterable[Asked], size: Callable[[Asked], int]) -> list[list[Asked]]:
        """Those alike in size go together, so that little of a batch is padding."""
        most = _GPU_STEP_CHARACTERS if self.reader.is_on_gpu else _CPU_STEP_CHARACTERS
        steps, room = list[list[Asked]](), 0
        for one in sorted(asked, key=size):
            if room <= 0:
                steps.append([])
                room = most
            steps[-1].append(one)
            room -= size(one)
        return steps
