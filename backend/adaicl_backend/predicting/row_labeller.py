"""What `predict` needs of a folder, whichever command wrote it."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple, Protocol

from adaicl_backend.json_type import Json
from adaicl_backend.labeling import Labeling
from adaicl_backend.labeling.opinions import cell_of
from adaicl_backend.results.table import Added
from adaicl_backend.tables.layout import Layout
from adaicl_core.drift import DriftReference, Survey
from adaicl_core.questions.choice import Choice
from adaicl_core.types import Answer, Floats, Item


@dataclass(frozen=True)
class Options:
    """The flags that change a row's answers."""

    is_fast: bool = False
    least_confidence: float = 0


class Chunk(NamedTuple):
    """Some rows, as plain values that can go to another machine."""

    items: list[Item | None]  # None stands for a row with no text
    answers: dict[str, list[Any]]  # the cells of each column of a model's answers
    survey: Survey = Survey()  # of the whole file


class RowOutcome(NamedTuple):
    """What became of one row."""

    cells: list[Any]  # for the added columns
    has_text: bool
    fault: str | None = None  # why the models could not read its text
    is_from_student: bool = False
    unanswered: Sequence[str] = ()  # the columns in which it has no answer that can be read
    labels: Sequence[str] = ()  # the classes in its answer, however unsure
    is_unfamiliar: bool | None = None  # None if it has no text, or the labeller cannot tell


class RowLabeller(Protocol):
    """Making one loads no model."""

    layout: Layout
    added: Added
    chunk_rows: int  # how many rows to label between two saves of the progress
    is_served: bool  # a model server does its reading
    notes: list[str]  # for the user
    opinions: dict[str, str]  # the columns of a model's answers, with what is lost without each

    @property
    def reference(self) -> DriftReference | None:
        """None if it cannot tell which texts are like its own."""

    def load(self) -> None: ...

    def vectors(self, items: Sequence[Item]) -> Floats:
        """As its reference takes them."""

    def label(self, chunk: Chunk) -> list[RowOutcome]:
        """Nothing is kept from one call to the next."""


def chunks_of(
    rows: Iterable[tuple[Item | None, Json]], size: int, opinions: Collection[str], survey: Survey
) -> Iterator[Chunk]:
    """From each row's text and its cells."""
    rows = iter(rows)
    while own := list(islice(rows, size)):
        answers = {name: [cell_of(data, name) for _, data in own] for name in opinions}
        yield Chunk([item for item, _ in own], answers, survey)


def classes_in(labeling: Labeling, answer: Answer | None) -> list[str]:
    """Their names, if the control chooses among classes."""
    question, names = labeling.question, labeling.class_names
    if answer is None or not isinstance(question, Choice):
        return []
    return [names[at] for at in question.classes_of(answer) if at < len(names)]
