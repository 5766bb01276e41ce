"""Files, folders and patterns as one table, which need not fit into memory."""

import glob
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from urllib.parse import unquote

from adaicl_backend.bibliography.paper import RECORDS
from adaicl_backend.errors import AdaICLError
from adaicl_backend.json_type import Json
from adaicl_backend.tables.columns import EMPTY, TEXT, Columns, columns_of
from adaicl_backend.tables.header import Wanted
from adaicl_backend.tables.options import NO_OPTIONS, FileOptions
from adaicl_backend.tables.records import Record
from adaicl_backend.tables.table_file import PARQUET_ENDINGS, TableFile
from adaicl_core.progress import Progress, silent

_FOLDER_ENDINGS = (*PARQUET_ENDINGS, ".csv", ".tsv", ".jsonl", ".ndjson", ".ris", ".nbib")
_ROWS_A_STEP = 1024  # of a progress bar


class Corpus:
    """Making one passes over the files, so that a fault in any of them shows before the work."""

    def __init__(
        self,
        paths: Sequence[Path],
        wanted: Wanted,
        out: Path | None = None,
        progress: Progress = silent,
        options: FileOptions = NO_OPTIONS,
        keeps_records: bool = False,
    ) -> None:
        """`out` is left out of several files, where it would be an earlier run's result.

        A reference's row also holds its whole record, which a table for people to read leaves out.
        """
        self._left_out = () if keeps_records else (RECORDS,)
        self.notes: list[str] = []  # for the user
        files = {file: shared for path in paths for file, shared in self._files(path).items()}
        if out and len(files) > 1:
            files = {file: one for file, one in files.items() if file.resolve() != out.resolve()}
        self._sources = [
            (TableFile(file, wanted, options), shared) for file, shared in files.items()
        ]
        self.columns, self.rows = Columns(), 0
        self.columns_by_file: dict[Path, list[str]] = {}  # of those that have rows
        disputed = set()
        for source, shared in progress(self._sources, "Looking through the files"):
            columns, rows, fault = source.describe()
            if fault and not columns:
                raise AdaICLError(fault)
            for name, kind in (columns | {n: TEXT for n in shared if n not in columns}).items():
                if self.columns.get(name, EMPTY) == EMPTY:
                    self.columns[name] = kind
                elif kind not in (EMPTY, self.columns[name]):
                    disputed.add(name)
            self.notes += source.notes
            self.rows += rows
            if rows:
                self.columns_by_file[source.path] = list(columns)
        self.columns = {n: kind for n, kind in self.columns.items() if n not in self._left_out}
        if not self.rows:
            raise AdaICLError(f"{', '.join(map(str, paths))} has no rows")
        if disputed:  # only the values can tell which type holds them all
            self.columns |= columns_of({n: row.data.get(n) for n in disputed} for row in self)

    def __iter__(self) -> Iterator[Record]:
        for source, shared in self._sources:
            for record in source.records():
                record.data.update({n: cell for n, cell in shared.items() if n not in record.data})
                for name in self._left_out:
                    record.data.pop(name, None)
                yield record

    def records(self, progress: Progress, description: str) -> Iterator[Record]:
        """The same, with a progress bar."""
        records = iter(self)
        for _ in progress(range(0, self.rows, _ROWS_A_STEP), description):
            yield from islice(records, _ROWS_A_STEP)

    @property
    def version(self) -> list[object]:
        return [source.version for source, _ in self._sources]

    def _files(self, path: Path) -> dict[Path, Json]:
        """In the order of their names, each with the values that its folders give all its rows."""
        if path.is_dir():
            return self._in_folder(path)
        if path.exists() or not glob.has_magic(str(path)):
            return {path: {}}
        matches = sorted(map(Path, glob.glob(str(path), recursive=True)))  # noqa: PTH207
        if not (files := [one for one in matches if one.is_file()]):
            raise AdaICLError(f"No file matches {path}")
        return {file: {} for file in files}

    def _in_folder(self, folder: Path) -> dict[Path, Json]:
        files, others = {}, []
        for file in sorted(one for one in folder.rglob("*") if one.is_file()):
            steps = file.relative_to(folder).parts
            if any(step.startswith((".", "_")) for step in steps):
                continue
            if file.suffix.lower() not in _FOLDER_ENDINGS:
                others.append(file)
                continue
            # Spark and pandas keep a column in the names of folders, as in year=2024.
            pairs = (step.partition("=") for step in steps[:-1] if "=" in step)
            files[file] = {unquote(name): unquote(value) for name, _, value in pairs}
        if not files:
            raise AdaICLError(
                f"The folder {folder} holds no Parquet, CSV, JSON Lines, RIS or NBIB file"
            )
        if others:
            self.notes.append(f"{len(others):,} file(s) of other formats are left out: {others[0]}")
        return files
