"""Read a file's rows for a new project: all of them, or a random part of too many."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from adaicl_backend import limits
from adaicl_backend.json_type import Json
from adaicl_backend.strings import well_formed
from adaicl_backend.tables.corpus import Corpus
from adaicl_backend.tables.header import NoHeaderError, Wanted
from adaicl_backend.tables.json_files import plain
from adaicl_backend.tables.options import NO_OPTIONS, FileOptions
from adaicl_backend.tables.records import Record
from adaicl_backend.tables.rows import LabelledRecords
from adaicl_backend.tables.sampling import draw
from adaicl_backend.tables.table_file import JSON_ENDINGS, TableFile
from adaicl_core.progress import Progress, silent


@dataclass(frozen=True)
class FileTable:
    """The rows that will become tasks."""

    name: str
    file: LabelledRecords
    whole: Corpus | None = None  # if the rows are a sample, what they were drawn from
    is_header_guessed: bool = False

    @cached_property
    def rows(self) -> list[Json]:
        """Each task's own fields, which Label Studio's exports keep under "data"."""
        rows = [record.data for record in self.file.records]
        are_tasks = all(isinstance(row.get("data"), dict) for row in rows)
        return [row["data"] for row in rows] if are_tasks else rows

    @cached_property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(name for row in self.rows for name in row))

    @cached_property
    def fingerprint(self) -> str:
        """The same for the same rows, wherever the file is and whenever it was saved."""
        digest = hashlib.sha256()
        for record in self.file.records:
            digest.update(json.dumps(plain(record.data)).encode())
        return digest.hexdigest()

    def with_records(self, records: Sequence[Record]) -> "FileTable":
        return replace(self, file=replace(self.file, records=records))


def read_table(
    path: Path,
    text: Sequence[str] = (),
    options: FileOptions = NO_OPTIONS,
    size: int | None = None,
    progress: Progress = silent,
) -> FileTable:
    """`text` names columns by which the header is found. `size` is the most rows to take."""
    # A reader that looks for an answer leaves a task's annotations with it.
    wanted = Wanted(text or ["text"], "answer" if path.suffix.lower() in JSON_ENDINGS else "all")
    try:
        corpus = Corpus([path], wanted, progress=progress, options=options, keeps_records=True)
    except NoHeaderError:
        if text:
            raise
        table = read_table(path, text, replace(options, header_row=1), size, progress)
        return replace(table, is_header_guessed=True)
    size = size or (limits.SAMPLE_ROWS if corpus.rows > limits.START_ROWS else corpus.rows)
    records, total = draw(corpus, size, 0, progress, options.allow_bad_rows)
    notes, is_sample = corpus.notes, len(records) < total
    if is_sample:
        notes.append(
            f"The project gets {len(records):,} of the {total:,} rows, drawn at random. To label "
            "them all afterwards, use adaicl save and adaicl predict."
        )
    class_names = TableFile(next(iter(corpus.columns_by_file)), wanted, options).class_names()
    file = LabelledRecords(path, records, options.no_label, class_names, notes)
    return FileTable(well_formed(path.absolute().name), file, corpus if is_sample else None)
