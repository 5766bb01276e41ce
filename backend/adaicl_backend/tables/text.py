"""Files of text, whole or line by line."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from adaicl_backend.errors import AdaICLError
from adaicl_backend.limits import FILE_BYTES, ROW_CHARACTERS
from adaicl_backend.tables.records import Record

_UNDECODED = re.compile("[\udc80-\udcff]")


def check_size(path: Path, source: object) -> None:
    """For a file that is held in memory whole."""
    if path.stat().st_size > FILE_BYTES:
        raise AdaICLError(
            f"{source} is larger than the limit of 1 GB. Save it as JSON Lines, CSV or Parquet, "
            "and take a part of it with adaicl sample."
        )


@contextmanager
def reading(source: object) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise AdaICLError(f"{source} cannot be read: {error.strerror or error}") from None


def read_text(path: Path) -> str:
    with reading(path):
        check_size(path, path)
        try:
            return path.read_text(encoding="utf-8-sig")
        except UnicodeDecodeError:
            raise AdaICLError(not_utf8(path)) from None


def lines_of(path: Path, source: object) -> Iterator[str]:
    """Bytes that are not UTF-8 spoil only their own line; `is_garbled` finds them."""
    with path.open(encoding="utf-8-sig", errors="surrogateescape") as file:
        for number, line in enumerate(iter(partial(file.readline, ROW_CHARACTERS + 1), ""), 1):
            if len(line) > ROW_CHARACTERS:
                limit = f"the limit of {ROW_CHARACTERS:,} characters"
                raise AdaICLError(f"{source}, line {number} is longer than {limit}")
            yield line


def is_garbled(line: str) -> bool:
    return not line.isascii() and bool(_UNDECODED.search(line))


def not_utf8(place: object) -> str:
    return f"{place} is not UTF-8 text. Save the file in UTF-8, or as Parquet or xlsx."


def read_plain(path: Path, source: object, column: str) -> Iterator[Record]:
    """A text a line."""
    for number, line in enumerate(lines_of(path, source), 1):
        if line.strip():
            place = f"{source}, line {number}"
            fault = not_utf8(place) if is_garbled(line) else None
            yield Record(place, {column: line.removesuffix("\n")}, fault)
