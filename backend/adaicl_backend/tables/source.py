"""One file to read rows from, in the format that its name says."""

import shutil
import tempfile
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from adaicl_backend.errors import AdaICLError
from adaicl_backend.tables.columns import Columns, columns_of
from adaicl_backend.tables.delimited import read_csv
from adaicl_backend.tables.json_files import read_json
from adaicl_backend.tables.parquet import describe_parquet, read_parquet
from adaicl_backend.tables.records import Record, Wanted
from adaicl_backend.tables.text import check_size, read_plain, reading
from adaicl_backend.tables.workbook import read_workbook

JSON_ENDINGS, PARQUET_ENDINGS = (".json", ".jsonl", ".ndjson"), (".parquet", ".pq")
_WORKBOOK_ENDINGS, _OTHER_WORKBOOKS = (".xlsx", ".xlsm"), (".xls", ".xlsb", ".ods", ".numbers")


class Source:
    """A file whose rows can be read any number of times. `BOOK.xlsx#SHEET` names a sheet."""

    def __init__(self, path: Path, wanted: Wanted) -> None:
        book, _, sheet = path.name.partition("#")
        names_sheet = sheet and book.lower().endswith(_WORKBOOK_ENDINGS) and not path.exists()
        self.path, self._sheet = (path.with_name(book), sheet) if names_sheet else (path, "")
        self._wanted, self._ending = wanted, self.path.suffix.lower()
        if self._ending in _OTHER_WORKBOOKS:
            raise AdaICLError(f"{path} is a kind of workbook that cannot be read. Save it as xlsx.")

    def records(self) -> Iterator[Record]:
        """A row that cannot be read has a fault, and the rows after it still come."""
        path, wanted = self.path, self._wanted
        with reading(path):
            if self._ending in PARQUET_ENDINGS:
                yield from read_parquet(self._file, path)
            elif self._ending in _WORKBOOK_ENDINGS:
                yield from read_workbook(self._file, path, wanted, self._sheet)
            elif self._ending in JSON_ENDINGS:
                yield from map(self._unwrapped, read_json(self._file, path))
            elif self._ending == ".txt" and wanted.need != "answer" and len(wanted.names) == 1:
                yield from read_plain(self._file, path, wanted.names[0])
            else:
                yield from read_csv(self._file, path, wanted)

    def whole(self) -> list[Record]:
        """All rows at once. Here a row that cannot be read is an error."""
        with reading(self.path):
            check_size(self._file, self.path)
        records = []
        for record in self.records():
            if record.fault:
                raise AdaICLError(record.fault)
            records.append(record)
        if not records:
            raise AdaICLError(f"{self.path} has no rows")
        return records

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
        return [str(self._file.resolve()), self._sheet, stat.st_size, stat.st_mtime_ns]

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

    def _unwrapped(self, record: Record) -> Record:
        """Label Studio keeps a task's fields under "data"."""
        names, inner = self._wanted.names, record.data.get("data")
        if self._wanted.need == "answer" or "data" in names or not isinstance(inner, dict):
            return record
        is_outside = self._wanted.is_met_by(list(record.data))
        is_inside = self._wanted.is_met_by(list(inner))
        return record._replace(data=inner) if is_inside and not is_outside else record
