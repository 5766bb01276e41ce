"""JSON and JSON Lines."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

from adaicl_backend.errors import AdaICLError
from adaicl_backend.json_type import Json
from adaicl_backend.tables.records import Record
from adaicl_backend.tables.text import check_size, is_garbled, lines_of, not_utf8

_SHAPE = "The file must hold one list of objects, or one object a line."
_PEEKED = 4096  # characters


def read_json(path: Path, source: object) -> Iterator[Record]:
    """One list, or objects one after another."""
    with path.open(encoding="utf-8-sig", errors="surrogateescape") as file:
        if file.read(_PEEKED).lstrip().startswith("["):
            check_size(path, source)
            file.seek(0)
            yield from _list(file.read(), source)
            return
    for number, line in enumerate(lines_of(path, source), 1):
        yield from _line(line, f"{source}, line {number}")


def _list(text: str, source: object) -> Iterator[Record]:
    if is_garbled(text):
        raise AdaICLError(not_utf8(source))
    try:
        values = json.loads(text)
    except json.JSONDecodeError as error:
        raise AdaICLError(_invalid(f"{source}, line {error.lineno}", error.msg)) from None
    except (RecursionError, ValueError) as error:
        raise AdaICLError(f"{source} cannot be read as JSON ({error})") from None
    return (_record(f"{source}, entry {number}", one) for number, one in enumerate(values, 1))


def _line(line: str, place: str) -> list[Record]:
    garbled = not_utf8(place) if is_garbled(line) else None
    try:
        return [_record(place, one, garbled) for one in json.loads(f"[{line}]")]
    except (RecursionError, ValueError) as error:
        return [Record(place, {}, garbled or _invalid(place, getattr(error, "msg", error)))]


def _record(place: str, value: Any, fault: str | None = None) -> Record:
    if isinstance(value, dict):
        return Record(place, value, fault)
    return Record(place, {}, f"{place} is not a JSON object")


def _invalid(place: str, cause: object) -> str:
    return f"{place} is not valid JSON ({cause}). {_SHAPE}"


def json_lines(rows: Iterable[Json]) -> Iterator[str]:
    return (_object(row) + "\n" for row in rows)


def json_list(rows: Iterable[Json]) -> Iterator[str]:
    yield "["
    for number, row in enumerate(rows):
        yield ("," if number else "") + "\n" + _object(row)
    yield "\n]\n"


def as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=jsonable)


def jsonable(value: Any) -> Any:
    """What JSON has no form for becomes text: a time in ISO 8601, and bytes in base64."""
    return to_jsonable_python(value, bytes_mode="base64", fallback=str)


def _object(row: Json) -> str:
    """JSON has no NaN, which other formats use for a missing number."""
    return as_json({name: None if cell != cell else cell for name, cell in row.items()})
