"""A file's row, and how a header turns a line of cells into one."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from adaicl_backend.errors import AdaICLError
from adaicl_backend.json_type import Json
from adaicl_backend.strings import folded

LINES_ABOVE_HEADER = 20
UNNAMED = "unnamed_"  # and its number, for a column that has values and no name
_COLUMNS_NAMED = 20  # in a message


class Record(NamedTuple):
    """One row of a file."""

    place: str  # for messages
    data: Json
    fault: str | None = None  # a sentence on why it could not be read, wholly or in part


@dataclass(frozen=True)
class Wanted:
    """The columns that tell a table's header from a title above it.

    The header names `all` of them, or an `answer` beside another column. Where they are only
    `likely`, a file that plainly begins with its header needs none of them.
    """

    names: Sequence[str]
    need: Literal["all", "answer", "likely"] = "all"

    def is_met_by(self, cells: Sequence[str]) -> bool:
        named, wanted = list(map(folded, filter(None, cells))), set(map(folded, self.names))
        if self.need == "answer":
            return len(named) > 1 and bool(wanted.intersection(named))
        return wanted.issubset(named)

    def missing(self, source: object, rows: Iterable[Sequence[str]]) -> AdaICLError:
        """The error for a file whose first `rows` hold no header."""
        named = [list(filter(None, cells)) for cells in rows]
        found = next((cells for cells in named if len(cells) > 1), None)
        found = found or next(filter(None, named), [])
        if self.need != "answer":
            return AdaICLError(
                f"{source} has no header row that names: {', '.join(self.names)} "
                f"(it has: {_listed(found)}). Name the text's column with --field."
            )
        if len(found) == 1 and folded(found[0]) in map(folded, self.names):
            return AdaICLError(f"{source} has no column of text beside '{found[0]}'")
        return no_answers(source, self.names, found)


class Header:
    """The names of a table's columns."""

    def __init__(self, source: object, cells: Sequence[str]) -> None:
        self.cells, self._folded = cells, [folded(name) for name in cells]
        if twice := next((one for one in self._folded if one and self._folded.count(one) > 1), ""):
            raise named_twice(source, twice)

    def holds_data(self, cells: Sequence[Any]) -> bool:
        """False for an empty row, and for the header again, as where files were joined."""
        if all(map(is_blank, cells)):
            return False
        pairs = zip(cells, self._folded, strict=False)
        return len(cells) < len(self.cells) or any(folded(str(a or "")) != b for a, b in pairs)

    def named(self, cells: Sequence[Any]) -> Json:
        names = [*self.cells, *[""] * (len(cells) - len(self.cells))]
        return {
            name or f"{UNNAMED}{number}": cell
            for number, (name, cell) in enumerate(zip(names, cells, strict=False), 1)
            if name or not is_blank(cell)
        }


def is_blank(cell: Any) -> bool:
    return cell is None or cell != cell or (isinstance(cell, str) and not cell.strip())


def named_twice(source: object, name: str) -> AdaICLError:
    return AdaICLError(f"{source} has two columns named '{name}'. Rename one.")


def no_answers(source: object, names: Sequence[str], columns: Sequence[str]) -> AdaICLError:
    return AdaICLError(
        f"{source} has no column '{names[0]}' (it has: {_listed(columns)}). "
        "Name the answer's column with --label-column."
    )


def _listed(columns: Sequence[str]) -> str:
    return ", ".join(repr(name[:40]) for name in columns[:_COLUMNS_NAMED]) or "none"
