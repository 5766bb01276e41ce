"""The last pass of `predict` over its rows, which writes each with its answers."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from adaicl_backend.errors import AdaICLError
from adaicl_backend.json_type import Json
from adaicl_backend.predicting.row_labeller import RowOutcome
from adaicl_backend.results.table import Added, Table
from adaicl_backend.tables.columns import FLAG, TEXT
from adaicl_backend.tables.corpus import Corpus
from adaicl_core.progress import Progress

_LAST_COLUMNS = {"error": TEXT, "unfamiliar": FLAG}


@dataclass
class Tally:
    """What became of the rows that have been written."""

    from_student: int = 0
    without_text: int = 0
    first_without_text: str = ""
    bad: int = 0
    unreadable: int = 0  # the bad rows that are the file's fault, and not the models'
    first_bad: str = ""
    unanswered: Counter[str] = field(default_factory=Counter)  # by the column of a model's answers


class OutputTable:
    """Each input row with its answers, and with the reason if it has none."""

    def __init__(self, corpus: Corpus, added: Added) -> None:
        self._corpus, self.tally = corpus, Tally()
        self._table = Table(corpus.columns, Added(added.main, added.details | _LAST_COLUMNS))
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
            tally.unanswered.update(outcome.unanswered)
            yield self._table.row(data, [*outcome.cells, fault, outcome.is_unfamiliar])
        self._check_unchanged()

    def _check_unchanged(self) -> None:
        if self._corpus.version != self._version:
            raise AdaICLError("The input changed while it was being labelled. Run this again.")
