"""One row a task, as CSV or JSON Lines."""

import csv
import io
import json
from collections.abc import Iterable, Iterator
from typing import Any

from adaicl_backend.export.labels import Labelled, Labels
from adaicl_backend.json_type import Json

FORMATS = {"csv": "text/csv", "jsonl": "application/jsonl"}
_COLUMNS = ("label", "source", "confidence")
_FORMULA_STARTS = ("=", "+", "-", "@")


def lines(labels: Labels, tasks: Iterable[Labelled], kind: str) -> Iterator[bytes]:
    controls = [labeling.control for labeling in labels.form.labelings]
    prefixes = ["", *(f"{control.name}." for control in controls[1:])]
    ours = [prefix + column for prefix in prefixes for column in _COLUMNS]
    names = free_names(labels.fields, {"id", *ours})

    def record(task: Labelled) -> Json:
        cells: list[Any] = []
        for control, (answer, *rest) in zip(controls, task.verdicts, strict=True):
            cells += [None if answer is None else control.cell(answer, task.item or ()), *rest]
        own = {names[key]: value for key, value in task.data.items()}
        return {"id": task.id} | own | dict(zip(ours, cells, strict=True))

    return encoded(["id", *names.values(), *ours], map(record, tasks), kind)


def encoded(header: list[str], records: Iterable[Json], kind: str) -> Iterator[bytes]:
    if kind == "csv":
        yield _encoded(_csv_line(header))
    for one in records:
        yield _encoded(_csv_line(map(one.get, header)) if kind == "csv" else _json(one) + "\n")


def free_names(fields: list[str], ours: set[str]) -> dict[str, str]:
    """A field that has the name of one of our columns becomes data.NAME."""
    names, taken = {}, {*ours, *fields}
    for name in fields:
        names[name] = name
        while name in ours and names[name] in taken:
            names[name] = f"data.{names[name]}"
        taken.add(names[name])
    return names


def _csv_line(cells: Iterable[Any]) -> str:
    csv.writer(line := io.StringIO()).writerow(map(_as_text, cells))
    return line.getvalue()


def _as_text(cell: Any) -> Any:
    """An apostrophe keeps a spreadsheet from running text as a formula."""
    if isinstance(cell, str):
        return f"'{cell}" if cell.lstrip().startswith(_FORMULA_STARTS) else cell
    return None if cell is None else _json(cell)


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def _encoded(line: str) -> bytes:
    """Half an emoji becomes the escape that JSON has for it."""
    return line.encode(errors="backslashreplace")
