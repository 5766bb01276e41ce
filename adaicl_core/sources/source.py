"""What every source has."""

import enum
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import partial

from adaicl_core.models import Model
from adaicl_core.types import Arrays, Item, Output


class Cost(enum.Enum):
    """How much of a large project a source reads."""

    LOW = enum.auto()  # every text, before the first queue
    HIGH = enum.auto()  # the working set, in the background


class Source(ABC):
    """Anything that says something about a text. Making one loads no model."""

    name: str  # which its outputs bear too
    outputs: tuple[Output, ...]  # that `read` can give
    cost = Cost.HIGH
    role = ""  # of its model, if it has one
    model: Model | None = None

    @property
    @abstractmethod
    def identity(self) -> str:
        """All that `read` depends on beside its input. The cache goes by it."""

    @abstractmethod
    def read(self, inputs: Sequence[Item]) -> list[Arrays]:
        """It may leave out any output of any input."""

    def prepare(self, inputs: Sequence[Item]) -> Callable[[], list[Arrays]]:
        """The host's part of `read`, which is done while a GPU works on the step before."""
        return partial(self.read, inputs)

    def inputs(self, item: Item) -> Sequence[Item]:
        """What is read for an item. Each input is cached on its own."""
        return [item]

    def combine(self, item: Item, found: Sequence[Arrays]) -> Arrays:
        """The item's arrays, from those of its inputs."""
        return found[0]
