"""Read a labelled file's rows, each as its columns and its answer."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from adaicl_backend.errors import AdaICLError
from adaicl_backend.json_type import Json
from adaicl_backend.strings import folded
from adaicl_backend.studio.records import Annotation
from adaicl_backend.tables.json_files import jsonable
from adaicl_backend.tables.records import Record, Wanted, is_blank, no_answers
from adaicl_backend.tables.source import Source


class Cell(NamedTuple):
    """One answer, as the file has it."""

    value: Any
    is_ground_truth: bool = False
    regions: list[Json] | None = None  # the whole annotation, if the file is Label Studio's export


@dataclass(frozen=True)
class Row:
    """A row of a labelled file, with its answer apart from its other columns."""

    place: str  # for messages
    data: Json
    answers: list[Cell]


def read_rows(path: Path, answer_names: Sequence[str]) -> list[Row]:
    """The answer is in the first column of `answer_names` that the file has, in any letter case."""
    return rows_of(path, read_records(path, answer_names), answer_names)


def read_records(path: Path, answer_names: Sequence[str]) -> list[Record]:
    return Source(path, Wanted(answer_names, "answer")).whole()


def rows_of(source: object, records: Sequence[Record], answer_names: Sequence[str]) -> list[Row]:
    if _is_export(records):
        return _exported(source, records, answer_names)
    columns = answerable(records)
    present = {folded(name) for name in columns}
    wanted = next((name for name in map(folded, answer_names) if name in present), None)
    if wanted is None:
        raise no_answers(source, answer_names, columns)
    rows = []
    for place, data, _ in records:
        names = [name for name in data if folded(name) == wanted]
        if len(names) > 1:
            raise AdaICLError(f"{place} has both '{names[0]}' and '{names[1]}'. Rename one.")
        answer = data[names[0]] if names else None
        answers = [] if is_blank(answer) else [Cell(plain(answer))]
        rows.append(Row(place, {n: cell for n, cell in data.items() if n not in names}, answers))
    return rows


def answerable(records: Sequence[Record]) -> list[str]:
    """The names that an answer can go by: the columns, or an export's controls."""
    if not _is_export(records):
        return list(dict.fromkeys(name for record in records for name in record.data))
    results = (one.get("result") for record in records for one in _submitted(record.data))
    regions = (region for result in results for region in _objects(result))
    return list(dict.fromkeys(str(one["from_name"]) for one in regions if "from_name" in one))


def plain(cell: Any) -> Any:
    """A cell as JSON would hold it. Parquet and workbooks also have dates, decimals and bytes."""
    if isinstance(cell, str | int | float | None):
        return cell if cell == cell else None  # NaN
    if isinstance(cell, list | tuple):
        return list(map(plain, cell))
    if isinstance(cell, dict):
        return {name: plain(value) for name, value in cell.items()}
    return cell.decode(errors="replace") if isinstance(cell, bytes) else jsonable(cell)


def _is_export(records: Sequence[Record]) -> bool:
    are_tasks = all(isinstance(record.data.get("data"), dict) for record in records)
    return are_tasks and any("annotations" in record.data for record in records)


def _exported(source: object, tasks: Sequence[Record], answer_names: Sequence[str]) -> list[Row]:
    """Label Studio's JSON export. An annotation's answer is the values of its regions."""
    controls = answerable(tasks)
    named = [name for name in answer_names if name in controls]
    if not named and len(controls) > 1:
        raise AdaICLError(
            f"{source} answers several questions ({', '.join(controls)}). "
            "Name one with --label-column."
        )
    wanted = (named or controls)[:1]

    def answer(annotation: Json) -> Cell:
        regions = _objects(annotation.get("result"))
        own = [one.get("value") for one in regions if one.get("from_name") in wanted]
        return Cell(own, bool(annotation.get("ground_truth")), regions)

    return [Row(at, task["data"], list(map(answer, _submitted(task)))) for at, task, _ in tasks]


def _submitted(task: Json) -> Iterator[Json]:
    for one in _objects(task.get("annotations")):
        entry = Annotation.model_construct(**one)
        if not (entry.was_cancelled or entry.copied_empty or entry.is_accepted):
            yield one


def _objects(value: Any) -> list[Json]:
    return [entry for entry in value if isinstance(entry, dict)] if isinstance(value, list) else []
