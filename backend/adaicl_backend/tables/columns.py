"""A table's columns with their types, which Parquet must know before the first row."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import date, datetime, time
from typing import Any, TypeAlias

import pyarrow as pa

from adaicl_backend.json_type import Json
from adaicl_backend.tables.json_files import as_json, plain

Columns: TypeAlias = dict[str, pa.DataType]

TEXT, NUMBER, WHOLE, FLAG, EMPTY = pa.string(), pa.float64(), pa.int64(), pa.bool_(), pa.null()
_LONG = object()  # stands for whole numbers that a float would round
# For the kinds of value in a column, the type that holds them all with nothing lost.
_TYPES: list[tuple[set[object], pa.DataType]] = [
    (set(), EMPTY),
    ({bool}, FLAG),
    ({int, _LONG}, WHOLE),
    ({int, float}, NUMBER),
    ({date}, pa.date32()),
    ({date, datetime}, pa.timestamp("us")),
    ({time}, pa.time64("us")),
]


def columns_of(rows: Iterable[Json]) -> Columns:
    """In the order of their first use. Lists, objects and mixed types make a column of text."""
    found = defaultdict[str, set[object]](set)
    for row in rows:
        for name, cell in row.items():
            found[name].add(_kind_of(cell))
    return {
        name: next((kind for held, kind in _TYPES if kinds - {None} <= held), TEXT)
        for name, kinds in found.items()
    }


def free_names(fields: Iterable[str], ours: set[str], prefix: str = "data") -> dict[str, str]:
    """A field that has the name of one of `ours` becomes PREFIX.NAME."""
    names = {name: name for name in fields}
    taken = {*ours, *names}
    for name in names:
        while name in ours and names[name] in taken:
            names[name] = f"{prefix}.{names[name]}"
        taken.add(names[name])
    return names


def as_text(cell: Any) -> str | None:
    cell = plain(cell)
    return cell if cell is None or isinstance(cell, str) else as_json(cell)


def _kind_of(cell: Any) -> object:
    if cell is None or cell != cell:  # NaN is how many programs write a missing value
        return None
    if type(cell) is int and abs(cell) > 2**53:
        return _LONG if abs(cell) < 2**63 else str
    return str if getattr(cell, "tzinfo", None) else type(cell)
