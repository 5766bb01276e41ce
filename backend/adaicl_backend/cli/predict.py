"""`adaicl predict`: label files of any size with a saved labeller or a tuned model."""

import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import astuple
from itertools import islice
from math import ceil
from pathlib import Path
from typing import Annotated, BinaryIO

import typer

from adaicl_backend.cli import reading
from adaicl_backend.cli.options import OUT_FORMATS, Fast, MinConfidence, Paths
from adaicl_backend.cli.saving import check_file, saving_to, whole
from adaicl_backend.cli.terminal import progress_bars, tell
from adaicl_backend.errors import AdaICLError
from adaicl_backend.predicting.audit import unused_sheet
from adaicl_backend.predicting.checkpoint import Checkpoint
from adaicl_backend.predicting.drift import surveyed
from adaicl_backend.predicting.job import LabellingJob, PredictRequest
from adaicl_backend.predicting.opening import files_in
from adaicl_backend.predicting.row_labeller import Options, RowOutcome
from adaicl_backend.predicting.run import OutputTable
from adaicl_backend.settings import Settings, load_settings
from adaicl_backend.tables.options import FileOptions
from adaicl_backend.tables.records import Record
from adaicl_backend.tables.workbook import check_fits
from adaicl_backend.tables.writing import format_of, write
from adaicl_core.drift import Survey
from adaicl_core.progress import Progress
from adaicl_core.types import Item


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
    request = PredictRequest(folder, file, Options(fast, min_confidence), field or (), options)
    with progress_bars() as progress:
        work = _Run(load_settings(), request, out, ray, progress)
        work.run()
    job, tally = work.job, work.output.tally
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
    say = print if out else tell
    for sentence in job.drift.sentences():
        say(sentence)
    say("To measure how often its labels are right, draw some rows to label yourself:")
    say(f"  {request.audit_command('--out', unused_sheet())}")
    if tally.unreadable and not allow_bad_rows:
        raise AdaICLError(
            f"{tally.unreadable:,} row(s) of the input could not be read. Mend them, or give "
            "--allow-bad-rows."
        )


class _Run:
    """Labels the rows in chunks, and then writes them out."""

    def __init__(
        self,
        settings: Settings,
        request: PredictRequest,
        out: Path | None,
        ray: str | None,
        progress: Progress,
    ) -> None:
        """With no `out`, JSON Lines are printed."""
        self._settings, self._request, self._progress = settings, request, progress
        self._out, self._ray, self._format = out, ray, format_of(out) if out else "jsonl"
        if out:
            check_file(out)
        self.job = job = LabellingJob(settings, request, out, progress)
        self._labeller, self._corpus = job.labeller, job.corpus
        if ray and job.labeller.is_served:
            raise AdaICLError("A model server does this labeller's reading, so leave out --ray.")
        self.output = OutputTable(job.corpus, job.labeller.added)
        if self._format == "xlsx":
            check_fits(list(job.corpus.columns), (record.data for record in job.corpus))
        for note in job.notes:
            tell(note)

    def run(self) -> None:
        if not (out := self._out):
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
        rows = self.output.rows(self.job.drift.watching(saved.outcomes()), self._progress)
        write(file, self._format, self.output.columns, rows)

    def _label(self, saved: Checkpoint) -> None:
        size = self._labeller.chunk_rows
        if saved.was_outdated:
            tell("The files or the flags have changed since the unfinished run, so it starts anew.")
        if saved.chunks:
            tell(f"Going on after {self._done(saved)}.")
        sample = self.job.sample()
        if not (left := range(saved.chunks, ceil(self._corpus.rows / size))):
            return
        found = self._outcomes(islice(self._corpus, saved.chunks * size, None), sample)
        for _, outcomes in zip(self._progress(left, "Labelling"), found, strict=False):
            saved.add(outcomes)

    def _outcomes(
        self, records: Iterable[Record], sample: Sequence[Item]
    ) -> Iterator[list[RowOutcome]]:
        request, labeller = self._request, self._labeller
        if not self._ray:
            labeller.load()
            return map(labeller.label, self.job.chunks(records, surveyed(labeller, sample)))
        from adaicl_backend.predicting.cluster import Cluster  # Ray is optional

        precision = self._settings.precision
        cluster = Cluster(self._ray, request.folder, request.options, precision, tell)
        survey = cluster.survey(sample) if sample else Survey()
        return cluster.label(self.job.chunks(records, survey))

    def _identity(self) -> object:
        """All that the answers depend on."""
        stats = ((path.name, path.stat()) for path in files_in(self._request.folder))
        folder = [(name, stat.st_size, stat.st_mtime_ns) for name, stat in stats]
        flags = astuple(self._request.options), self.job.layout.columns, self._settings.precision
        return (
            folder,
            flags,
            self._labeller.chunk_rows,
            [*self.output.columns],
            self._corpus.version,
        )

    def _done(self, saved: Checkpoint) -> str:
        rows = self._corpus.rows
        return f"{min(saved.chunks * self._labeller.chunk_rows, rows):,} of {rows:,} rows"
