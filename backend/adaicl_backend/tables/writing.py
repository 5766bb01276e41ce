"""Write rows in the format that a file's name asks for."""

import tempfile
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import BinaryIO

from adaicl_backend.errors import AdaICLError
from adaicl_backend.json_type import Json
from adaicl_backend.tables.columns import Columns
from adaicl_backend.tables.delimited import csv_lines
from adaicl_backend.tables.json_files import json_lines, json_list
from adaicl_backend.tables.parquet import write_parquet
from adaicl_backend.tables.workbook import write_workbook

FORMATS = {
    "csv": "text/csv",
    "jsonl": "application/jsonl",
    "json": "application/json",
    "parquet": "application/vnd.apache.parquet",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}
_BINARY = ("parquet", "xlsx")
_BLOCK_BYTES = 2**20


def format_of(path: Path, *others: str) -> str:
    """`others` are formats that the caller writes itself."""
    kinds = [*FORMATS, *others]
    if (kind := path.suffix.lower().removeprefix(".")) not in kinds:
        raise AdaICLError(f"The file {path} must end in one of: .{', .'.join(kinds)}")
    return kind


def write(file: BinaryIO, kind: str, columns: Columns, rows: Iterable[Json]) -> None:
    if kind == "parquet":
        write_parquet(file, columns, rows)
    elif kind == "xlsx":
        write_workbook(file, list(columns), rows)
    else:
        file.writelines(encoded(kind, columns, rows))


def encoded(kind: str, columns: Columns, rows: Iterable[Json]) -> Iterator[bytes]:
    """The file in pieces, for a download. A binary format begins only once it is whole."""
    if kind in _BINARY:
        with tempfile.TemporaryFile() as file:
            write(file, kind, columns, rows)
            file.seek(0)
            yield from iter(partial(file.read, _BLOCK_BYTES), b"")
        return
    as_json = json_list if kind == "json" else json_lines
    for line in csv_lines(list(columns), rows) if kind == "csv" else as_json(rows):
        # Half an emoji becomes the escape that JSON has for it.
        yield line.encode(errors="backslashreplace")
