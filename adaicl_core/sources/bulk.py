"""Read many items in one go, for callers that can wait."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import TypeVar

from adaicl_core.progress import Progress, silent
from adaicl_core.questions.prompting import Prompt
from adaicl_core.sources.reader import Reader
from adaicl_core.types import Item, Reading, Scores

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
        self,
        items: Iterable[Item],
        sources: frozenset[str] | None = None,
        known: Mapping[Item, Reading] = {},
    ) -> dict[Item, Reading]:
        """By these sources, or by all. None is asked again for what is `known`."""
        wanted, distinct = sources or frozenset(self.reader.sources), dict.fromkeys(items)
        found = {item: known[item] for item in distinct if item in known}
        lacking = defaultdict[frozenset[str], list[Item]](list)
        for item in distinct:
            lacking[wanted - found[item].sources if item in found else wanted].append(item)
        for names, own in lacking.items():
            steps = self._steps(own, prompt_characters) if names else []
            read = self.reader.read_steps(steps, names)
            for _, new in zip(self.progress(steps, "Reading") if steps else (), read, strict=True):
                found |= {i: found[i].joined(one) if i in found else one for i, one in new.items()}
        return {item: found[item] for item in distinct}

    def read_pool(self, items: Iterable[Item]) -> dict[Item, Reading]:
        """The same, but a slow source whose model cannot read these items is left out."""
        items, reader = list(items), self.reader
        unable = [role for role in reader.roles(reader.slow()) if not reader.can_read(role, items)]
        return self.read(items, reader.quick | reader.slow(unable))

    def read_k_shot(self, prompts: Mapping[Item, Prompt]) -> dict[Item, Scores]:
        found, steps = dict[Item, Scores](), self._steps(prompts, lambda i: len(prompts[i].text))
        for step in self.progress(steps, "Reading with examples") if steps else ():
            read = self.reader.prompter.read_k_shot([prompts[item] for item in step])
            found.update(zip(step, read, strict=True))
        return found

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
