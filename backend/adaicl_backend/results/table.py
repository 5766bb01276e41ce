"""The columns that an export or `predict` adds to a row's own."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import starmap
from typing import TYPE_CHECKING, Any, NamedTuple

import pyarrow as pa

from adaicl_backend.json_type import Json
from adaicl_backend.labeling import Form, Labeling
from adaicl_backend.results.analysis_columns import analysis_columns, with_analysis
from adaicl_backend.results.verdicts import Given, Verdict
from adaicl_backend.tables.columns import FLAG, NUMBER, TEXT, WHOLE, Columns, columns_of, free_names
from adaicl_backend.tables.variables import without_copies
from adaicl_backend.tables.writing import encoded
from adaicl_core.questions import FreeText, Number
from adaicl_core.types import Item

if TYPE_CHECKING:  # it imports Label Studio's SDK, which takes seconds and `predict` does not need
    from adaicl_backend.results.labels import Labelled, Labels

_WHOLE_KEYS = ("turn", "start", "end")


class Added(NamedTuple):
    """Our columns. A row's own field gives way to one of `main`, and a detail gives way to it."""

    main: Columns
    details: Columns


class Table:
    """Rows' own fields with our columns after them, under names that do not clash."""

    def __init__(self, fields: Columns, added: Added, has_id: bool = False) -> None:
        first = {"id": WHOLE} if has_id else {}
        self._names = free_names(fields, {*first, *added.main})
        details = free_names(added.details, set(self._names.values()), "adaicl")
        self._ours = [*added.main, *details.values()]
        self.columns: Columns = (
            first
            | {self._names[name]: kind for name, kind in fields.items()}
            | added.main
            | {details[name]: kind for name, kind in added.details.items()}
        )

    def row(self, data: Json, cells: Sequence[Any]) -> Json:
        own = {self._names[name]: cell for name, cell in data.items()}
        return own | dict(zip(self._ours, cells, strict=True))


def lines(labels: "Labels", tasks: Iterable["Labelled"], kind: str) -> Iterator[bytes]:
    from adaicl_backend.screening.export import Screened  # it imports the SDK too

    form, added = labels.form, added_columns(labels.form)
    screened = Screened(labels.snapshots[0], form.config)
    added.details.update(dict.fromkeys(screened.columns, TEXT) | analysis_columns(labels))
    table = Table(columns_of(map(without_copies, labels.data)), added, has_id=True)

    def row(task: "Labelled", more: list[Any]) -> Json:
        ours = cells(form, task.item, task.verdicts, task.given) + screened.cells(task.id) + more
        return {"id": task.id} | table.row(without_copies(task.data), ours)

    return encoded(kind, table.columns, starmap(row, with_analysis(labels, tasks)))


def added_columns(form: Form) -> Added:
    added = Added({}, {"audit": FLAG, "weight": NUMBER, "annotators": WHOLE})
    for labeling in form.labelings:
        prefix = "" if labeling is form.driver else f"{labeling.control.name}."
        main = {"label": label_type(labeling), "source": TEXT, "confidence": NUMBER}
        details = {"disputed": FLAG} | {f"probability.{n}": NUMBER for n in labeling.class_names}
        added.main.update((prefix + name, kind) for name, kind in main.items())
        added.details.update((prefix + name, kind) for name, kind in details.items())
    return added


def cells(form: Form, item: Item | None, verdicts: Sequence[Verdict], given: Given) -> list[Any]:
    """In the order of `added_columns`."""
    weight, main = given.audit_weight, list[Any]()
    details: list[Any] = [weight is not None, weight and round(weight, 4), given.annotators]
    for labeling, verdict in zip(form.labelings, verdicts, strict=True):
        answer, blank = verdict.answer, [None] * len(labeling.class_names)
        label = None if answer is None else labeling.control.cell(answer, item or ())
        main += [label, verdict.source, verdict.confidence]
        details += [verdict.is_disputed, *(verdict.probabilities or blank)]
    return main + details


def label_type(labeling: Labeling) -> pa.DataType:
    task, keys = labeling.question, labeling.control.cell_keys
    if keys:
        return pa.list_(pa.struct({key: WHOLE if key in _WHOLE_KEYS else TEXT for key in keys}))
    if isinstance(task, Number):
        return NUMBER
    return TEXT if task.metric == "accuracy" or isinstance(task, FreeText) else pa.list_(TEXT)
