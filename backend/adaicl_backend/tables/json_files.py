"""JSON and JSON Lines."""

import json
import math
from collections.abc import Iterable, Iterator
from typing import Any

from pydantic_core import to_jsonable_python

from adaicl_backend.errors import AdaICLError
from adaicl_backend.json_type import Json
from adaicl_backend.tables.records import Record
from adaicl_backend.tables.text import TextFile

_SHAPE = "The file must hold one list of objects, or one object a line."
_PEEKED = 4096  # characters


def read_json(file: TextFile) -> Iterator[Record]:
    """One list, or objects one after another."""
    with file.path.open(encoding=file.encoding, errors="replace") as start:
        is_list = start.read(_PEEKED).lstrip("\ufeff \t\n").startswith("[")
    if is_list:
        return _list(file.read(), file.source)
    lines = enumerate(file, 1)
    return (one for number, line in lines for one in _line(line, f"{file.source}, line {number}"))


def _list(text: str, source: object) -> Iterator[Record]:
    try:
        values = json.loads(text)
    except json.JSONDecodeError as error:
        raise AdaICLError(_invalid(f"{source}, line {error.lineno}", error.msg)) from None
    except (RecursionError, ValueError) as error:
        raise AdaICLError(f"{source} cannot be read as JSON ({error})") from None
    return (_record(f"{source}, entry {number}", one) for number, one in enumerate(values, 1))


def _line(line: str, place: str) -> list[Record]:
    try:
        return [_record(place, one) for one in json.loads(f"[{line}]")]
    except (RecursionError, ValueError) as error:
        return [Record(place, {}, _invalid(place, getattr(error, "msg", error)))]


def _record(place: str, value: Any) -> Record:
    if not isinstance(value, dict):
        return Record(place, {}, f"{place} is not a JSON object. {_SHAPE}")
    return Record(place, value)


def _invalid(place: str, cause: object) -> str:
    return f"{place} is not valid JSON ({cause}). {_SHAPE}"


def json_lines(rows: Iterable[Json]) -> Iterator[str]:
    return (as_json(row) + "\n" for row in rows)


def json_list(rows: Iterable[Json]) -> Iterator[str]:
    yield "["
    for number, row in enumerate(rows):
        yield ("," if number else "") + "\n" + as_json(row)
    yield "\n]\n"


def as_json(value: Any) -> str:
    return json.dumps(plain(value), ensure_ascii=False)


def plain(cell: Any) -> Any:
    """A cell as JSON can hold it: NaN is missing, a time is ISO 8601, and bytes are base64."""
    if isinstance(cell, float) and not math.isfinite(cell):
        return None if math.isnan(cell) else json.dumps(cell)
    if isinstance(cell, str | int | float | None):
        return cell
    if isinstance(cell, list | tuple):
        return list(map(plain, cell))
    if isinstance(cell, dict):
        return {name: plain(value) for name, value in cell.items()}
    return to_jsonable_python(cell, bytes_mode="base64", fallback=str)


def readable(cell: Any) -> Any:
    """The same for a cell that holds a text or a label, which Parquet may store as bytes."""
    return cell.decode(errors="replace") if isinstance(cell, bytes) else plain(cell)
