"""Excel's workbooks, which calamine reads and openpyxl writes."""

import io
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import date, time
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

import openpyxl
from lxml.etree import SerialisationError
from openpyxl.cell import WriteOnlyCell
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
    load_workbook,
)

from adaicl_backend.errors import AdaICLError
from adaicl_backend.json_type import Json
from adaicl_backend.tables.columns import as_text
from adaicl_backend.tables.header import (
    TOP_ROWS,
    Header,
    Top,
    Wanted,
    likely_header,
    named_header,
    no_header,
)
from adaicl_backend.tables.records import Record
from adaicl_backend.tables.text import check_size

_MOST_ROWS, _MOST_COLUMNS, _MOST_CHARACTERS = 1_048_575, 16_384, 32_767
_LARGEST, _LARGEST_EXACT = 1e308, 10**15  # Excel keeps 15 digits
# XML cannot hold control characters, so xlsx writes them as _x001B_, and such a "_" as _x005F_.
_UNWRITABLE = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_INSTEAD = "Write .parquet, .jsonl or .csv instead."


def read_workbook(
    path: Path, source: object, wanted: Wanted, sheet: str, header_row: int | None
) -> Iterator[Record]:
    """The named sheet, or else the one visible sheet that has the wanted columns."""
    check_size(path, source)
    try:
        sheets = _sheets(path, source, sheet)
    except CalamineError as error:
        raise AdaICLError(
            f"{source} cannot be read as a workbook ({error}). Save it as xlsx, with no password."
        ) from None
    count = TOP_ROWS + (header_row or 0)
    tops: dict[str, Top] = {
        title: [[(as_text(cell) or "").strip() for cell in cells] for cells in rows[:count]]
        for title, rows in sheets.items()
    }
    title, at = _find_header(source, tops, wanted, header_row)
    header = Header(source, tops[title], at)
    for number, cells in enumerate(sheets[title][at + 1 :], at + 2):
        if header.holds_data(cells):
            yield Record(f"{source}, row {number} of '{title}'", header.named(cells))


def _sheets(path: Path, source: object, sheet: str) -> dict[str, list[list[Any]]]:
    with load_workbook(path) as book:
        every = [one for one in book.sheets_metadata if one.typ == SheetTypeEnum.WorkSheet]
        titles = [one.name for one in every if one.visible == SheetVisibleEnum.Visible]
        if sheet and not (titles := [o.name for o in every if o.name.lower() == sheet.lower()]):
            names = ", ".join(book.sheet_names)
            raise AdaICLError(f"{source} has no sheet '{sheet}' (it has: {names})")
        return {
            title: _rows(book.get_sheet_by_name(title, load_merged_cells=True)) for title in titles
        }


def _rows(sheet: CalamineSheet) -> list[list[Any]]:
    found = sheet.to_python(skip_empty_area=False, preserve_errors=True, empty_as_none=True)
    rows = [list(map(_cell, cells)) for cells in found]
    # A cell that is merged downwards holds for each of its rows.
    for (first, column), (last, _) in sheet.merged_cell_ranges:
        for cells in rows[first + 1 : last + 1]:
            cells[column : column + 1] = rows[first][column : column + 1]
    return rows


def _cell(value: Any) -> Any:
    """A workbook stores whole numbers as floats."""
    if isinstance(value, float) and value.is_integer() and abs(value) < _LARGEST_EXACT:
        return int(value)
    return value.value if isinstance(value, CellError) else value


def _find_header(
    source: object, tops: dict[str, Top], wanted: Wanted, header_row: int | None
) -> tuple[str, int]:
    """Its sheet, and its position there."""
    found = {t: at for t, top in tops.items() if (at := named_header(top, wanted)) is not None}
    if header_row is not None:
        found = dict.fromkeys(found or filter(tops.get, tops), header_row - 1)
    found = found or {t: at for t, top in tops.items() if (at := likely_header(top)) is not None}
    if len(found) > 1:
        raise AdaICLError(
            f"{source} has a table on several sheets ({', '.join(found)}). "
            f"Name one, as in '{source}#{next(iter(found))}'."
        )
    if not found:
        raise no_header(source, max(tops.values(), key=len, default=[]), wanted)
    return found.popitem()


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
        book.save(zipped := io.BytesIO())
    except BaseException as error:
        with suppress(Exception):
            sheet.close()  # else it prints a traceback when it is collected
        if isinstance(error, SerialisationError):  # the rows wait in a temporary file
            raise OSError(f"the temporary folder is full or cannot be written ({error})") from None
        raise
    file.write(zipped.getbuffer())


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
        case float() if abs(cell) < _LARGEST:
            return cell
        case date() | time() if not getattr(cell, "tzinfo", None):
            return cell
    text = as_text(cell)
    return text and _UNWRITABLE.sub(lambda found: f"_x{ord(found[0]):04X}_", text)
