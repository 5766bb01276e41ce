"""Read a file's rows, each as its columns and its answer."""

import csv
import io
import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from adaicl_backend.errors import AdaICLError
from adaicl_backend.json_type import Json
from adaicl_backend.labeling.controls.control import folded
from adaicl_backend.limits import FILE_BYTES
from adaicl_backend.studio.records import Annotation

_SEPARATORS, _NO_SEPARATOR = ",;\t|", "\x1f"
_LINES_ABOVE_HEADER = 20


@dataclass(frozen=True)
class Row:
    place: str  # for messages
    data: Json
    answers: list[tuple[Any, bool]]  # each as the file has it, and whether it is ground truth


class _Header(NamedTuple):
    separator: str
    lines_above: int
    cells: list[str]


def read_text(path: Path) -> str:
    try:
        if path.stat().st_size > FILE_BYTES:
            raise AdaICLError(f"{path} is larger than the limit of 1 GB. Use a sample of it.")
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise AdaICLError(f"{path} cannot be read: {error.strerror}") from None
    except UnicodeDecodeError:
        raise AdaICLError(f"{path} is not UTF-8 text. Save it as CSV or JSON in UTF-8.") from None


def read_rows(path: Path, answer_names: Sequence[str]) -> list[Row]:
    """The answer is in the first column of `answer_names` that the file has, in any letter case."""
    records = _records(path, lambda text: _header(path, text, answer_names))
    if all(isinstance(record.get("data"), dict) for _, record in records) and any(
        "annotations" in record for _, record in records
    ):
        return _exported(path, records, answer_names)

    columns = list(dict.fromkeys(name for _, record in records for name in record))
    present = {folded(name) for name in columns}
    wanted = next((name for name in map(folded, answer_names) if name in present), None)
    if wanted is None:
        raise _no_answers(path, answer_names, columns)
    rows = []
    for place, record in records:
        names = [name for name in record if folded(name) == wanted]
        if len(names) > 1:
            raise AdaICLError(f"{place} has both '{names[0]}' and '{names[1]}'. Rename one.")
        answer = record.pop(names[0]) if names else None
        rows.append(Row(place, record, [] if _is_blank(answer) else [(answer, False)]))
    return rows


def read_unlabelled(path: Path, columns: Sequence[str]) -> list[Row]:
    """Rows that have these columns of text. Where one is wanted, a .txt file has a text a line."""
    records: list[tuple[str, Json]]
    if path.suffix.lower() == ".txt" and len(columns) == 1:
        lines = enumerate(read_text(path).split("\n"), 1)
        records = [(f"{path}, line {n}", {columns[0]: line}) for n, line in lines if line.strip()]
    else:
        records = _records(path, lambda text: _text_header(path, text, columns))
    if not records:
        raise AdaICLError(f"{path} has no rows")
    are_tasks = all(isinstance(record.get("data"), dict) for _, record in records)
    is_nested = are_tasks and "data" not in columns
    return [Row(place, record["data"] if is_nested else record, []) for place, record in records]


def _records(path: Path, find_header: Callable[[str], _Header]) -> list[tuple[str, Json]]:
    text = read_text(path)
    is_json = path.suffix.lower() in (".json", ".jsonl", ".ndjson")
    records = list(_json(path, text) if is_json else _table(path, text, find_header(text)))
    if not records:
        raise AdaICLError(f"{path} has no rows")
    return records


def _json(path: Path, text: str) -> Iterator[tuple[str, Json]]:
    """One list, or objects one after another."""
    is_list = text.lstrip().startswith("[")
    for number, part in enumerate([text] if is_list else text.split("\n"), 1):
        try:
            values = json.loads(part if is_list else f"[{part}]")
        except json.JSONDecodeError as error:
            line = error.lineno if is_list else number
            raise AdaICLError(
                f"{path}, line {line} is not valid JSON ({error.msg}). "
                "The file must hold one list of objects, or one object a line."
            ) from None
        except (RecursionError, ValueError) as error:
            raise AdaICLError(f"{path} cannot be read as JSON ({error})") from None
        for position, value in enumerate(values, 1):
            place = f"{path}, entry {position}" if is_list else f"{path}, line {number}"
            if not isinstance(value, dict):
                raise AdaICLError(f"{place} is not a JSON object")
            yield place, value


def _table(path: Path, text: str, found: _Header) -> Iterator[tuple[str, Json]]:
    separator, above, header = found
    names = [folded(name) for name in header]
    if twice := next((name for name in names if name and names.count(name) > 1), None):
        raise AdaICLError(f"{path} has two columns named '{twice}'. Rename one.")
    lines = _lines(text, separator, strict=True, skipped=above)
    began = above + 1
    try:
        for cells in lines:
            place, began = f"{path}, line {began}", above + lines.line_num + 1
            if any(cell.strip() for cell in cells[len(header) :]):
                raise AdaICLError(
                    f"{place} has more cells than the header. Quote texts that hold {separator!r}."
                )
            if any(cell.strip() for cell in cells) and list(map(folded, cells)) != names:
                yield place, {n: cell for n, cell in zip(header, cells, strict=False) if n}
    except csv.Error:
        fix = "Put a text that holds quotes in quotes, and double its own."
        raise AdaICLError(f"{path}, line {began} has a quote out of place. {fix}") from None


def _header(path: Path, text: str, answer_names: Sequence[str]) -> _Header:
    """The row that names the answer, beside something else."""
    widest, wanted = list[str](), set(map(folded, answer_names))
    for header in _possible_headers(text):
        named = list(filter(None, header.cells))
        if len(named) > 1 and wanted & set(map(folded, named)):
            return header
        if len(widest) < 2 and len(named) > len(widest):
            widest = named
    if wanted & set(map(folded, widest)):
        raise AdaICLError(f"{path} has no column of text beside '{widest[0]}'")
    raise _no_answers(path, answer_names, widest)


def _text_header(path: Path, text: str, columns: Sequence[str]) -> _Header:
    """The row that names all these columns. Under a lone one, no character separates."""
    wanted = set(map(folded, columns))
    for header in _possible_headers(text):
        if wanted <= set(map(folded, header.cells)):
            return header if len(header.cells) > 1 else header._replace(separator=_NO_SEPARATOR)
    raise AdaICLError(f"{path} has no header row that names: {', '.join(columns)}")


def _possible_headers(text: str) -> Iterator[_Header]:
    for above, line in enumerate(islice(io.StringIO(text), _LINES_ABOVE_HEADER)):
        for separator in _SEPARATORS:
            yield _Header(
                separator, above, [cell.strip() for cell in next(_lines(line, separator))]
            )


def _lines(text: str, separator: str, strict: bool = False, skipped: int = 0) -> Any:
    csv.field_size_limit(FILE_BYTES)
    lines = islice(io.StringIO(text), skipped, None)
    return csv.reader(lines, delimiter=separator, skipinitialspace=separator != "\t", strict=strict)


def _exported(path: Path, tasks: list[tuple[str, Json]], answer_names: Sequence[str]) -> list[Row]:
    """Label Studio's JSON export. An annotation's answer is the values of its regions."""

    def submitted(task: Json) -> Iterator[Json]:
        for one in _objects(task.get("annotations")):
            entry = Annotation.model_construct(**one)
            if not (entry.was_cancelled or entry.copied_empty or entry.is_accepted):
                yield one

    results = (one.get("result") for _, task in tasks for one in submitted(task))
    regions = (region for result in results for region in _objects(result))
    controls = list(dict.fromkeys(str(one["from_name"]) for one in regions if "from_name" in one))
    named = [name for name in answer_names if name in controls]
    if not named and len(controls) > 1:
        raise AdaICLError(
            f"{path} answers several questions ({', '.join(controls)}). "
            "Name one with --label-column."
        )
    wanted = (named or controls)[:1]

    def answer(annotation: Json) -> tuple[Any, bool]:
        own = (one for one in _objects(annotation.get("result")) if one.get("from_name") in wanted)
        return [one.get("value") for one in own], bool(annotation.get("ground_truth"))

    return [Row(place, task["data"], list(map(answer, submitted(task)))) for place, task in tasks]


def _objects(value: Any) -> list[Json]:
    return [entry for entry in value if isinstance(entry, dict)] if isinstance(value, list) else []


def _is_blank(cell: Any) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())


def _no_answers(path: Path, answer_names: Sequence[str], columns: Sequence[str]) -> AdaICLError:
    found = ", ".join(repr(name[:40]) for name in columns[:20]) or "none"
    return AdaICLError(
        f"{path} has no column '{answer_names[0]}' (it has: {found}). "
        "Name the answer's column with --label-column."
    )
