"""One row a task, as CSV or JSON Lines."""

import csv
import io
import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from adaicl_backend.export.labels import Labelled, Labels
from adaicl_backend.json_type import Json
from adaicl_backend.labeling import Labeling

FORMATS = {"csv": "text/csv", "jsonl": "application/jsonl"}
_COLUMNS = ("label", "source", "confidence")
_FORMULA_STARTS = ("=", "+", "-", "@")


def lines(labels: Labels, tasks: Iterable[Labelled], kind: str) -> Iterator[bytes]:
    controls = [labeling.control for labeling in labels.form.labelings]
    prefixes = ["", *(f"{control.name}." for control in controls[1:])]
    ours = [prefix + column for prefix in prefixes for column in _COLUMNS]
    names = free_names(labels.fields, {"id", *ours})
    details = ["audit", "weight", "annotators"]
    for prefix, labeling in zip(prefixes, labels.form.labelings, strict=True):
        classes = (f"{prefix}probability.{name}" for name in labeling.class_names)
        details += [f"{prefix}disputed", *classes]
    # Exports had a task's own field of such a name before they had these, so that one keeps it.
    details = list(free_names(details, set(names.values()), "adaicl").values())

    def record(task: Labelled) -> Json:
        cells: list[Any] = []
        for control, (answer, source, confidence, *_) in zip(controls, task.verdicts, strict=True):
            cell = None if answer is None else control.cell(answer, task.item or ())
            cells += [cell, source, confidence]
        cells += _details(task, labels.form.labelings)
        own = {names[key]: value for key, value in task.data.items()}
        return {"id": task.id} | own | dict(zip(ours + details, cells, strict=True))

    return encoded(["id", *names.values(), *ours, *details], map(record, tasks), kind)


def _details(task: Labelled, labelings: Sequence[Labeling]) -> list[Any]:
    weight = task.audit_weight
    cells: list[Any] = [weight is not None, weight and round(weight, 4), task.annotators]
    for labeling, verdict in zip(labelings, task.verdicts, strict=True):
        blank = [None] * len(labeling.class_names)
        cells += [verdict.is_disputed, *(verdict.probabilities or blank)]
    return cells


def encoded(header: list[str], records: Iterable[Json], kind: str) -> Iterator[bytes]:
    if kind == "csv":
        yield _encoded(_csv_line(header))
    for one in records:
        yield _encoded(_csv_line(map(one.get, header)) if kind == "csv" else _json(one) + "\n")


def free_names(fields: list[str], ours: set[str], prefix: str = "data") -> dict[str, str]:
    """A field that has the name of one of `ours` becomes PREFIX.NAME."""
    names, taken = {}, {*ours, *fields}
    for name in fields:
        names[name] = name
        while name in ours and names[name] in taken:
            names[name] = f"{prefix}.{names[name]}"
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
