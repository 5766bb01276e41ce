"""Read the labels to import, from a file or from the tasks' own data."""

from collections.abc import Sequence
from typing import NamedTuple

from adaicl_backend.json_type import Json
from adaicl_backend.labeling import Form, Labeling
from adaicl_backend.strings import folded
from adaicl_backend.tables.delimited import unguarded
from adaicl_backend.tables.labelled import usual_answer_names
from adaicl_backend.tables.records import Record
from adaicl_backend.tables.rows import Row, answerable, plain, rows_of

_OURS = ("label", "source", "confidence", "audit", "weight", "annotators", "disputed", "error")
_SOURCES = {"human", "accepted", "model", "", None}


class Offered(NamedTuple):
    """One row, with its answer to each control that it has a column for."""

    place: str
    data: Json  # without the answers
    rows: dict[str, Row]  # by control
    is_from_model: bool  # it comes from our own export, where no person gave its label


def offered(
    source: object, records: Sequence[Record], form: Form, label_column: str | None
) -> list[Offered]:
    """A further control's answers are in the column NAME or NAME.label."""
    present = set(map(folded, answerable(records)))
    names = {form.driver.control.name: answer_names(form, label_column)}
    for labeling in form.labelings[1:]:
        own = [f"{labeling.control.name}.label", labeling.control.name]
        if present.intersection(map(folded, own)):
            names[labeling.control.name] = own
    by_control = {control: rows_of(source, records, own) for control, own in names.items()}
    is_ours, found = _is_our_export(records), []
    for at, record in enumerate(records):
        rows = {control: own[at] for control, own in by_control.items()}
        first = rows[form.driver.control.name]
        data = {
            n: plain(c) for n, c in first.data.items() if all(n in r.data for r in rows.values())
        }
        if is_ours:
            found.append(_from_our_export(record, rows, data, form, label_column))
        else:
            found.append(Offered(record.place, data, rows, is_from_model=False))
    return found


def answer_names(form: Form, label_column: str | None) -> list[str]:
    return [label_column] if label_column else usual_answer_names(form)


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
    kept = {n: unguarded(c) for n, c in data.items() if n not in ours and not n.startswith(starts)}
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
    people = {
        control: Row(
            row.place, row.data, [c._replace(value=unguarded(c.value)) for c in row.answers]
        )
        for control, row in rows.items()
        if control not in by_model
    }
    return Offered(record.place, fields, people, form.driver.control.name in by_model)
