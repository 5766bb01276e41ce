"""`adaicl sample`: draw a random part of a corpus, to label in Label Studio."""

import random
from collections.abc import Iterator, Sequence
from pathlib import Path

from adaicl_backend.commands.saving import check_file, whole
from adaicl_backend.commands.terminal import progress_bars, tell
from adaicl_backend.errors import AdaICLError
from adaicl_backend.json_type import Json
from adaicl_backend.strings import folded
from adaicl_backend.tables.corpus import Corpus
from adaicl_backend.tables.header import Wanted
from adaicl_backend.tables.options import NO_OPTIONS, FileOptions
from adaicl_backend.tables.writing import format_of, write
from adaicl_core.progress import Progress

_IMPORTABLE = ("csv", "json")  # into Label Studio


def sample(
    files: Sequence[Path],
    size: int,
    out: Path,
    seed: int,
    fields: Sequence[str],
    options: FileOptions = NO_OPTIONS,
) -> str:
    """Every readable row has the same chance. Returns what to tell the user."""
    kind = format_of(out)
    check_file(out)
    if out.resolve() in map(Path.resolve, files):
        raise AdaICLError(f"The sample would replace {out}, which it is drawn from.")
    with progress_bars() as progress:
        corpus = Corpus(files, Wanted(fields or ["text"]), out, progress, options)
        known, columns = set(map(folded, corpus.columns)), ", ".join(corpus.columns)
        if unknown := next((name for name in fields if folded(name) not in known), None):
            raise AdaICLError(f"There is no column '{unknown}' (there is: {columns})")
        rows = _readable(corpus, progress, options.allow_bad_rows)
        drawn, readable = _draw(rows, size, random.Random(seed))
    for note in corpus.notes:
        tell(note)
    with whole(out) as unfinished, unfinished.open("wb") as file:
        write(file, kind, corpus.columns, drawn)
    advice = "" if kind in _IMPORTABLE else " Label Studio imports only .json and .csv."
    return (
        f"Wrote {len(drawn):,} of {readable:,} rows to {out}, with the columns {columns}.{advice}"
    )


def _readable(corpus: Corpus, progress: Progress, allow_bad_rows: bool) -> Iterator[Json]:
    bad, first = 0, ""
    for _, data, fault in corpus.records(progress, "Drawing"):
        if fault:
            bad, first = bad + 1, first or fault
        else:
            yield data
    if bad and not allow_bad_rows:
        raise AdaICLError(
            f"{bad:,} row(s) cannot be read, and a sample without them may be biased. To draw "
            f"from the others, give --allow-bad-rows. The first: {first}"
        )
    if bad:
        tell(f"{bad:,} bad row(s) were not drawn from. The first: {first}")


def _draw(rows: Iterator[Json], size: int, rng: random.Random) -> tuple[list[Json], int]:
    """Reservoir sampling. The rows come in their old order, with the number drawn from."""
    kept, seen = list[tuple[int, Json]](), 0
    for seen, row in enumerate(rows, 1):
        if len(kept) < size:
            kept.append((seen, row))
        elif (place := rng.randrange(seen)) < size:
            kept[place] = seen, row
    return [row for _, row in sorted(kept)], seen
