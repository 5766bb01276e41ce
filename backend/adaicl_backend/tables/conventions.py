"""How other tools save labels, turned into one plain answer for each row."""

import ast
import json
import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import Any

from adaicl_backend.bibliography.decisions import choice_named, choices_of
from adaicl_backend.errors import AdaICLError
from adaicl_backend.json_type import Json
from adaicl_backend.labeling import MisfitError
from adaicl_backend.labeling.controls import Control
from adaicl_backend.labeling.controls.choices import ChoicesControl
from adaicl_backend.strings import folded
from adaicl_backend.tables.columns import as_text
from adaicl_backend.tables.records import Record

_TICKS = dict.fromkeys(("1", "true", "yes", "x"), True) | dict.fromkeys(("0", "false", "no"), False)
_UNJOINED = re.compile(r"""['"]\s+['"]""")  # numpy's ['a' 'b'], which Python reads as ['ab']
_VECTOR = re.compile(r"\[\s*([01](\.0*)?([\s,]+|(?=\])))+\]")


def decoded(cell: Any) -> Any:
    """A CSV holds lists and objects as text, in the form of JSON or of Python."""
    if isinstance(cell, str) and cell.lstrip().startswith(("[", "{")):
        with suppress(ValueError, RecursionError):
            return json.loads(cell)
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            value = ast.literal_eval(cell.strip())
            if not (_UNJOINED.search(cell) or isinstance(value, set)):
                return json.loads(json.dumps(value))
    return cell


def spelled(cell: Any) -> str:
    """The same for 7, 7.0 and "7"."""
    return re.sub(r"^(-?\d+)\.0+$", r"\1", (as_text(cell) or "").strip())


def ticked(record: Record, columns: dict[str, str]) -> list[str] | None:
    """The labels whose own `columns` hold a 1. It is None if they are all empty."""
    cells = {label: folded(spelled(record.data.get(name))) for label, name in columns.items()}
    if odd := next((label for label, cell in cells.items() if cell and cell not in _TICKS), None):
        raise AdaICLError(f"{record.place} has {cells[odd]!r} under '{odd}', and not 0 or 1.")
    chosen = [label for label, cell in cells.items() if _TICKS.get(cell)]
    return chosen if any(cells.values()) else None


def from_vectors(cells: list[Any], labels: Sequence[str]) -> list[Any] | None:
    """Lists of labels, if each cell is a 0 or a 1 for each label, in their order."""
    lists = []
    for cell in cells:
        text = spelled(cell)
        bits = re.findall(r"(?<![.\d])[01]", text) if _VECTOR.fullmatch(text) else []
        if text and (not bits or len(bits) != len(labels)):
            return None
        lists.append([labels[at] for at, bit in enumerate(bits) if bit == "1"] if text else None)
    return lists if any(lists) else None


def from_numbers(cells: list[Any], names: Sequence[str], control: Control | None) -> list[Any]:
    """Hugging Face's numbers as their `names`, unless the config knows them only as numbers."""

    def named(cell: Any) -> Any:
        if isinstance(cell, list):
            return list(map(named, cell))
        if type(cell) is not int or cell >= len(names):
            return cell
        return names[cell] if cell >= 0 else None

    knows_names = control is None or all(_fits(control, name) for name in names)
    if knows_names or (isinstance(control, ChoicesControl) and not _fits(control, 0)):
        return list(map(named, cells))
    return [None if cell == -1 else cell for cell in cells]


def unlabelled_mark(
    source: object, cells: Sequence[Any], columns: Collection[str], control: Control | None
) -> str:
    """The cell by which this file says that nobody has labelled a row, if it has one."""
    if "Comments" in columns and "id" in columns:  # doccano
        return "[]"
    values = set(map(spelled, cells)) - {""}
    are_codes = all(one == "-1" or one.isdecimal() for one in values)
    if "-1" not in values or not are_codes or values == {"-1", "1"}:
        return ""
    if control:
        return "-1" if isinstance(control, ChoicesControl) and not _fits(control, -1) else ""
    if values == {"-1", "0", "1"}:
        raise AdaICLError(
            f"{source} has the labels -1, 0 and 1. If -1 means that a row has no label, give "
            "--no-label=-1. If it is a class, give --no-label=''."
        )
    return "-1"


def is_turned_down(row: Json) -> bool:
    """Prodigy keeps the label that it proposed, whatever the person said to it."""
    return row.get("answer") in ("reject", "ignore")


def from_decisions(cells: list[Any], control: Control | None) -> list[Any]:
    """Include and exclude, in any tool's words, as the labels that the config has for them."""
    if not isinstance(control, ChoicesControl):
        return cells
    aliases = [" / ".join(path) for path in control.stored]
    named = choices_of(aliases) | choices_of(control.label_names)
    labels: dict[str | None, str] = {choice: label for label, choice in named.items()}
    own = {one: labels.get(choice_named(one)) for one in set(map(spelled, cells))}
    return [cell if _fits(control, cell) else own[spelled(cell)] or cell for cell in cells]


def _fits(control: Control, cell: Any) -> bool:
    with suppress(MisfitError):
        if isinstance(control, ChoicesControl):
            return control.answer(control.values_in(cell), ()) is not None
    return False
