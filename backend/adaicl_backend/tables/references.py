"""Read a file's references, whether it is RIS, PubMed's format or a table."""

from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from adaicl_backend.bibliography.conversion import column_tags
from adaicl_backend.bibliography.databases import database_of, is_reference_table
from adaicl_backend.bibliography.reference import Reference
from adaicl_backend.errors import AdaICLError
from adaicl_backend.strings import first_few, well_formed
from adaicl_backend.tables.header import Wanted
from adaicl_backend.tables.options import NO_OPTIONS, FileOptions
from adaicl_backend.tables.reference_rows import paper_in
from adaicl_backend.tables.table_file import TableFile

# With two names, a .txt file is never taken for a text a line.
_TITLES, _COLUMNS_NAMED = Wanted(["title", "abstract"]), 20


class ReferenceFile(NamedTuple):
    """A file's references, with notes for the user."""

    references: list[Reference]
    notes: list[str]


def read_references(path: Path, options: FileOptions = NO_OPTIONS) -> ReferenceFile:
    """Any table with a column of titles will do."""
    file = TableFile(path, _TITLES, options)
    if (references := file.references()) is None:
        records = file.whole(as_saved=True)
        columns = tuple(dict.fromkeys(name for one in records for name in one.data))
        if "TI" not in column_tags(columns).values():
            listed = first_few([repr(name[:40]) for name in columns], _COLUMNS_NAMED)
            raise AdaICLError(f"{path} has no column of titles (it has: {listed})")
        references = [one for record in records for one in paper_in(record.data).references]
    name = well_formed(path.name)
    database = database_of(references) or name
    named = [
        one if one.file else replace(one, file=name, database=database, number=number)
        for number, one in enumerate(references, 1)
    ]
    return ReferenceFile(named, file.notes)


def holds_references(path: Path, options: FileOptions = NO_OPTIONS) -> bool:
    """Whether it is the export of a database or a screening tool, going by its beginning."""
    try:
        first = list(islice(TableFile(path, _TITLES, options).records(), 1))
    except AdaICLError:
        return False  # reading it as any other table will name the fault
    return any(is_reference_table(one.data) for one in first)
