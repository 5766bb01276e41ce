"""Read a labelled file's rows, each as its columns and its answers."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self

from adaicl_backend.bibliography.databases import is_reference_table
from adaicl_backend.bibliography.notes import has_decisions, screening_in
from adaicl_backend.bibliography.reference import DECISION_COLUMNS
from adaicl_backend.errors import AdaICLError
from adaicl_backend.json_type import Json
from adaicl_backend.labeling.controls import Control
from adaicl_backend.labeling.controls.choices import ChoicesControl
from adaicl_backend.strings import first_few, folded, matching
from adaicl_backend.studio.records import Annotation
from adaicl_backend.tables import conventions
from adaicl_backend.tables.conventions import spelled
from adaicl_backend.tables.header import Wanted
from adaicl_backend.tables.json_files import readable
from adaicl_backend.tables.options import FileOptions
from adaicl_backend.tables.records import Record, is_blank
from adaicl_backend.tables.reference_rows import decision_of, paper_in
from adaicl_backend.tables.table_file import TableFile
from adaicl_core.review.words import counted

# What Label Studio's CSV and JSON-MIN exports say about each annotation.
_ABOUT_ANNOTATION = {"annotation_id", "annotator", "created_at", "updated_at", "lead_time"}
_COLUMNS_NAMED = 20  # in a message


class Cell(NamedTuple):
    """One answer, as the file has it."""

    value: Any
    is_ground_truth: bool = False
    regions: list[Json] | None = None  # the whole annotation, if the file is Label Studio's export


@dataclass(frozen=True)
class Row:
    """A row of a labelled file, with its answers apart from its other columns."""

    place: str  # for messages
    data: Json
    answers: list[Cell]


@dataclass(frozen=True)
class LabelledRecords:
    """Records that hold answers, with what is known of how they are written."""

    source: object
    records: Sequence[Record]
    no_label: str | None = None  # the answer that stands for none, if the user named one
    class_names: Mapping[str, Sequence[str]] = field(default_factory=dict)  # by column
    notes: list[str] = field(default_factory=list)  # for the user

    @classmethod
    def read(cls, path: Path, answer_names: Sequence[str], options: FileOptions) -> Self:
        file = TableFile(path, Wanted(answer_names, "answer"), options)
        return cls(path, file.whole(), options.no_label, file.class_names(), file.notes)

    @cached_property
    def holds_references(self) -> bool:
        return is_reference_table(self.answerable())

    def answerable(self) -> list[str]:
        """The names that an answer can go by: the columns, or an export's controls."""
        if not self._is_export():
            return list(dict.fromkeys(name for record in self.records for name in record.data))
        results = (one.get("result") for task in self.records for one in _submitted(task.data))
        regions = (region for result in results for region in _objects(result))
        return list(dict.fromkeys(str(one["from_name"]) for one in regions if "from_name" in one))

    def rows(
        self, answer_names: Sequence[str], control: Control | None, texts: Sequence[str]
    ) -> list[Row]:
        """The answer is in the first of `answer_names` that there is, in any letter case.

        `texts` are the columns that hold a task's texts, if they are known.
        """
        if self._is_export():
            return self._exported(answer_names)
        columns = self.answerable()
        used, cells = self._answers(answer_names, columns, control)
        mark = self.no_label
        if mark is None:
            mark = conventions.unlabelled_mark(self.source, cells, columns, control)
        if marked := mark and sum(spelled(cell) == mark for cell in cells):
            self.notes.append(
                f"{self.source} has {mark} in {counted(marked, 'row')}, which counts as no label."
                + " If it is an answer, give --no-label=''." * (self.no_label is None)
            )
        is_prodigy = "answer" not in used and {"answer", "_task_hash"} <= set(columns)
        used += ["answer"] * is_prodigy
        rows = []
        for (place, data, _), cell in zip(self.records, cells, strict=True):
            is_refused = is_prodigy and conventions.is_turned_down(data)
            is_open = is_blank(cell) or spelled(cell) == mark or is_refused
            own = {name: value for name, value in data.items() if name not in used}
            rows.append(Row(place, own, [] if is_open else [Cell(cell)]))
        is_flat_export = {"annotation_id", "annotator", "id"} <= set(columns)
        return _by_task(rows, texts) if is_flat_export and isinstance(self.source, Path) else rows

    def _answers(
        self, answer_names: Sequence[str], columns: Sequence[str], control: Control | None
    ) -> tuple[list[str], list[Any]]:
        """The columns that hold the answer, and each record's answer."""
        labels = control.label_names if isinstance(control, ChoicesControl) else ()
        spellings = ([c for c in columns if folded(c) == folded(name)] for name in answer_names)
        if not (used := next(filter(None, spellings), None)):
            own = {label: name for label in labels if (name := matching(label, columns))}
            if labels and len(own) == len(labels) and "label" in answer_names:
                return [*own.values()], [conventions.ticked(one, own) for one in self.records]
            notes = (spelled(record.data.get("notes")) for record in self.records)
            if "label" in answer_names and (
                self.holds_references or any(map(has_decisions, notes))
            ):
                return self._decisions(control)
            listed = first_few([repr(name[:40]) for name in columns], _COLUMNS_NAMED)
            raise AdaICLError(
                f"{self.source} has no column '{answer_names[0]}' (it has: {listed}). "
                "Name the answer's column with --label-column."
            )
        cells = []
        for place, data, _ in self.records:
            if len(names := [name for name in used if name in data]) > 1:
                raise AdaICLError(f"{place} has both '{names[0]}' and '{names[1]}'. Rename one.")
            cells.append(readable(data[names[0]]) if names else None)
        if any(isinstance(cell, str) and has_decisions(cell) for cell in cells):
            outcomes = [screening_in([spelled(cell)]).outcome for cell in cells]
            return used, conventions.from_decisions(outcomes, control)
        if folded(used[0]) in DECISION_COLUMNS and self.holds_references:
            return used, conventions.from_decisions(cells, control)
        if used[0] in self.class_names:
            return used, conventions.from_numbers(cells, self.class_names[used[0]], control)
        if lists := conventions.from_vectors(cells, labels):
            self.notes.append(f"Reading the vectors in '{used[0]}' as: {', '.join(labels)}.")
        return used, lists or cells

    def _decisions(self, control: Control | None) -> tuple[list[str], list[Any]]:
        papers = [paper_in(record.data) for record in self.records]
        cells = list(map(decision_of, papers))
        if not any(cells):
            raise AdaICLError(
                f"{self.source} has no decision of Rayyan's, ASReview's or ours that includes or "
                "excludes a paper. If a column holds the answer, name it with --label-column."
            )
        pairs = zip(papers, cells, strict=True)
        if unsure := sum(bool(paper.screening.decisions and not cell) for paper, cell in pairs):
            self.notes.append(
                f"{self.source} has maybe or a conflict for {counted(unsure, 'record')}, which "
                "counts as no label."
            )
        used = [name for name in self.answerable() if folded(name) in DECISION_COLUMNS]
        return used, conventions.from_decisions(cells, control)

    def _is_export(self) -> bool:
        are_tasks = all(isinstance(record.data.get("data"), dict) for record in self.records)
        return are_tasks and any("annotations" in record.data for record in self.records)

    def _exported(self, answer_names: Sequence[str]) -> list[Row]:
        """Label Studio's JSON export. An annotation's answer is the values of its regions."""
        controls = self.answerable()
        named = [name for name in answer_names if name in controls]
        if not named and len(controls) > 1:
            raise AdaICLError(
                f"{self.source} answers several questions ({', '.join(controls)}). "
                "Name one with --label-column."
            )
        wanted = (named or controls)[:1]

        def answer(annotation: Json) -> Cell:
            regions = _objects(annotation.get("result"))
            own = [one.get("value") for one in regions if one.get("from_name") in wanted]
            return Cell(own, bool(annotation.get("ground_truth")), regions)

        tasks = self.records
        return [Row(at, one["data"], list(map(answer, _submitted(one)))) for at, one, _ in tasks]


def _by_task(rows: Sequence[Row], texts: Sequence[str]) -> list[Row]:
    """Label Studio's flat exports have a row for each annotation. This gives one a task."""
    tasks: dict[object, Row] = {}
    for row in rows:
        data = {name: cell for name, cell in row.data.items() if name not in _ABOUT_ANNOTATION}
        # A task's own field "id" replaces Label Studio's, and need not be unique.
        key = tuple(spelled(data.get(name)) for name in ("id", *(texts or data)))
        task = tasks.setdefault(key, Row(row.place, data, []))
        # An annotation with an empty cell is a person's "none", where the control has that answer.
        is_annotation = not is_blank(row.data.get("annotation_id"))
        task.answers.extend(row.answers or [Cell([])] * is_annotation)
    return list(tasks.values())


def _submitted(task: Json) -> Iterator[Json]:
    for one in _objects(task.get("annotations")):
        entry = Annotation.model_construct(**one)
        if not (entry.was_cancelled or entry.copied_empty or entry.is_accepted):
            yield one


def _objects(value: Any) -> list[Json]:
    return [entry for entry in value if isinstance(entry, dict)] if isinstance(value, list) else []
