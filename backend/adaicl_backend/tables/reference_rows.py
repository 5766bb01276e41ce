"""References as rows, and rows as references."""

from collections.abc import Iterator
from dataclasses import replace

from adaicl_backend.bibliography.conversion import column_tags
from adaicl_backend.bibliography.databases import database_of, is_reference_table
from adaicl_backend.bibliography.decisions import MAYBE
from adaicl_backend.bibliography.paper import Paper
from adaicl_backend.bibliography.reference import Reference
from adaicl_backend.bibliography.tagged import read_tagged
from adaicl_backend.json_type import Json
from adaicl_backend.strings import folded
from adaicl_backend.tables.columns import as_text
from adaicl_backend.tables.records import Record, is_blank
from adaicl_backend.tables.text import TextFile
from adaicl_backend.tables.variables import without_copies

_WOS_LISTS = ("AU", "AF", "BA", "BE", "C1", "CR")  # whose lines are each a value


def tagged_references(text: TextFile) -> Iterator[tuple[int, Reference]]:
    """Each with the number of its first line."""
    for number, kind, fields in read_tagged(text):
        if kind == "wos":  # its tags are the columns of its tables
            cells = ((t, v.replace("\n  ", ";" * (t in _WOS_LISTS))) for t, v in fields)
            yield number, Reference("table", tuple(cells))
        else:
            yield number, Reference(kind, fields)


def row_of(reference: Reference, file: str) -> Json:
    paper = Paper((replace(reference, database=database_of([reference]) or file),))
    return paper.task_data() | ({"decision": found} if (found := decision_of(paper)) else {})


def paper_in(row: Json) -> Paper:
    """The paper whose records a row or a task holds, or else the one that its cells describe."""
    cells = (
        (name, as_text(cell) or "")
        for name, cell in without_copies(row).items()
        if not is_blank(cell)
    )
    return Paper.of_task(row) or Paper((Reference("table", tuple(cells)),))


def decision_of(paper: Paper) -> str | None:
    """Our own export may also hold a label that neither includes nor excludes."""
    if all(one.choice == MAYBE for one in paper.screening.decisions):
        return paper.references[0].marked("label")
    return paper.screening.outcome


def with_usual_names(records: Iterator[Record]) -> Iterator[Record]:
    """Web of Science's rows get a `title` and an `abstract` beside their own names for them."""
    copies = None
    for record in records:
        copies = _copies(record.data) if copies is None else copies
        record.data.update((name, record.data.get(column)) for name, column in copies.items())
        yield record


def _copies(row: Json) -> dict[str, str]:
    usual = {"TI": "title", "AB": "abstract"}
    tags = column_tags(tuple(row)) if is_reference_table(row) else {}
    return {usual[t]: name for name, t in tags.items() if t in usual and folded(name) != usual[t]}
