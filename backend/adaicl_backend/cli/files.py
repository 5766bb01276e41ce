"""The flags of the commands that bring labels in, and that label files without Label Studio."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from adaicl_backend.cli import reading
from adaicl_backend.cli.options import Fast, MinConfidence, ProjectId
from adaicl_backend.cli.signals import stop_gently
from adaicl_backend.settings import load_settings
from adaicl_backend.tables.options import FileOptions

_FILES = "Parquet, CSV, JSON Lines, JSON, xlsx, or .txt with a text a line; or folders or patterns."
_FORMATS = ".csv, .jsonl, .json, .parquet or .xlsx"
Paths = Annotated[list[Path], typer.Argument(help=_FILES)]


def import_labels(
    project: ProjectId,
    file: Annotated[
        Path | None, typer.Argument(help="A labelled file. Default: the tasks' own data.")
    ] = None,
    label_column: Annotated[
        str | None, typer.Option(help="The answer's column. Default: label.")
    ] = None,
    id_column: Annotated[
        str | None, typer.Option(help="Match rows to tasks by this column. Default: by text.")
    ] = None,
    made_by: Annotated[
        Literal["people", "model"] | None,
        typer.Option(help="Who made the labels. Only people's are imported. Default: ask."),
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask before writing.")] = False,
    encoding: reading.Encoding = None,
    separator: reading.Separator = None,
    quotes: reading.Quotes = None,
    header_row: reading.HeaderRow = None,
    no_label: reading.NoLabel = None,
) -> None:
    """Turn labels that people have already made into annotations."""
    from adaicl_backend.commands.import_labels import ImportRequest, import_labels

    options = FileOptions(encoding, separator, quotes, header_row, no_label)
    request = ImportRequest(file, label_column, id_column, made_by, options)
    for line in import_labels(load_settings(), project, request, None if yes else _Prompts()):
        print(line, flush=True)


class _Prompts:
    """Typer aborts when nobody is at the terminal."""

    def who_made(self) -> str | None:
        try:
            question = "Did people make these labels, and no chatbot or other model?"
            return "people" if typer.confirm(question, default=None) else "model"
        except typer.Abort:
            return None

    def confirms(self) -> bool:
        try:
            return typer.confirm("Import them?")
        except typer.Abort:
            return False


def sample(
    file: Paths,
    size: Annotated[int, typer.Option(min=1, help="How many rows to draw.")],
    out: Annotated[Path, typer.Option(help=f"A {_FORMATS} file. Label Studio takes .json best.")],
    seed: Annotated[int, typer.Option(min=0, help="Another seed draws other rows.")] = 0,
    field: Annotated[
        list[str] | None, typer.Option(help="A column, by which the header is found.")
    ] = None,
    encoding: reading.Encoding = None,
    separator: reading.Separator = None,
    quotes: reading.Quotes = None,
    header_row: reading.HeaderRow = None,
    allow_bad_rows: reading.AllowBadRows = False,
) -> None:
    """Draw a random part of a corpus that is too large for Label Studio."""
    from adaicl_backend.commands.sample import sample

    stop_gently()
    options = FileOptions(encoding, separator, quotes, header_row, allow_bad_rows=allow_bad_rows)
    print(sample(file, size, out, seed, field or (), options))


def save(
    project: ProjectId, out: Annotated[Path, typer.Option(help="A new folder for the labeller.")]
) -> None:
    """Keep a project's labeller, for adaicl predict. The folder holds labelled texts."""
    from adaicl_backend.commands.save import save_labeller

    stop_gently()
    for line in save_labeller(load_settings(), project, out):
        print(line)


def predict(
    folder: Annotated[Path, typer.Argument(help="What adaicl save or adaicl tune wrote.")],
    file: Paths,
    out: Annotated[
        Path | None, typer.Option(help=f"A {_FORMATS} file. Default: print JSON Lines.")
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
    """Label files of any size. If it is interrupted, the same command goes on from there."""
    from adaicl_backend.commands.predict import Request, predict
    from adaicl_backend.predicting.row_labeller import Options

    stop_gently()
    options = FileOptions(encoding, separator, quotes, header_row, allow_bad_rows=allow_bad_rows)
    request = Request(folder, file, out, Options(fast, min_confidence), field or (), ray, options)
    predict(load_settings(), request)
