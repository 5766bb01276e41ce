"""How slow work reports its progress."""

from collections.abc import Iterable, Sequence
from typing import Protocol, TypeVar

Step = TypeVar("Step")


class Progress(Protocol):
    """A wrapper for a list of steps, such as `tqdm.tqdm`."""

    def __call__(self, steps: Sequence[Step], description: str, /) -> Iterable[Step]:
        """Yield the steps, and show how far they have come."""


def silent(steps: Sequence[Step], _: str, /) -> Iterable[Step]:
    return steps
