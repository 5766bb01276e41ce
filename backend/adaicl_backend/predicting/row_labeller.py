"""What `predict` needs of a folder, whichever command wrote it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from adaicl_backend.results.table import Added
from adaicl_backend.tables.layout import Layout
from adaicl_core.types import Item


@dataclass(frozen=True)
class Options:
    """The flags that change a row's answers."""

    is_fast: bool = False
    least_confidence: float = 0


class Chunk(NamedTuple):
    """Some rows, as plain values that can go to another machine."""

    items: list[Item | None]  # None stands for a row with no text
    answers: dict[str, list[Any]]  # the cells of each column of a model's answers


class RowOutcome(NamedTuple):
    """What became of one row."""

    cells: list[Any]  # for the added columns
    has_text: bool
    fault: str | None = None  # why the models could not read its text
    is_from_student: bool = False
    unanswered: Sequence[str] = ()  # the columns in which it has no answer that can be read


class RowLabeller(Protocol):
    """Making one loads no model."""

    layout: Layout
    added: Added
    chunk_rows: int  # how many rows to label between two saves of the progress
    is_served: bool  # a model server does its reading
    notes: list[str]  # for the user
    opinions: dict[str, str]  # the columns of a model's answers, with what is lost without each

    def load(self) -> None: ...

    def label(self, chunk: Chunk) -> list[RowOutcome]:
        """Nothing is kept from one call to the next."""
