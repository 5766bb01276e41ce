"""CSV, with any of the usual separators."""

import csv
import io
import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any

from adaicl_backend.errors import AdaICLError
from adaicl_backend.json_type import Json
from adaicl_backend.limits import ROW_CHARACTERS
from adaicl_backend.tables.columns import as_text
from adaicl_backend.tables.records import LINES_ABOVE_HEADER, Header, Record, Wanted, is_blank
from adaicl_backend.tables.text import is_garbled, lines_of, not_utf8

_SEPARATORS, _NO_SEPARATOR = ",;\t|", "\x1f"
_QUOTE_FIX = "Put a text that holds quotes in quotes, and double its own."
_FORMULA_STARTS = ("=", "+", "-", "@")
_PLAIN_NUMBER = re.compile(r"\s*[+-]\d+([.,]\d+)?\s*")


def read_csv(path: Path, source: object, wanted: Wanted) -> Iterator[Record]:
    csv.field_size_limit(ROW_CHARACTERS)
    top = list(islice(lines_of(path, source), LINES_ABOVE_HEADER))
    above, separator, names = _find_header(source, top, wanted)
    header, lines = Header(source, names), islice(lines_of(path, source), above + 1, None)
    number = above + 2
    for cells, own_lines, is_whole in _rows(lines, separator):
        place, fault = f"{source}, line {number}", None
        number += len(own_lines)
        if any(map(is_garbled, own_lines)):
            fault = not_utf8(place)
        elif not is_whole:
            fault = f"{place} has a quote out of place. {_QUOTE_FIX}"
        elif not all(map(is_blank, cells[len(names) :])):
            fault = f"{place} has more cells than the header. Quote texts that hold {separator!r}."
        if fault or header.holds_data(cells):
            yield Record(place, header.named(cells), fault)


def _rows(lines: Iterator[str], separator: str) -> Iterator[tuple[list[str], list[str], bool]]:
    """Each row's cells and lines, and whether its quotes are right.

    A stray quote swallows the lines after it, so those are read again as rows of their own.
    """
    waiting, taken = deque[str](), list[str]()

    def take() -> str:
        taken.append(waiting.popleft() if waiting else next(lines, ""))
        return taken[-1]

    while True:
        try:
            for cells in _reader(iter(take, ""), separator, strict=True):
                yield cells, taken.copy(), True
                taken.clear()
            return
        except csv.Error:
            first, *swallowed = taken
            waiting.extendleft(reversed(list(filter(None, swallowed))))
            taken.clear()
            yield _cells(first, separator), [first], False


def _find_header(source: object, top: list[str], wanted: Wanted) -> tuple[int, str, list[str]]:
    """How many lines are above it, the separator, and the names."""
    found = [
        (above, separator, _cells(line, separator))
        for above, line in enumerate(top)
        for separator in _SEPARATORS
    ]
    for above, separator, names in found:
        if wanted.is_met_by(names):
            if is_garbled(top[above]):
                raise AdaICLError(not_utf8(source))
            return above, separator if len(names) > 1 else _NO_SEPARATOR, names
    if any(map(is_garbled, top)):
        raise AdaICLError(not_utf8(source))
    for separator in _SEPARATORS if top and wanted.need == "likely" else ():
        first, *others = (cells for cells in _reader(top, separator) if cells or not top[0].strip())
        # The last of these rows may be cut off inside its quotes.
        widths = {len(cells) for cells in others[:-1] or others}
        if sum(map(bool, first)) > 1 and widths <= {len(first)}:
            return 0, separator, _cells(top[0], separator)
    raise wanted.missing(source, (names for *_, names in found))


def _cells(line: str, separator: str) -> list[str]:
    return [cell.strip() for cell in next(_reader([line], separator))]


def _reader(lines: Iterable[str], separator: str, strict: bool = False) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=separator, skipinitialspace=separator != "\t", strict=strict)


def csv_lines(header: Sequence[str], rows: Iterable[Json]) -> Iterator[str]:
    for cells in chain([header], (map(row.get, header) for row in rows)):
        csv.writer(line := io.StringIO()).writerow(map(_guarded, cells))
        yield line.getvalue()


def _guarded(cell: Any) -> str | None:
    """An apostrophe keeps a spreadsheet from running text as a formula."""
    if isinstance(cell, str):
        is_risky = cell.lstrip().startswith(_FORMULA_STARTS) and not _PLAIN_NUMBER.fullmatch(cell)
        return f"'{cell}" if is_risky else cell
    return as_text(cell)


def unguarded(cell: Any) -> Any:
    """A cell as it was before `_guarded`."""
    is_text = isinstance(cell, str)
    is_guarded = is_text and cell.startswith("'") and cell[1:].lstrip().startswith(_FORMULA_STARTS)
    return cell[1:] if is_guarded else cell
