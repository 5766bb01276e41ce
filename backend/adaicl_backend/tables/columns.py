"""A table's columns with their types, which Parquet must know before the first row."""

from collections.abc import Iterable, Mapping
from datetime import date, datetime, time
from typing import Any, TypeAlias

import pyarrow as pa

from adaicl_backend.json_type import Json
from adaicl_backend.tables.json_files import as_json, jsonable

Columns: TypeAlias = dict[str, pa.DataType]

TEXT, NUMBER, WHOLE, FLAG, EMPTY = pa.string(), pa.float64(), pa.int64(), pa.bool_(), pa.null()
_TYPES = {
    type(None): EMPTY,
    bool: FLAG,
    int: WHOLE,
    float: NUMBER,
    datetime: pa.timestamp("us"),
    date: pa.date32(),
    time: pa.time64("us"),
}


def columns_of(rows: Iterable[Json]) -> Columns:
    """In the order of their first use. Lists, objects and mixed types make a column of text."""
    columns = Columns()
    for row in rows:
        add_columns(columns, {name: _type_of(cell) for name, cell in row.items()})
    return columns


def add_columns(columns: Columns, more: Mapping[str, pa.DataType]) -> None:
    for name, kind in more.items():
        if (known := columns.setdefault(name, kind)) is not kind and kind is not EMPTY:
            columns[name] = kind if known == EMPTY else _joined(known, kind)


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
    if cell is None or cell != cell:
        return None
    if not isinstance(cell, str | int | float | list | dict):
        cell = jsonable(cell)
    return cell if isinstance(cell, str) else as_json(cell)


def _type_of(cell: Any) -> pa.DataType:
    is_huge = type(cell) is int and abs(cell) >= 2**63
    return TEXT if is_huge else _TYPES.get(type(cell), TEXT)


def _joined(one: pa.DataType, other: pa.DataType) -> pa.DataType:
    if TEXT in (one, other):
        return TEXT
    try:
        both = [pa.schema([("", kind)]) for kind in (one, other)]
        return pa.unify_schemas(both, promote_options="permissive").types[0]
    except pa.ArrowException:
        return TEXT
