"""Draw a random part of a corpus, holding only that part in memory."""

import random
from collections.abc import Iterator

from adaicl_backend.errors import AdaICLError
from adaicl_backend.tables.corpus import Corpus
from adaicl_backend.tables.records import Record
from adaicl_core.progress import Progress
from adaicl_core.review.words import counted


def draw(
    corpus: Corpus, size: int, seed: int, progress: Progress, allow_bad_rows: bool
) -> tuple[list[Record], int]:
    """Reservoir sampling. The rows come in their old order, with the number drawn from."""
    kept, seen, rng = list[tuple[int, Record]](), 0, random.Random(seed)
    for seen, row in enumerate(_readable(corpus, progress, allow_bad_rows), 1):
        if len(kept) < size:
            kept.append((seen, row))
        elif (place := rng.randrange(seen)) < size:
            kept[place] = seen, row
    return [row for _, row in sorted(kept)], seen


def _readable(corpus: Corpus, progress: Progress, allow_bad_rows: bool) -> Iterator[Record]:
    bad, first = 0, ""
    for record in corpus.records(progress, "Reading the rows"):
        if record.fault:
            bad, first = bad + 1, first or record.fault
        else:
            yield record
    if bad and not allow_bad_rows:
        raise AdaICLError(
            f"{counted(bad, 'row')} cannot be read, and a sample of the rest may be biased. To "
            f"draw from the others, give --allow-bad-rows. The first: {first}"
        )
    if bad:
        corpus.notes.append(f"Left out {counted(bad, 'bad row')}. The first: {first}")
