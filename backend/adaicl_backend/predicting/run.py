"""The two passes of `predict` over its rows: label them in chunks, then write them out."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

from adaicl_backend.errors import AdaICLError
from adaicl_backend.json_type import Json
from adaicl_backend.predicting.row_labeller import RowOutcome
from adaicl_backend.results.table import Added, Table
from adaicl_backend.tables.columns import TEXT
from adaicl_backend.tables.corpus import Corpus
from adaicl_backend.tables.layout import Layout
from adaicl_core.progress import Progress
from adaicl_core.types import Item


@dataclass
class Tally:
    """What became of the rows that have been written."""

    from_student: int = 0
    without_text: int = 0
    first_without_text: str = ""
    bad: int = 0
    unreadable: int = 0  # the bad rows that are the file's fault, and not the models'
    first_bad: str = ""


def chunks(corpus: Corpus, layout: Layout, size: int, done: int) -> Iterator[list[Item | None]]:
    """The texts of `size` rows at a time, after the first `done` chunks."""
    records = islice(corpus, done * size, None)
    while chunk := list(islice(records, size)):
        yield [None if record.fault else layout.item(record.data) for record in chunk]


class OutputTable:
    """Each input row with its answers, and with the reason if it has none."""

    def __init__(self, corpus: Corpus, added: Added) -> None:
        self._corpus, self.tally = corpus, Tally()
        self._table = Table(corpus.columns, Added(added.main, added.details | {"error": TEXT}))
        self.columns, self._version = self._table.columns, corpus.version

    def rows(self, outcomes: Iterable[RowOutcome], progress: Progress) -> Iterator[Json]:
        self._check_unchanged()
        tally, records = self.tally, self._corpus.records(progress, "Writing")
        for (place, data, fault), outcome in zip(records, outcomes, strict=False):
            tally.unreadable += bool(fault)
            if outcome.fault:
                fault = f"{place} cannot be read by the models: {outcome.fault}"
            if fault:
                tally.bad, tally.first_bad = tally.bad + 1, tally.first_bad or fault
            elif not outcome.has_text:
                tally.without_text += 1
                tally.first_without_text = tally.first_without_text or place
                fault = f"{place} has no text"
            tally.from_student += outcome.is_from_student
            yield self._table.row(data, [*outcome.cells, fault])
        self._check_unchanged()

    def _check_unchanged(self) -> None:
        if self._corpus.version != self._version:
            raise AdaICLError("The input changed while it was being labelled. Run this again.")
