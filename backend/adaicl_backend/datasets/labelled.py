"""Turn files' rows into items and labels, under a labeling config or an inferred task."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from adaicl_backend.datasets.files import Row, folded, read_rows, read_text
from adaicl_backend.errors import AdaICLError
from adaicl_backend.labeling import Labeling, UnsupportedConfigError, parse_config
from adaicl_backend.labeling.choices import ChoicesControl, label_words
from adaicl_backend.labeling.config import field_words
from adaicl_backend.labeling.fields import VARIABLE, TextField
from adaicl_backend.records import Json
from adaicl_core.simulation import Rows
from adaicl_core.tasks import Label, SingleChoice

_MOST_INFERRED_LABELS = 500
# Ids, and the columns that Label Studio's flat exports add.
_BOOKKEEPING = re.compile(r"(.*[_ ])?(id|idx|uuid)|annotator|(created|updated)_at|lead_time")
_NUMBER = re.compile(r"[\d\s.,:+-]*")


@dataclass(frozen=True)
class Dataset:
    task: SingleChoice
    pool: Rows
    test: Rows | None
    notes: list[str]  # what was inferred or left out


def load_dataset(
    pool: Path,
    test: Path | None = None,
    config: Path | None = None,
    *,
    pool_size: int | None = None,
    test_size: int | None = None,
    label_column: str | None = None,
    fields: Sequence[str] = (),
) -> Dataset:
    """The sizes take a file's first rows. Without a config, `fields` names the text's columns."""
    labeling = _configured(config) if config else None
    usual = ["label", labeling.control.name] if labeling else ["label"]
    answer_names = [label_column] if label_column else usual
    pool_rows = read_rows(pool, answer_names)
    test_rows = read_rows(test, answer_names)[:test_size] if test else []
    notes = []
    if labeling:
        variables = (VARIABLE.findall(field.template) for field in labeling.fields)
        columns = {_root(name): _root(name) for names in variables for name in names}
    else:
        names = list(fields) or _text_columns(pool, pool_rows)
        labeling = _inferred(pool, names, pool_rows + test_rows)
        columns = {f"column{number}": name for number, name in enumerate(names)}
        labels = ", ".join(labeling.control.values)
        notes.append(f"No config: reading {', '.join(names)}, with the labels {labels}.")

    def convert(path: Path, rows: list[Row]) -> Rows:
        converted = _convert(path, rows, labeling, columns)
        if left_out := [row.place for n, row in enumerate(rows) if n not in converted.items]:
            notes.append(f"Left out {len(left_out)} row(s) with no label or no text: {left_out[0]}")
        return converted

    pool_set = convert(pool, pool_rows[:pool_size])
    return Dataset(labeling.task, pool_set, convert(test, test_rows) if test else None, notes)


def _configured(config: Path) -> Labeling:
    try:
        return parse_config(read_text(config))
    except UnsupportedConfigError as error:
        raise AdaICLError(f"{config}: {error}") from None


def _root(variable: str) -> str:
    return re.split(r"[.\[]", variable)[0]


def _text_columns(path: Path, rows: list[Row]) -> list[str]:
    columns = {
        folded(name): name.strip()
        for row in rows
        for name, value in row.data.items()
        if isinstance(value, str) and not _NUMBER.fullmatch(value)
        if not _BOOKKEEPING.fullmatch(folded(name))
    }
    if not columns:
        raise AdaICLError(f"{path} has no column of text. Name one with --field.")
    return list(columns.values())


def _inferred(path: Path, columns: Sequence[str], rows: list[Row]) -> Labeling:
    """Labels that differ only in letter case or spaces are one, under the commonest spelling."""
    spellings = Counter(row.answer for row in rows if row.answer).most_common()
    commonest = {folded(answer): answer for answer, _ in reversed(spellings)}
    values = tuple(commonest[key] for key in sorted(commonest))
    if not 2 <= len(values) <= _MOST_INFERRED_LABELS:
        raise AdaICLError(
            f"{path} has {len(values)} different label(s); 2 to {_MOST_INFERRED_LABELS} can be "
            "inferred. Check --label-column, or give --config."
        )
    labels = tuple(Label(label_words(value)) for value in values)
    return Labeling(
        SingleChoice(labels, tuple(map(field_words, columns))),
        tuple(TextField(f"$column{number}") for number in range(len(columns))),
        ChoicesControl("label", "text", values, values, labels),
    )


def _convert(path: Path, rows: list[Row], labeling: Labeling, columns: dict[str, str]) -> Rows:
    """`columns` gives the column for each variable that the labeling reads."""
    present = {_root(folded(name)) for row in rows for name in row.data}
    for column in columns.values():
        if not present & {_root(folded(column)), "$undefined$"}:
            raise AdaICLError(
                f"{path} has no column '{column}' (it has: {', '.join(rows[0].data)})"
            )

    def data(row: Row) -> Json:
        cells = {folded(name): value for name, value in row.data.items()} | row.data
        spelled = ((name, c if c in cells else folded(c)) for name, c in columns.items())
        return row.data | {name: cells[column] for name, column in spelled if column in cells}

    label_of, converted = _label_finder(labeling.control), Rows({}, {})
    for number, row in enumerate(rows):
        item, _ = labeling.read_item(data(row))
        if item and row.answer:
            converted.items[number], converted.labels[number] = item, label_of(row)
    if not converted.items:
        raise AdaICLError(f"{path} has no row with both a text and a label")
    return converted


def _label_finder(control: ChoicesControl) -> Callable[[Row], int]:
    exact = {
        name: label
        for names in (control.values, control.stored)
        for label, name in enumerate(names)
    }

    def label_of(row: Row) -> int:
        if row.answer in exact:
            return exact[row.answer]
        alike = {label for name, label in exact.items() if folded(name) == folded(row.answer)}
        if len(alike) != 1:
            raise AdaICLError(
                f"{row.place} has the label {row.answer[:80]!r}, which is not in the config "
                f"(it has: {', '.join(control.values)})"
            )
        return alike.pop()

    return label_of
