"""One file to read rows from, in the format that its name says."""

import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain, islice, takewhile
from pathlib import Path

from adaicl_backend.bibliography.reference import Reference
from adaicl_backend.bibliography.tagged import is_tagged
from adaicl_backend.errors import AdaICLError
from adaicl_backend.tables.columns import Columns, columns_of
from adaicl_backend.tables.delimited import DelimitedFile, holds_table, read_plain
from adaicl_backend.tables.header import Wanted
from adaicl_backend.tables.json_files import read_json
from adaicl_backend.tables.options import NO_OPTIONS, FileOptions
from adaicl_backend.tables.parquet import class_names, describe_parquet, read_parquet
from adaicl_backend.tables.records import Record
from adaicl_backend.tables.reference_rows import row_of, tagged_references, with_usual_names
from adaicl_backend.tables.text import TextFile, check_size, reading
from adaicl_backend.tables.workbook import read_workbook

JSON_ENDINGS, PARQUET_ENDINGS = (".json", ".jsonl", ".ndjson"), (".parquet", ".pq")
_WORKBOOK_ENDINGS, _OTHER_WORKBOOKS = (".xlsx", ".xlsm", ".xls"), (".xlsb", ".ods", ".numbers")
_TAGGED_ENDINGS = (".ris", ".nbib")
_LINES_ABOVE = 1000  # the first record, such as the history of the search
_OPEN_CELL = re.compile(r'(?:^|[,;\t|])"(?:[^"]|"")*+$')  # of a table, which may hold a record
_JSON = re.compile(r'\s*(\[\s*)?\{\s*"')


class TableFile:
    """A file whose rows can be read any number of times. `BOOK.xlsx#SHEET` names a sheet."""

    def __init__(self, path: Path, wanted: Wanted, options: FileOptions = NO_OPTIONS) -> None:
        book, _, sheet = path.name.partition("#")
        names_sheet = sheet and book.lower().endswith(_WORKBOOK_ENDINGS) and not path.exists()
        self.path, self._sheet = (path.with_name(book), sheet) if names_sheet else (path, "")
        self._wanted, self._options, self._ending = wanted, options, self.path.suffix.lower()
        self.notes: list[str] = []  # for the user, once the file has been read
        if self._ending in _OTHER_WORKBOOKS:
            raise AdaICLError(f"{path} is a kind of workbook that cannot be read. Save it as xlsx.")

    def records(self) -> Iterator[Record]:
        """A row that cannot be read has a fault, and the rows after it still come."""
        return with_usual_names(self._records())

    def references(self) -> list[Reference] | None:
        """None unless it is in a tagged format, such as RIS."""
        with reading(self.path):
            if not self._is_tagged:
                return None
            check_size(self._file, self.path)
            return [one for _, one in tagged_references(self._text)]

    def _records(self) -> Iterator[Record]:
        path, wanted = self.path, self._wanted
        with reading(path):
            if self._ending in PARQUET_ENDINGS:
                yield from read_parquet(self._file, path)
            elif self._ending in _WORKBOOK_ENDINGS:
                header_row = self._options.header_row
                yield from read_workbook(self._file, path, wanted, self._sheet, header_row)
            else:
                yield from self._text_records()

    def whole(self, as_saved: bool = False) -> list[Record]:
        """All rows at once. Here a row that cannot be read is an error."""
        with reading(self.path):
            check_size(self._file, self.path)
        records = list(self._records() if as_saved else self.records())
        if fault := next((record.fault for record in records if record.fault), None):
            raise AdaICLError(fault)
        if not records:
            raise AdaICLError(f"{self.path} has no rows")
        return records

    def class_names(self) -> dict[str, list[str]]:
        """For each column of numbers that stand for classes, if the file says so."""
        return class_names(self._file, self.path) if self._ending in PARQUET_ENDINGS else {}

    def describe(self) -> tuple[Columns, int, str | None]:
        """Its columns, its number of rows, and the first fault that showed on the way."""
        if self._ending in PARQUET_ENDINGS:
            with reading(self.path):
                return *describe_parquet(self._file, self.path), None
        rows, fault = 0, None

        def counted() -> Iterator[Record]:
            nonlocal rows, fault
            for record in self.records():
                rows, fault = rows + 1, fault or record.fault
                yield record

        columns = columns_of(record.data for record in counted())
        return columns, rows, fault

    @property
    def version(self) -> list[object]:
        """Changes whenever the rows may have."""
        stat = self._file.stat()
        return [
            str(self._file.resolve()),
            self._sheet,
            stat.st_size,
            stat.st_mtime_ns,
            repr(self._options),
        ]

    @cached_property
    def _file(self) -> Path:
        """A pipe can be read only once, so it is copied."""
        if self.path.is_file():
            return self.path
        with self.path.open("rb") as pipe:
            self._copy = tempfile.NamedTemporaryFile(suffix=self._ending)  # noqa: SIM115
            shutil.copyfileobj(pipe, self._copy)
        self._copy.flush()
        return Path(self._copy.name)

    @cached_property
    def _text(self) -> TextFile:
        text = TextFile(self._file, self.path, self._options)
        self.notes += [text.note()] if text.is_guessed else []
        return text

    @cached_property
    def _is_tagged(self) -> bool:
        if self._ending in (*PARQUET_ENDINGS, *_WORKBOOK_ENDINGS, *JSON_ENDINGS):
            return False
        top = islice(self._text, _LINES_ABOVE)
        if self._ending not in _TAGGED_ENDINGS:
            return is_tagged(takewhile(lambda line: not _OPEN_CELL.search(line), top))
        if not is_tagged(top):
            raise AdaICLError(
                f"{self.path} holds no record that begins with 'TY  -' or 'PMID-'. Export it "
                "again, as RIS or in PubMed's format."
            )
        return True

    def _text_records(self) -> Iterable[Record]:
        text, wanted, options = self._text, self._wanted, self._options
        if self._ending in JSON_ENDINGS or _JSON.match("".join(islice(text, 3))):
            return self._json_records()
        if self._is_tagged:
            return (
                Record(f"{self.path}, line {number}", row_of(one, self.path.name))
                for number, one in tagged_references(text)
            )
        could_be_plain = self._ending == ".txt" and wanted.need == "all" and len(wanted.names) == 1
        if not could_be_plain or options.separator:
            return DelimitedFile(text, wanted, options)
        if not holds_table(text, wanted, options):
            return read_plain(text, wanted.names[0])
        try:
            return DelimitedFile(text, wanted, options)
        except AdaICLError as error:
            raise AdaICLError(
                f"{error} If it holds a text a line, give --separator none."
            ) from None

    def _json_records(self) -> Iterator[Record]:
        records = map(self._unwrapped, read_json(self._text))
        first = list(islice(records, 2))
        only = first[0].data if len(first) == 1 else {}
        nested = [name for name, cell in only.items() if isinstance(cell, list | dict) and cell]
        is_by_column = len(nested) == len(only) and all(type(one) is dict for one in only.values())
        is_task = "annotations" in only
        if nested and not is_task and (is_by_column or not self._wanted.is_met_by(list(only))):
            raise AdaICLError(
                f"{self.path} is one object, which seems to hold its rows in '{nested[0]}'. Save "
                "them as one list of objects, or as one object a line."
            )
        return chain(first, records)

    def _unwrapped(self, record: Record) -> Record:
        """Label Studio keeps a task's fields under "data"."""
        names, inner = self._wanted.names, record.data.get("data")
        if self._wanted.need == "answer" or "data" in names or not isinstance(inner, dict):
            return record
        is_outside = self._wanted.is_met_by(list(record.data))
        is_inside = self._wanted.is_met_by(list(inner))
        return record._replace(data=inner) if is_inside and not is_outside else record
