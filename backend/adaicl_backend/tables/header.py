"""Find the header among the first rows of a CSV or a sheet, and name the cells below it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median
from typing import Any, Literal, TypeAlias

from adaicl_backend.bibliography.databases import is_reference_table
from adaicl_backend.errors import AdaICLError
from adaicl_backend.json_type import Json
from adaicl_backend.strings import first_few, folded
from adaicl_backend.tables.records import is_blank, named_twice

Top: TypeAlias = Sequence[Sequence[str]]  # a table's first rows, with no spaces around a cell

TOP_ROWS = 40
UNNAMED = "unnamed_"  # and its number, for a column that has values and no name
NUMERIC = re.compile(r"[\s$€£(+-]*\d[\d\s.,:/%)TZ+-]*")  # a date or a time too
_USUAL_NAME = re.compile(
    "id|label|text|comment|review|message|sentence|body|content|title|abstract|feedback|response"
    "|question|answer|tweet|description"
)


class NoHeaderError(AdaICLError):
    """A table has rows, and none of them is plainly its header."""


@dataclass(frozen=True)
class Wanted:
    """The columns by which a header is known: `all` of them, or one that holds the `answer`."""

    names: Sequence[str]
    need: Literal["all", "answer"] = "all"

    def is_met_by(self, cells: Sequence[str]) -> bool:
        named, wanted = set(map(folded, cells)), set(map(folded, self.names))
        return bool(wanted & named) if self.need == "answer" else wanted <= named


def named_header(top: Top, wanted: Wanted) -> int | None:
    """The position of the first row that names the wanted columns, if only titles are above it."""
    found = [at for at, cells in enumerate(top) if wanted.is_met_by(cells)]
    if not found:
        return None
    at, width = found[0], median(_filled(cells) for cells in top if any(cells))
    if found[1:] and _reach(top[at]) == 1 and _filled(top[found[1]]) >= width > 1:
        at = found[1]  # the first is a title that is the name of a column
    header, is_spaced_below = top[at], not all(map(any, top[at + 1 : at + 2]))
    if any(map(NUMERIC.fullmatch, header)) and any(_filled(cells) > 1 for cells in top[:at]):
        return None
    if at and not any(top[at - 1]) and not is_spaced_below:  # an empty row sets a title apart
        return at
    is_in_table = any(
        _filled(cells) >= min(2, _filled(header)) and _reach(cells) >= _reach(header)
        for cells in top[:at]
    )
    return None if is_in_table else at


def likely_header(top: Top) -> int | None:
    """The position of the table's first row, if that plainly holds names and no data."""
    rows = [cells for cells in top if any(cells)]
    fewest = 2 if rows and median(map(_filled, rows)) > 1 else 1  # a title has one cell
    at = next((at for at, cells in enumerate(top) if _filled(cells) >= fewest), None)
    if at is None:
        return None
    header, is_telling = top[at], False
    if is_reference_table(header):
        return at
    below = [cells for cells in top[at + 1 :] if cells != header]
    if below and 2 * _reach(header) <= median(map(_reach, below)):
        return None
    for place, name in enumerate(header):
        values = [cells[place] for cells in below if any(cells[place : place + 1])]
        if NUMERIC.fullmatch(name) or name in values:
            return None
        if name and values and fewest > 1:
            words = median(len(value.split()) for value in values)
            is_telling |= all(map(NUMERIC.fullmatch, values)) or words > 3 * len(name.split())
        is_telling |= bool(_USUAL_NAME.fullmatch(folded(name)))
    return at if is_telling else None


def no_header(source: object, top: Top, wanted: Wanted) -> AdaICLError:
    first = next(filter(any, top), None)
    if first is None:
        return AdaICLError(f"{source} has no rows")
    names = (" or " if wanted.need == "answer" else ", ").join(wanted.names)
    cells = first_few([repr(cell[:40]) for cell in first if cell], 10)
    flag = "--label-column" if wanted.need == "answer" else "--field"
    return NoHeaderError(
        f"{source} has no plain header that names {names} (its first row is: {cells}). Name a "
        f"column with {flag} or the header's row with --header-row. Give --header-row 0 if "
        "there is no header."
    )


class Header:
    """The names of a table's columns. `at` is its position in `top`, or -1 if there is none."""

    def __init__(self, source: object, top: Top, at: int) -> None:
        if at >= len(top):
            raise AdaICLError(f"{source} has no row {at + 1}. Check --header-row.")
        unnamed = [f"column_{n + 1}" for n in range(max(map(_reach, top), default=0))]
        self.names = list(top[at]) if at >= 0 else unnamed
        keys = [folded(name) for name in self.names if name]
        if twice := next((one for one in keys if keys.count(one) > 1), ""):
            raise named_twice(source, twice)
        # Files that were joined repeat their header. In a single column, that may be a text.
        self._repeats = [self.names] if len(keys) > 1 else []
        if at >= 0:
            self._repeats += [list(one) for one in top[at + 1 : at + 3] if self._goes_on_in(one)]

    def holds_data(self, cells: Sequence[Any]) -> bool:
        texts = ["" if cell is None else str(cell).strip().lstrip("\ufeff") for cell in cells]
        return any(texts) and texts not in self._repeats

    def named(self, cells: Sequence[Any]) -> Json:
        names = [*self.names, *[""] * (len(cells) - len(self.names))]
        return {
            name or f"{UNNAMED}{number}": cell
            for number, (name, cell) in enumerate(zip(names, cells, strict=False), 1)
            if name or not is_blank(cell)
        }

    def _goes_on_in(self, cells: Sequence[str]) -> bool:
        """Qualtrics and SurveyMonkey put the questions' wording and ids in further header rows."""
        pairs = zip(self.names, cells, strict=False)
        alike = sum(bool(a) and a.lower() == b.replace(" ", "").lower() for a, b in pairs)
        has_ids = any(re.match(r"""\{["']ImportId["']:""", cell) for cell in cells)
        return alike > 1 or has_ids or ("Open-Ended Response" in cells and not cells[0])


def _filled(cells: Sequence[str]) -> int:
    return sum(map(bool, cells))


def _reach(cells: Sequence[str]) -> int:
    return max((number for number, cell in enumerate(cells, 1) if cell), default=0)
