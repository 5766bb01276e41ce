"""Excel's xlsx, through openpyxl."""

import math
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from datetime import date, time
from itertools import chain, islice
from pathlib import Path
from typing import Any, BinaryIO

import openpyxl
from openpyxl.cell import WriteOnlyCell

from adaicl_backend.errors import AdaICLError
from adaicl_backend.json_type import Json
from adaicl_backend.tables.columns import as_text
from adaicl_backend.tables.records import LINES_ABOVE_HEADER, Header, Record, Wanted
from adaicl_backend.tables.text import check_size

_MOST_ROWS, _MOST_COLUMNS, _MOST_CHARACTERS = 1_048_575, 16_384, 32_767
_LARGEST_EXACT = 10**15  # Excel keeps 15 digits
# XML cannot hold control characters, so xlsx writes them as _x001B_, and such a "_" as _x005F_.
_UNWRITABLE = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_ESCAPED = re.compile("_x(00[01][0-9A-F]|005F|D[89A-F][0-9A-F]{2}|FFF[EF])_")
_INSTEAD = "Write .parquet, .jsonl or .csv instead."


def read_workbook(path: Path, source: object, wanted: Wanted, sheet: str) -> Iterator[Record]:
    """The named sheet, or else the one visible sheet that has the wanted columns."""
    check_size(path, source)
    with _parsing(source):
        book = openpyxl.load_workbook(path, read_only=True, data_only=True, keep_links=False)
    with closing(book):
        sheets = _candidates(book, source, sheet)
        tops = {title: _top(own, source) for title, own in sheets.items()}
        title, above = _find_header(source, tops, wanted)
        header, rows = Header(source, tops[title][above]), _rows(sheets[title], source)
        for number, cells in enumerate(islice(rows, above + 1, None), above + 2):
            if header.holds_data(cells):
                cells += [None] * (len(header.cells) - len(cells))
                yield Record(f"{source}, row {number} of '{title}'", header.named(cells))


def _candidates(book: Any, source: object, sheet: str) -> dict[str, Any]:
    every = {one.title: one for one in book.worksheets}
    if not sheet:
        return {title: one for title, one in every.items() if one.sheet_state == "visible"}
    if named := {t: one for t, one in every.items() if t.casefold() == sheet.casefold()}:
        return named
    raise AdaICLError(f"{source} has no sheet '{sheet}' (it has: {', '.join(every)})")


def _top(sheet: Any, source: object) -> list[list[str]]:
    rows = islice(_rows(sheet, source), LINES_ABOVE_HEADER)
    return [[(as_text(cell) or "").strip() for cell in cells] for cells in rows]


def _find_header(
    source: object, tops: dict[str, list[list[str]]], wanted: Wanted
) -> tuple[str, int]:
    """Its sheet, and how many rows are above it."""

    def first(top: list[list[str]]) -> int | None:
        return next((at for at, cells in enumerate(top) if wanted.is_met_by(cells)), None)

    found = {title: at for title, top in tops.items() if (at := first(top)) is not None}
    if not found and wanted.need == "likely":
        widths = {title: [sum(map(bool, cells)) for cells in top] for title, top in tops.items()}
        found = {t: 0 for t, own in widths.items() if own and own[0] == max(own) > 1}
    if len(found) > 1:
        raise AdaICLError(
            f"{source} has such a table on several sheets ({', '.join(found)}). "
            f"Name one, as in '{source}#{next(iter(found))}'."
        )
    if not found:
        raise wanted.missing(source, chain.from_iterable(tops.values()))
    return found.popitem()


def _rows(sheet: Any, source: object) -> Iterator[list[Any]]:
    sheet.reset_dimensions()  # some programs state a wrong size, which would cut rows off
    rows = sheet.iter_rows(values_only=True)
    while True:
        with _parsing(source):
            if (cells := next(rows, None)) is None:
                return
        yield [_unescaped(cell) if isinstance(cell, str) else cell for cell in cells]


def _unescaped(text: str) -> str:
    return _ESCAPED.sub(lambda found: chr(int(found[1], 16)), text)


@contextmanager
def _parsing(source: object) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):  # about styles, which are not read
            yield
    except Exception as error:  # a damaged workbook raises a dozen kinds
        raise AdaICLError(
            f"{source} cannot be read as a workbook ({error}). Save it as xlsx, with no password."
        ) from None


def check_fits(header: Sequence[str], rows: Iterable[Json]) -> None:
    for _ in _fitting(header, rows):
        pass


def write_workbook(file: BinaryIO, header: Sequence[str], rows: Iterable[Json]) -> None:
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("Rows")

    def as_cell(value: Any) -> Any:
        if not isinstance(value, str):
            return value
        cell = WriteOnlyCell(sheet, value)
        cell.data_type = "s"  # else "=1+1" becomes a formula, and "#N/A" an error
        return cell

    try:
        for values in _fitting(header, rows):
            sheet.append(list(map(as_cell, values)))
    except BaseException:
        with suppress(Exception):
            sheet.close()  # else it prints a traceback when it is collected
        raise
    book.save(file)


def _fitting(header: Sequence[str], rows: Iterable[Json]) -> Iterator[list[Any]]:
    """The header and each row as Excel can hold them. openpyxl would cut them without a word."""
    if len(header) > _MOST_COLUMNS:
        raise AdaICLError(f"A sheet holds at most {_MOST_COLUMNS:,} columns. {_INSTEAD}")
    for number, cells in enumerate(chain([header], (map(row.get, header) for row in rows))):
        if number > _MOST_ROWS:
            raise AdaICLError(f"A sheet holds at most {_MOST_ROWS:,} rows. {_INSTEAD}")
        values = list(map(_value, cells))
        for name, value in zip(header, values, strict=True):
            if isinstance(value, str) and len(value) > _MOST_CHARACTERS:
                raise AdaICLError(
                    f"In row {number:,}, '{name[:40]}' has more than the {_MOST_CHARACTERS:,} "
                    f"characters that a cell of a workbook holds. {_INSTEAD}"
                )
        yield values


def _value(cell: Any) -> Any:
    match cell:
        case int() if abs(cell) < _LARGEST_EXACT:
            return cell
        case float() if math.isfinite(cell):
            return cell
        case date() | time() if not getattr(cell, "tzinfo", None):
            return cell
    text = as_text(cell)
    return text and _UNWRITABLE.sub(lambda found: f"_x{ord(found[0]):04X}_", text)
