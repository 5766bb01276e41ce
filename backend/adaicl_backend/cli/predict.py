"""`adaicl predict`: label files of any size with a saved labeller or a tuned model."""

import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import astuple, dataclass
from math import ceil
from pathlib import Path
from typing import Annotated, BinaryIO

import typer

from adaicl_backend.cli import reading
from adaicl_backend.cli.options import OUT_FORMATS, Fast, MinConfidence, Paths
from adaicl_backend.cli.saving import check_file, saving_to, whole
from adaicl_backend.cli.terminal import progress_bars, tell
from adaicl_backend.errors import AdaICLError
from adaicl_backend.predicting.checkpoint import Checkpoint
from adaicl_backend.predicting.opening import files_in, open_labeller
from adaicl_backend.predicting.row_labeller import Chunk, Options, RowOutcome
from adaicl_backend.predicting.run import OutputTable, chunks
from adaicl_backend.settings import Settings, load_settings
from adaicl_backend.strings import matching
from adaicl_backend.tables.corpus import Corpus
from adaicl_backend.tables.header import Wanted
from adaicl_backend.tables.options import FileOptions
from adaicl_backend.tables.workbook import check_fits
from adaicl_backend.tables.writing import format_of, write
from adaicl_core.progress import Progress


@dataclass(frozen=True)
class _Request:
    """The command's arguments."""

    folder: Path
    files: Sequence[Path]
    out: Path | None  # None prints JSON Lines
    options: Options
    fields: Sequence[str]
    ray: str | None
    reading: FileOptions


def run(
    folder: Annotated[Path, typer.Argument(help="What adaicl save or adaicl tune wrote.")],
    file: Paths,
    out: Annotated[
        Path | None, typer.Option(help=f"A {OUT_FORMATS} file. Default: print JSON Lines.")
    ] = None,
    fast: Fast = False,
    min_confidence: MinConfidence = 0,
    field: Annotated[
        list[str] | None, typer.Option(help="A text column, if the file calls it otherwise.")
    ] = None,
    ray: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Ray cluster, or on auto.")
    ] = None,
    encoding: reading.Encoding = None,
    separator: reading.Separator = None,
    quotes: reading.Quotes = None,
    header_row: reading.HeaderRow = None,
    allow_bad_rows: reading.AllowBadRows = False,
) -> None:
    """Every row is kept, in its order."""
    options = FileOptions(encoding, separator, quotes, header_row, allow_bad_rows=allow_bad_rows)
    request = _Request(folder, file, out, Options(fast, min_confidence), field or (), ray, options)
    with progress_bars() as progress:
        job = _Job(load_settings(), request, progress)
        job.run()
    tally = job.output.tally
    if tally.without_text:
        first = tally.first_without_text
        tell(f"{tally.without_text:,} row(s) have no text, and get no label: {first}")
    for column, rows in tally.unanswered.items():
        tell(
            f"{rows:,} row(s) have no answer in '{column}' that can be read. {job.opinions[column]}"
        )
    if tally.bad:
        tell(f"{tally.bad:,} bad row(s) get no label, and are marked. The first: {tally.first_bad}")
    if out:
        faster = f" The faster model answered {tally.from_student:,}." * fast
        print(f"Wrote {job.corpus.rows:,} rows to {out}, labelled by the model.{faster}")
    if tally.unreadable and not allow_bad_rows:
        raise AdaICLError(
            f"{tally.unreadable:,} row(s) of the input could not be read. Mend them, or give "
            "--allow-bad-rows."
        )


class _Job:
    """Making one checks all that can be checked before a model is loaded."""

    def __init__(self, settings: Settings, request: _Request, progress: Progress) -> None:
        self._settings, self._request, self._progress = settings, request, progress
        self._format = format_of(request.out) if request.out else "jsonl"
        if request.out:
            check_file(request.out)
        self._labeller = labeller = open_labeller(request.folder, settings, request.options)
        if request.ray and labeller.is_served:
            raise AdaICLError("A model server does this labeller's reading, so leave out --ray.")
        layout = labeller.layout
        self._layout = layout.reading_from(request.fields) if request.fields else layout
        wanted = Wanted(list(self._layout.columns.values()))
        self.corpus = Corpus(request.files, wanted, request.out, progress, request.reading)
        for file, names in self.corpus.columns_by_file.items():
            self._layout.check(file, names, ". Name the text's column with --field.")
        self.output = OutputTable(self.corpus, labeller.added)
        if self._format == "xlsx":
            check_fits(list(self.corpus.columns), (record.data for record in self.corpus))
        for note in labeller.notes + self.corpus.notes:
            tell(note)
        self.opinions = {}
        for column, loss in labeller.opinions.items():
            if any(matching(column, names) for names in self.corpus.columns_by_file.values()):
                self.opinions[column] = loss
            else:
                tell(f"The input has no column '{column}' with a model's answers. {loss}")

    def run(self) -> None:
        if not (out := self._request.out):
            with (
                saving_to("The output"),
                tempfile.TemporaryDirectory() as folder,
                Checkpoint(Path(folder), None) as saved,
                # A buffer of its own, or Python would try to write the rest again as it exits.
                open(sys.stdout.fileno(), "wb", closefd=False) as printed,
            ):
                self._label(saved)
                self._write(printed, saved)
            return
        target = out.resolve()
        beside = target.with_name(f".{target.name}.unfinished")
        with saving_to(out), Checkpoint(beside, self._identity()) as saved:
            try:
                self._label(saved)
                with whole(out) as unfinished, unfinished.open("wb") as file:
                    self._write(file, saved)
            except BaseException:
                if saved.chunks:
                    tell(f"{self._done(saved)} are done. The same command goes on from there.")
                raise

    def _write(self, file: BinaryIO, saved: Checkpoint) -> None:
        rows = self.output.rows(saved.outcomes(), self._progress)
        write(file, self._format, self.output.columns, rows)

    def _label(self, saved: Checkpoint) -> None:
        size = self._labeller.chunk_rows
        if saved.was_outdated:
            tell("The files or the flags have changed since the unfinished run, so it starts anew.")
        if saved.chunks:
            tell(f"Going on after {self._done(saved)}.")
        if not (left := range(saved.chunks, ceil(self.corpus.rows / size))):
            return
        found = self._outcomes(chunks(self.corpus, self._layout, self.opinions, size, saved.chunks))
        for _, outcomes in zip(self._progress(left, "Labelling"), found, strict=False):
            saved.add(outcomes)

    def _outcomes(self, texts: Iterable[Chunk]) -> Iterator[list[RowOutcome]]:
        request = self._request
        if not request.ray:
            self._labeller.load()
            return map(self._labeller.label, texts)
        from adaicl_backend.predicting.cluster import Cluster  # Ray is optional

        precision = self._settings.precision
        return Cluster(request.ray, request.folder, request.options, precision, tell).label(texts)

    def _identity(self) -> object:
        """All that the answers depend on."""
        stats = ((path.name, path.stat()) for path in files_in(self._request.folder))
        folder = [(name, stat.st_size, stat.st_mtime_ns) for name, stat in stats]
        flags = astuple(self._request.options), self._layout.columns, self._settings.precision
        return folder, flags, self._labeller.chunk_rows, [*self.output.columns], self.corpus.version

    def _done(self, saved: Checkpoint) -> str:
        rows = self.corpus.rows
        return f"{min(saved.chunks * self._labeller.chunk_rows, rows):,} of {rows:,} rows"
