"""Put off the rest of a family of texts that differ by a number or a name, as from one template.

It goes by the letters: to an embedder, "order 1037" and "order 2210" are far apart. A few alike
texts are no family, since "good" beside "not good" is worth a label.
"""

import re
from collections.abc import Sequence
from functools import cache, lru_cache

import numpy as np
from rapidfuzz import fuzz, process, utils

from adaicl_core.types import Indices, Item

_ALIKE = 80  # percent of the characters
_FAMILY = 10  # open items
# These bound the cost, which an annotator waits for.
_COMPARED_CHARACTERS, _MOST_TAKEN, MOST_KEPT, _MOST_SEARCHED = 200, 100, 50, 2000


def distinct_first(order: Indices, taken: Indices, items: Sequence[Item], count: int) -> Indices:
    """The first `count` of `order`, with no second of a family. `taken` rows came before it."""
    searched = order[:_MOST_SEARCHED]

    def outline(row: int) -> str:
        return _outline(items[row])

    @cache
    def has_family(text: str) -> bool:
        others = list(map(outline, searched))
        found = process.extract(text, others, scorer=fuzz.ratio, score_cutoff=_ALIKE, limit=_FAMILY)
        return len(found) == _FAMILY

    seen, kept = list(map(outline, taken[-_MOST_TAKEN:])), list[int]()
    for position, text in enumerate(map(outline, searched)):
        if len(kept) == min(count, MOST_KEPT):
            break
        like = process.extractOne(text, seen, scorer=fuzz.ratio, score_cutoff=_ALIKE)
        if not (like and has_family(like[0])):
            seen.append(text)
            kept.append(position)
    return np.concatenate([order[kept], np.delete(order, kept)])[:count]


@lru_cache(maxsize=2**13)
def _outline(item: Item) -> str:
    words = " ".join(utils.default_process(text[:_COMPARED_CHARACTERS]) for text in item)
    return " ".join(re.sub(r"\d+", "0", words).split())
