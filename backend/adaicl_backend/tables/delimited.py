"""CSV with any of the usual separators, and plain text with a text a line."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

from adaicl_backend.bibliography.databases import is_reference_table
from adaicl_backend.errors import AdaICLError
from adaicl_backend.json_type import Json
from adaicl_backend.limits import ROW_CHARACTERS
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
from adaicl_backend.tables.options import FileOptions
from adaicl_backend.tables.records import Record, is_blank
from adaicl_backend.tables.text import TextFile

_SEPARATORS = ("\t", ";", ",", "|")
_ONE_COLUMN = "\ud800"  # a separator that no decoded text holds
_EVEN_SHARE = 0.7  # of a table's first rows have one width. The others are titles and notes.
_FORMULA = re.compile(r"'*\s*[=+@-]")  # with any apostrophes, so that a guard can be undone
_SIGNED_NUMBER = re.compile(r"\s*[+-](\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?\s*")


class DelimitedFile:
    """A table in a text file. Making one settles its separator, its quotes and its header."""

    def __init__(self, file: TextFile, wanted: Wanted, options: FileOptions) -> None:
        self._file, self._has_quotes = file, options.quotes is not False
        given = options.separator
        tops = _tops(file, _SEPARATORS if given is None else [given or _ONE_COLUMN], options)
        self._separator, at = _layout(file.source, tops, wanted, options.header_row)
        self._header = Header(file.source, tops[self._separator], at)
        reader = _reader(file, self._separator, self._has_quotes)
        *_, names = [[], *islice(reader, at + 1)]
        self._above: int = reader.line_num  # the lines that titles and the header take
        # A space before a cell is part of it, unless the header has such spaces too.
        self._is_padded = len(names) > 1 and all(name.startswith(" ") for name in names[1:])
        if options.quotes is None and self._separator == "\t":
            self._has_quotes = self._are_tabs_quoted()

    def __iter__(self) -> Iterator[Record]:
        source, header = self._file.source, self._header
        for number, cells in self._rows():
            place, fault = f"{source}, line {number}", None
            if not all(map(is_blank, cells[len(header.names) :])):
                fault = (
                    f"{place} has more cells than the header. Quote texts that hold "
                    f"{self._separator!r}, or name another separator with --separator."
                )
            if header.holds_data(cells := list(map(unguarded, cells))):
                yield Record(place, header.named(cells), fault)

    def _rows(self) -> Iterator[tuple[int, list[str]]]:
        """Those below the header, each with the number of its first line."""
        above = self._above
        dialect = {"skipinitialspace": self._is_padded, "strict": True}
        lines = islice(self._file, above, None)
        reader, number = _reader(lines, self._separator, self._has_quotes, **dialect), above + 1
        try:
            for cells in reader:
                yield number, cells
                number = above + reader.line_num + 1
        except csv.Error:
            raise _QuoteError(
                f"{self._file.source}, line {number} has a quote out of place. Put a text that "
                "holds quotes in quotes, and double its own. If the file's quotes are all part "
                "of its texts, give --no-quotes."
            ) from None

    def _are_tabs_quoted(self) -> bool:
        """Spreadsheets quote the cells between tabs. Most other programs never do."""
        width, lines = len(self._header.names), islice(self._file, self._above, None)
        tabs = {line.count("\t") for line in lines if line.strip()}
        if not (
            tabs <= {width - 1} or (tabs == {width} and is_reference_table(self._header.names))
        ):
            return True  # Web of Science ends each row, but not the header, with a tab
        try:
            joined = [n for n, cells in self._rows() if re.search("[\t\r\n]", "".join(cells))]
        except _QuoteError:
            return False
        if joined:
            raise AdaICLError(
                f"{self._file.source}, line {joined[0]} has a quote that may enclose a cell or "
                "be part of a text. Give --quotes if it encloses one, or else --no-quotes."
            )
        return True


class _QuoteError(AdaICLError):
    """A file's quotes do not follow the rules of CSV."""


def holds_table(file: TextFile, wanted: Wanted, options: FileOptions) -> bool:
    """Whether a .txt file is a table, and not a text a line."""
    if options.separator is not None or options.header_row is not None:
        return bool(options.separator or options.header_row)
    for separator, top in _tops(file, _SEPARATORS, options).items():
        if wanted.is_met_by(next(filter(any, top), [])):
            return True
        # Sentences hold commas too, but with a space after them.
        is_prose = separator in ",;" and all(
            line.count(separator) == line.count(f"{separator} ") for line in islice(file, TOP_ROWS)
        )
        if _width(top) > 1 and sum(map(any, top)) > 1 and not is_prose:
            return True
    return False


def read_plain(file: TextFile, column: str) -> Iterator[Record]:
    for number, line in enumerate(file, 1):
        if line.strip():
            yield Record(f"{file.source}, line {number}", {column: line.rstrip("\r\n")})


def _tops(file: TextFile, separators: Sequence[str], options: FileOptions) -> dict[str, Top]:
    """The first rows, as each separator would cut them, and as a single column."""
    csv.field_size_limit(ROW_CHARACTERS)
    count, tops = TOP_ROWS + (options.header_row or 0), dict[str, Top]()
    for separator in [*separators, _ONE_COLUMN] if len(separators) > 1 else separators:
        # Under a wrong separator, an open quote could take in the whole file.
        lines = islice(file, 100 * count)
        rows = _reader(lines, separator, options.quotes is not False, skipinitialspace=True)
        tops[separator] = [[unguarded(c).strip() for c in cells] for cells in islice(rows, count)]
    return tops


def _layout(
    source: object, tops: dict[str, Top], wanted: Wanted, header_row: int | None
) -> tuple[str, int]:
    """The separator, and the header's position."""
    widths = {separator: _width(top) for separator, top in tops.items()}
    if header_row is not None:
        widths = {one: _width(top[max(header_row - 1, 0) :]) for one, top in tops.items()}
    # Of several that fit, the one that comes first is the least likely to be part of a text.
    even = next((one for one in tops if widths[one] > 1), list(tops)[-1])
    if header_row is not None:
        rows = ((one, top[header_row - 1 : header_row]) for one, top in tops.items() if header_row)
        met = (one for one, own in rows if own and len(own[0]) > 1 and wanted.is_met_by(own[0]))
        return next(met, even), header_row - 1
    named = [
        (not widths[one] == len(top[at]) > 1, at, one)
        for one, top in tops.items()
        if (at := named_header(top, wanted)) is not None
        if len(top[at]) > 1 or one == list(tops)[-1]
    ]
    if named:
        _, at, separator = min(named)
        return separator, at
    # Every row of PubMed's table has one semicolon, in its citation.
    even = next((one for one, top in tops.items() if any(map(is_reference_table, top))), even)
    if (at := likely_header(tops[even])) is not None:
        return even, at
    raise no_header(source, tops[even], wanted)


def _width(top: Top) -> int:
    """How many cells nearly all rows have, leaving aside titles. It is 0 if they differ."""
    rows = [len(cells) for cells in top if any(cells)]
    width, count = Counter(reversed(rows)).most_common(1)[0] if rows else (0, 0)
    return width if rows and count >= _EVEN_SHARE * len(rows[rows.index(width) :]) else 0


def _reader(lines: Iterable[str], separator: str, has_quotes: bool, **dialect: Any) -> Any:
    dialect["quoting"] = csv.QUOTE_MINIMAL if has_quotes else csv.QUOTE_NONE
    return csv.reader(lines, delimiter=separator, **dialect)


def csv_lines(header: Sequence[str], rows: Iterable[Json]) -> Iterator[str]:
    for cells in chain([header], (map(row.get, header) for row in rows)):
        csv.writer(line := io.StringIO()).writerow(map(_guarded, cells))
        yield line.getvalue()


def _guarded(cell: Any) -> str | None:
    """An apostrophe keeps a spreadsheet from running text as a formula."""
    text = as_text(cell)
    is_risky = text and _FORMULA.match(text) and not _SIGNED_NUMBER.fullmatch(text)
    return f"'{text}" if is_risky else text


def unguarded(text: str) -> str:
    """A text as it was before `_guarded`."""
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text
