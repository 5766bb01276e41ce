"""Split readings into JSON entries and named vectors, and join them again."""

from collections.abc import Mapping

import numpy as np

from adaicl_core.saved.manifest import TextEntry
from adaicl_core.types import Answer, Floats, Item, Reading, Scores

_SCORES = ("log_probs", "hidden", "encoded")


def entry_of(item: Item, reading: Reading, answer: Answer | None = None) -> TextEntry:
    return TextEntry(
        item=item,
        is_scored=bool(reading.scores),
        written=reading.scores.text if reading.scores else "",
        likeness=reading.likeness,
        is_sought=reading.is_sought,
        is_memorised=reading.is_memorised,
        is_outdated=reading.is_outdated,
        answer=answer,
    )


def vectors_of(prefix: str, reading: Reading) -> dict[str, Floats]:
    vectors = {"embedding": reading.embedding}
    vectors |= {"parts": reading.parts} if reading.parts.size else {}
    vectors |= {name: getattr(reading.scores, name) for name in _SCORES if reading.scores}
    return {f"{prefix}.{name}": np.ascontiguousarray(one) for name, one in vectors.items()}


def reading_of(prefix: str, entry: TextEntry, vectors: Mapping[str, Floats]) -> Reading:
    scores = None
    if entry.is_scored:
        scores = Scores(text=entry.written, **{n: vectors[f"{prefix}.{n}"] for n in _SCORES})
    return Reading(
        vectors[f"{prefix}.embedding"],
        scores,
        likeness=entry.likeness,
        is_sought=entry.is_sought,
        is_memorised=entry.is_memorised,
        item=entry.item,
        is_outdated=entry.is_outdated,
        parts=vectors.get(f"{prefix}.parts", np.empty(0, np.float32)),
    )
