"""A file's row."""

from typing import Any, NamedTuple

from adaicl_backend.errors import AdaICLError
from adaicl_backend.json_type import Json


class Record(NamedTuple):
    """One row of a file."""

    place: str  # for messages
    data: Json
    fault: str | None = None  # a sentence on why it could not be read, wholly or in part


def is_blank(cell: Any) -> bool:
    return cell is None or cell != cell or (isinstance(cell, str) and not cell.strip())


def named_twice(source: object, name: str) -> AdaICLError:
    return AdaICLError(f"{source} has two columns named '{name}'. Rename one.")
