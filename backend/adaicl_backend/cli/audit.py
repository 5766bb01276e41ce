"""`adaicl audit`: draw rows of a new file for people to label, and score a labeller on them."""

import random
from pathlib import Path
from typing import Annotated

import typer

from adaicl_backend.cli import reading
from adaicl_backend.cli.options import OUT_FORMATS, Fast, MinConfidence, Paths
from adaicl_backend.cli.saving import check_file, whole
from adaicl_backend.cli.terminal import progress_bars, tell
from adaicl_backend.errors import AdaICLError
from adaicl_backend.labeling import Labeling
from adaicl_backend.predicting.accuracy import measured
from adaicl_backend.predicting.audit import (
    MOST_ROWS,
    NO_FIT,
    Sheet,
    draw,
    first_texts,
    sheet_table,
)
from adaicl_backend.predicting.job import LabellingJob, PredictRequest
from adaicl_backend.predicting.row_labeller import Options
from adaicl_backend.settings import load_settings
from adaicl_backend.strings import first_few, printable
from adaicl_backend.tables.options import FileOptions
from adaicl_backend.tables.writing import format_of, write
from adaicl_core.review.words import counted

_SEEDS, _LABELS_NAMED = 10_000, 30


def run(
    folder: Annotated[Path, typer.Argument(help="What adaicl save or adaicl tune wrote.")],
    file: Paths,
    out: Annotated[
        Path | None, typer.Option(help=f"Draw rows into this new {OUT_FORMATS} file.")
    ] = None,
    answers: Annotated[
        Path | None, typer.Option(help="That file, filled in. With --out, its draw goes on.")
    ] = None,
    size: Annotated[int, typer.Option(min=1, max=MOST_ROWS, help="How many texts to draw.")] = 100,
    fast: Fast = False,
    min_confidence: MinConfidence = 0,
    field: Annotated[
        list[str] | None, typer.Option(help="A text column, if the file calls it otherwise.")
    ] = None,
    encoding: reading.Encoding = None,
    separator: reading.Separator = None,
    quotes: reading.Quotes = None,
    header_row: reading.HeaderRow = None,
    allow_bad_rows: reading.AllowBadRows = False,
) -> None:
    """The files and flags are those that predict was given."""
    if not (out or answers):
        raise AdaICLError("Give --out FILE to draw rows, and later --answers FILE to score them.")
    if out:
        format_of(out)
        check_file(out)
        if out.exists():
            raise AdaICLError(
                f"{out} exists already, and may hold answers. Score it with --answers, or name a "
                "new file."
            )
    options = FileOptions(encoding, separator, quotes, header_row, allow_bad_rows=allow_bad_rows)
    request = PredictRequest(folder, file, Options(fast, min_confidence), field or (), options)
    sheet = Sheet.read(answers) if answers else None
    # A new draw is a fresh one, since the labeller may have learnt from an earlier one's answers.
    seed = sheet.seed if sheet else random.randrange(_SEEDS)
    with progress_bars() as progress:
        job = LabellingJob(load_settings(), request, answers, progress)
        for note in job.notes:
            tell(note)
        drawn = draw(job.corpus.records(progress, "Drawing"), job.corpus.rows, job.item, seed)
        if not drawn:
            raise AdaICLError("No row of the input has a text.")
        if sheet:
            sheet.check(drawn)
        lines = list(measured(job, sheet, drawn, progress)) if sheet and not out else []
    if out:
        if sheet and size <= sheet.size:
            raise AdaICLError(f"{answers} has {counted(sheet.size, 'text')}. Give a larger --size.")
        columns, rows = sheet_table(first_texts(drawn, size), job.layout, sheet)
        with whole(out) as unfinished, unfinished.open("wb") as opened:
            write(opened, format_of(out), columns, rows)
        lines = [
            f"Wrote {counted(len(rows), 'text')} to {out}, in a random order.",
            _instructions(job.layout.form.driver),
            f"  {request.audit_command('--answers', out)}",
        ]
    print("\n".join(lines))


def _instructions(labeling: Labeling) -> str:
    parts = ["Fill in its column 'label' from the top, without looking at the model's labels."]
    if names := labeling.class_names:
        parts.append(f"The labels are: {printable(first_few(names, _LABELS_NAMED))}.")
        if labeling.question.metric != "accuracy":
            parts.append("Put commas between several, and write [] for none.")
        elif not labeling.class_name(NO_FIT):
            parts.append(f"If none fits, write {NO_FIT}.")
    return " ".join([*parts, "Leave a cell empty if you cannot tell. Then run:"])
