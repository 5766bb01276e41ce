"""A job's tasks, and the text of each."""

import hashlib
from collections.abc import Mapping
from functools import cached_property

from adaicl_core.types import Item


class Tasks:
    """Tasks with the same text share one item. It never changes once built."""

    def __init__(
        self,
        item_of: Mapping[int, Item | None] = {},
        is_whole: bool = True,
        overlap: Mapping[int, int] = {},
    ) -> None:
        """A task that is added later must have a higher id. None stands for no text.

        `overlap` is how many people must answer a task, where that is more than one.
        """
        self.overlap = overlap
        self.item_of, self.is_whole = dict(sorted(item_of.items())), is_whole
        self.newest = max(item_of, default=0)
        self.tasks_of: dict[Item, list[int]] = {}
        for task, item in self.item_of.items():
            if item:
                self.tasks_of.setdefault(item, []).append(task)

    @cached_property
    def shuffled(self) -> list[Item]:
        """Any start of it is a random sample, which keeps most of its items as the job grows.

        A text's chance grows with its number of tasks, so no sample misses one that is repeated
        often. This is priority sampling (Duffield, Lund and Thorup 2007).
        """

        def place(item: Item) -> float:
            digest = hashlib.blake2b("\n".join(item).encode(), digest_size=8).digest()
            return int.from_bytes(digest) / len(self.tasks_of[item])

        return sorted(self.tasks_of, key=place)
