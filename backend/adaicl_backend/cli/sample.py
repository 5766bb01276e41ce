"""`adaicl sample`: draw a random part of a corpus, to label in Label Studio."""

from pathlib import Path
from typing import Annotated

import typer

from adaicl_backend.cli import reading
from adaicl_backend.cli.options import OUT_FORMATS, Paths
from adaicl_backend.cli.saving import check_file, whole
from adaicl_backend.cli.terminal import progress_bars, tell
from adaicl_backend.errors import AdaICLError
from adaicl_backend.strings import folded
from adaicl_backend.tables.corpus import Corpus
from adaicl_backend.tables.header import Wanted
from adaicl_backend.tables.options import FileOptions
from adaicl_backend.tables.sampling import draw
from adaicl_backend.tables.writing import format_of, write

_IMPORTABLE = ("csv", "json")  # into Label Studio
_AS_TASKS = ("json", "jsonl")  # where a reference keeps its whole record, for an export as RIS


def run(
    file: Paths,
    size: Annotated[int, typer.Option(min=1, help="How many rows to draw.")],
    out: Annotated[
        Path, typer.Option(help=f"A {OUT_FORMATS} file. Label Studio takes .json best.")
    ],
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
    """Every readable row has the same chance."""
    options = FileOptions(encoding, separator, quotes, header_row, allow_bad_rows=allow_bad_rows)
    kind = format_of(out)
    check_file(out)
    if out.resolve() in map(Path.resolve, file):
        raise AdaICLError(f"The sample would replace {out}, which it is drawn from.")
    with progress_bars() as progress:
        corpus = Corpus(file, Wanted(field or ["text"]), out, progress, options, kind in _AS_TASKS)
        known, columns = set(map(folded, corpus.columns)), ", ".join(corpus.columns)
        if unknown := next((name for name in field or () if folded(name) not in known), None):
            raise AdaICLError(f"There is no column '{unknown}' (there is: {columns})")
        drawn, readable = draw(corpus, size, seed, progress, allow_bad_rows)
    for note in corpus.notes:
        tell(note)
    with whole(out) as unfinished, unfinished.open("wb") as opened:
        write(opened, kind, corpus.columns, [record.data for record in drawn])
    advice = "" if kind in _IMPORTABLE else " Label Studio imports only .json and .csv."
    print(
        f"Wrote {len(drawn):,} of {readable:,} rows to {out}, with the columns {columns}.{advice}"
    )
