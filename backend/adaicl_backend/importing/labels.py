"""Read the labels to import, from a file or from the tasks' own data."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from adaicl_backend.json_type import Json
from adaicl_backend.labeling import Form, Labeling
from adaicl_backend.project.sync.own_labels import names_model
from adaicl_backend.results.analysis_columns import analysis_names
from adaicl_backend.strings import folded
from adaicl_backend.tables.json_files import plain
from adaicl_backend.tables.labelled import answer_names, text_columns
from adaicl_backend.tables.records import Record
from adaicl_backend.tables.rows import LabelledRecords, Row

_OURS = ("label", "source", "confidence", "audit", "weight", "annotators", "disputed", "error")
_SOURCES = {"human", "accepted", "model", "", None}
_MODELS_COLUMNS = {"confidence", "probability", "prob", "logprob", "model", "model_version"}
_MAKERS_COLUMNS = ("source", "annotator", "labelled_by", "labeled_by")


class Offered(NamedTuple):
    """One row, with its answer to each control that it has a column for."""

    place: str
    data: Json  # without the answers
    rows: dict[str, Row]  # by control
    is_from_model: bool  # it comes from our own export, where no person gave its label


def offered(file: LabelledRecords, form: Form, label_column: str | None) -> list[Offered]:
    """A further control's answers are in the column NAME or NAME.label."""
    present = set(map(folded, file.answerable()))
    names = {form.driver.control.name: answer_names(form, label_column)}
    for labeling in form.labelings[1:]:
        own = [f"{labeling.control.name}.label", labeling.control.name]
        if present.intersection(map(folded, own)):
            names[labeling.control.name] = own
    controls = {labeling.control.name: labeling.control for labeling in form.labelings}
    by_control = {
        name: file.rows(own, controls[name], text_columns(form)) for name, own in names.items()
    }
    is_ours, found = _is_our_export(file.records), []
    for at, first in enumerate(by_control[form.driver.control.name]):
        rows = {control: own[at] for control, own in by_control.items()}
        data = {
            n: plain(c) for n, c in first.data.items() if all(n in r.data for r in rows.values())
        }
        if is_ours:
            found.append(_from_our_export(file.records[at], rows, data, form, label_column))
        else:
            found.append(Offered(first.place, data, rows, is_from_model=False))
    return found


def names_its_makers(file: LabelledRecords, label_column: str | None) -> bool:
    """Our own export says of each of its labels whether a person gave it."""
    return _is_our_export(file.records) and folded(label_column or "label") == "label"


def sign_of_model(file: LabelledRecords, label_column: str | None) -> str | None:
    """Why the labels seem to be a model's, if they do."""
    for name in (label_column or "", file.source.name if isinstance(file.source, Path) else ""):
        if names_model(name):
            return f"the name '{name}'"
    if _is_our_export(file.records):
        return None
    for name in file.answerable():
        cells = (str(record.data.get(name)) for record in file.records)
        names_maker = folded(name) in _MAKERS_COLUMNS and any(map(names_model, cells))
        if names_maker or folded(name) in _MODELS_COLUMNS:
            return f"the column '{name}'"
    return None


def _is_our_export(records: Sequence[Record]) -> bool:
    cells = [record.data for record in records]
    has_columns = all({"source", "confidence"} <= row.keys() for row in cells)
    return (
        has_columns
        and all(isinstance(r["source"], str | None) for r in cells)
        and ({row["source"] for row in cells} <= _SOURCES)
    )


def _from_our_export(
    record: Record, rows: dict[str, Row], data: Json, form: Form, label_column: str | None
) -> Offered:
    """Only people's answers count, and the task's own fields get their names back."""

    def prefix(labeling: Labeling) -> str:
        return "" if labeling is form.driver else f"{labeling.control.name}."

    ours = {prefix(labeling) + name for labeling in form.labelings for name in _OURS}
    starts = ("adaicl.", *(f"{prefix(labeling)}probability." for labeling in form.labelings))
    dropped = {*ours, *analysis_names(form)}
    kept = {n: c for n, c in data.items() if n not in dropped and not n.startswith(starts)}
    renamed = {n for n in kept if n.removeprefix("data.") in {*ours, "id"} and "." in n}
    fields = {n: cell for n, cell in kept.items() if n not in renamed}
    fields |= {name.removeprefix("data."): kept[name] for name in renamed}
    by_model = {
        one.control.name
        for one in form.labelings
        if record.data.get(f"{prefix(one)}source") in ("model", "accepted")
    }
    if folded(label_column or "label") != "label":  # a column that the user has added
        by_model.discard(form.driver.control.name)
    people = {control: row for control, row in rows.items() if control not in by_model}
    return Offered(record.place, fields, people, form.driver.control.name in by_model)
