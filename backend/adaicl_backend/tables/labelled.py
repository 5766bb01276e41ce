"""Turn files' rows into items and labels, under a labeling config or an inferred task."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from adaicl_backend.bibliography.databases import is_reference_table
from adaicl_backend.errors import AdaICLError
from adaicl_backend.json_type import Json
from adaicl_backend.labeling import Form, Guidance, Labeling, UnsupportedConfigError, parse_config
from adaicl_backend.labeling.controls.control import without_full_stop
from adaicl_backend.labeling.controls.joined import joined_names
from adaicl_backend.labeling.opinions import column_source, parser_for
from adaicl_backend.project.quality.counts import groups
from adaicl_backend.strings import first_few, folded, matching
from adaicl_backend.tables.cells import answer_in, one_label
from adaicl_backend.tables.header import UNNAMED
from adaicl_backend.tables.layout import Layout
from adaicl_backend.tables.options import NO_OPTIONS, FileOptions
from adaicl_backend.tables.rows import LabelledRecords, Row
from adaicl_backend.tables.text import read_text
from adaicl_core.questions import Question
from adaicl_core.simulation import Rows
from adaicl_core.sources.answers import AnswerSource

_MOST_INFERRED_LABELS, _LABELS_NAMED = 500, 20
# Ids, and the columns that Label Studio's flat exports and Prodigy add.
_BOOKKEEPING = re.compile(r"(.*[_ ])?(id|idx|uuid)|annotator|(created|updated)_at|lead_time|_.*")
_NUMBER = re.compile(r"[\d\s.,:+\[\]-]*")


@dataclass(frozen=True)
class Dataset:
    """A task with its labelled rows, and perhaps others to test on."""

    question: Question
    pool: Rows
    test: Rows | None
    notes: list[str]  # what was inferred or left out
    layout: Layout
    opinions: tuple[AnswerSource, ...] = ()  # of the pool's rows and the test rows
    data: Mapping[int, Json] = field(default_factory=dict)  # the columns of the pool's rows


def load_dataset(
    pool: Path,
    test: Path | None = None,
    config: Path | None = None,
    *,
    pool_size: int | None = None,
    test_size: int | None = None,
    label_column: str | None = None,
    fields: Sequence[str] = (),
    guidance: Guidance | None = None,
    by: str | None = None,
    opinions: Sequence[str] = (),
    options: FileOptions = NO_OPTIONS,
    is_covariate: Callable[[str], bool] = lambda _: False,
) -> Dataset:
    """The sizes take a file's first rows. Without a config, `fields` names the text's columns.

    `by` names a column to group the pool's rows by, and `opinions` those with a model's answers.
    None of these is inferred to be text, and nor is a covariate.
    """
    if config and fields:
        raise AdaICLError("The config names the text's columns: leave out --field or --config.")
    form = _parsed(config, read_text(config), guidance) if config else None
    wanted = answer_names(form, label_column)
    control, notes = form.driver.control if form else None, list[str]()

    def read(path: Path) -> list[Row]:
        file = LabelledRecords.read(path, wanted, options)
        rows = file.rows(wanted, control, text_columns(form) if form else fields)
        notes.extend(file.notes)
        return rows

    pool_rows, test_rows = read(pool), read(test)[:test_size] if test else []
    if form:
        layout = Layout.of(form.config, form)
    else:
        others = [*opinions, *filter(None, [by]), *filter(is_covariate, _columns(pool_rows))]
        names = list(fields) or _inferred_text_columns(pool, pool_rows, others)
        layout = Layout.for_labels(names, label_names(pool, pool_rows + test_rows))
        form = _parsed(pool, layout.config, guidance)
        labels = ", ".join(form.driver.control.label_names)
        notes.append(f"No config: reading {', '.join(names)}, with the labels {labels}.")

    def convert(path: Path, rows: list[Row]) -> Rows:
        converted = _convert(path, rows, form, layout)
        if left_out := [row.place for n, row in enumerate(rows) if n not in converted.items]:
            notes.append(f"Left out {len(left_out)} row(s) with no label or no text: {left_out[0]}")
        return converted

    pool_set = convert(pool, pool_rows[:pool_size])
    if by:
        found = groups({number: pool_rows[number].data for number in pool_set.items}, by)
        pool_set.groups.update((row, name) for name, rows in found.items() for row in rows)
    test_set = convert(test, test_rows) if test else None
    files = [
        (pool, pool_set, pool_rows),
        *([(test, test_set, test_rows)] if test and test_set else []),
    ]
    sources = tuple(_opinion(column, form.driver, files) for column in dict.fromkeys(opinions))
    data = {number: pool_rows[number].data for number in pool_set.items}
    return Dataset(form.driver.question, pool_set, test_set, notes, layout, sources, data)


def answer_names(form: Form | None, label_column: str | None) -> list[str]:
    """The columns that the driving control's answer is looked for in, in that order."""
    names = ["label"]
    if form:
        names.insert(0 if len(form.shape) > 1 else 1, form.driver.control.name)
    return [label_column] if label_column else names


def text_columns(form: Form) -> list[str]:
    return list(Layout.of(form.config, form).columns)


def _parsed(source: Path, config: str, guidance: Guidance | None) -> Form:
    try:
        return parse_config(config, guidance or Guidance()).checked()
    except UnsupportedConfigError as error:
        raise AdaICLError(f"{source}: {error}") from None


def _opinion(
    column: str, labeling: Labeling, files: Sequence[tuple[Path, Rows, list[Row]]]
) -> AnswerSource:
    for path, _, rows in files:
        if not matching(column, names := _columns(rows)):
            raise AdaICLError(
                f"{path} has no column '{column}' beside its label (it has: {', '.join(names)})"
            )
    cells = ((item, rows[n].data) for _, kept, rows in files for n, item in kept.items.items())
    source = column_source(column, cells, parser_for(labeling))
    if not source.said:
        labels = first_few(labeling.class_names, _LABELS_NAMED)
        raise AdaICLError(f"No answer in the column '{column}' names one of the labels: {labels}")
    return source


def _columns(rows: list[Row]) -> list[str]:
    return list(dict.fromkeys(name for row in rows for name in row.data))


def _inferred_text_columns(path: Path, rows: list[Row], others: Sequence[str]) -> list[str]:
    if is_reference_table(names := _columns(rows)):
        return [found for name in ("title", "abstract") if (found := matching(name, names))]
    columns = {
        folded(name): name.strip()
        for row in rows
        for name, value in row.data.items()
        if isinstance(value, str) and not _NUMBER.fullmatch(value)
        if not (_BOOKKEEPING.fullmatch(folded(name)) or name.startswith(UNNAMED))
        if not matching(name, others)
    }
    if not columns:
        raise AdaICLError(f"{path} has no column of text. Name one with --field.")
    return list(columns.values())


def label_names(path: object, rows: list[Row]) -> list[str]:
    """Labels that differ only in form, such as letter case, are one, in the commonest spelling."""
    names = (one_label(row.place, cell.value) for row in rows for cell in row.answers)
    spellings = Counter(filter(None, names)).most_common()
    commonest = {folded(answer): answer for answer, _ in reversed(spellings)}
    kept = [
        commonest[key]
        for key in sorted(commonest)
        if without_full_stop(key) == key or without_full_stop(key) not in commonest
    ]
    if not 2 <= len(kept) <= _MOST_INFERRED_LABELS:
        raise AdaICLError(
            f"{path} has {len(kept)} different label(s); 2 to {_MOST_INFERRED_LABELS} can be "
            "inferred. Check --label-column, or give --config."
        )
    for name in (one for one in kept if re.search("[,;|#]", one)):
        if len(joined_names(name, set(kept) - {name}) or ()) > 1:
            raise AdaICLError(f"{path} has several labels in one cell ({name}). Give --config.")
    return kept


def _convert(path: Path, rows: list[Row], form: Form, layout: Layout) -> Rows:
    converted = Rows({}, {})
    for number, (row, item) in enumerate(zip(rows, layout.items(path, rows, form), strict=True)):
        if item and (answer := answer_in(row, form.driver, item)) is not None:
            converted.items[number], converted.labels[number] = item, answer
    if not converted.items:
        raise AdaICLError(f"{path} has no row with both a text and a label")
    return converted
