"""A labeller with the files that it is to label, as `predict` and `audit` both open them."""

import shlex
import shutil
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from adaicl_backend.predicting.drift import DriftCheck
from adaicl_backend.predicting.opening import open_labeller
from adaicl_backend.predicting.row_labeller import Chunk, Options, chunks_of
from adaicl_backend.settings import Settings
from adaicl_backend.strings import matching
from adaicl_backend.tables.corpus import Corpus
from adaicl_backend.tables.header import Wanted
from adaicl_backend.tables.options import FileOptions
from adaicl_backend.tables.records import Record
from adaicl_core.drift import Survey
from adaicl_core.progress import Progress
from adaicl_core.types import Item


@dataclass(frozen=True)
class PredictRequest:
    """The arguments that decide each row's answers."""

    folder: Path
    files: Sequence[Path]
    options: Options
    fields: Sequence[str]
    reading: FileOptions

    def audit_command(self, *more: object) -> str:
        """To paste into the shell that ran this one."""
        how, options = self.reading, self.options
        separator = {"\t": "tab", "": "none", None: None}.get(how.separator, how.separator)
        valued = {
            "--min-confidence": options.least_confidence or None,
            "--encoding": how.encoding,
            "--separator": separator,
            "--header-row": how.header_row,
        }
        pairs = [*(("--field", name) for name in self.fields), *valued.items()]
        words = [f"{flag}={value}" for flag, value in pairs if value is not None]
        words += ["--fast"] * options.is_fast
        words += {True: ["--quotes"], False: ["--no-quotes"], None: []}[how.quotes]
        words += ["--allow-bad-rows"] * how.allow_bad_rows
        is_by_path = Path(sys.argv[0]).name == "adaicl" and not shutil.which("adaicl")
        program = sys.argv[0] if is_by_path else "adaicl"
        return shlex.join(map(str, [program, "audit", self.folder, *self.files, *words, *more]))


class LabellingJob:
    """Making one checks all that can be checked before a model is loaded."""

    def __init__(
        self, settings: Settings, request: PredictRequest, own: Path | None, progress: Progress
    ) -> None:
        """`own` is the command's own file, which is no input even if it lies among them."""
        self.labeller = labeller = open_labeller(request.folder, settings, request.options)
        layout = labeller.layout
        self.layout = layout.reading_from(request.fields) if request.fields else layout
        wanted = Wanted(list(self.layout.columns.values()))
        self.corpus = Corpus(request.files, wanted, own, progress, request.reading)
        for file, names in self.corpus.columns_by_file.items():
            self.layout.check(file, names, ". Name the text's column with --field.")
        self.notes, self.opinions = labeller.notes + self.corpus.notes, dict[str, str]()
        for column, loss in labeller.opinions.items():
            if any(matching(column, names) for names in self.corpus.columns_by_file.values()):
                self.opinions[column] = loss
            else:
                self.notes.append(
                    f"The input has no column '{column}' with a model's answers. {loss}"
                )
        self.drift, self._progress = DriftCheck(labeller.reference), progress

    def item(self, record: Record) -> Item | None:
        return None if record.fault else self.layout.item(record.data)

    def sample(self) -> list[Item]:
        """The texts by which the files are compared with the project."""
        records = self.corpus.records(self._progress, "Drawing a sample")
        return self.drift.draw(records, self.corpus.rows, self.item)

    def chunks(self, records: Iterable[Record], survey: Survey) -> Iterator[Chunk]:
        rows = ((self.item(one), one.data) for one in records)
        return chunks_of(rows, self.labeller.chunk_rows, self.opinions, survey)
