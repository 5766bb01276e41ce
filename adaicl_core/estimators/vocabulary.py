"""The words of a text as a sparse vector. They catch cues that a model's states smooth over."""

import zlib
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array

from adaicl_core.text.words import folded_words
from adaicl_core.types import Floats, Indices, Item

_BUCKETS = 2**20  # terms are hashed, so that a text's terms need no vocabulary and can be cached
_MOST_TERMS, _MOST_CHARACTERS = 20_000, 10_000
# Full IDF leaves two texts with too little in common to learn from a few labels.
_IDF_POWER = 0.5


class Vocabulary:
    """TF-IDF over the words, marks and pairs that occur in at least two of a pool's texts."""

    def __init__(self, pool: Sequence[Item]) -> None:
        every = np.concatenate([_terms(item)[0] for item in pool])
        terms, texts = np.unique(every, return_counts=True)
        kept = np.argsort(-texts, kind="stable")[: min(np.count_nonzero(texts > 1), _MOST_TERMS)]
        # Column 0 weighs nothing, and takes every other term.
        self._columns = np.zeros(_BUCKETS, dtype=np.int32)
        self._columns[terms[kept]] = 1 + np.arange(len(kept))
        idf = (1 + np.log(len(pool) / texts[kept])) ** _IDF_POWER
        self._weights = np.append(0, idf).astype(np.float32)
        self.size = len(self._weights)

    def __call__(self, items: Sequence[Item]) -> csr_array:
        """Unit rows, or zeros for a text with no known term."""
        terms, counts = zip(*map(_terms, items), strict=True)
        columns, sizes = self._columns[np.concatenate(terms)], list(map(len, terms))
        values = np.concatenate(counts) * self._weights[columns]
        squares = np.bincount(np.repeat(np.arange(len(sizes)), sizes), values**2, len(sizes))
        values /= np.repeat(np.sqrt(squares + 1e-9), sizes)
        shape = len(sizes), self.size
        vectors = csr_array((values, columns, np.cumsum([0, *sizes])), shape=shape)
        vectors.eliminate_zeros()
        return vectors


@lru_cache(maxsize=2**14)
def _terms(item: Item) -> tuple[Indices, Floats]:
    """The hashes of an item's distinct terms, and their damped counts."""
    words = [word for text in item for word in folded_words(text[:_MOST_CHARACTERS])]
    # The ends count as words, so that a pair can say how a text begins and how it closes.
    terms = [*words, *map(" ".join, pairwise(["", *words, ""]))] if words else []
    hashes = [zlib.crc32(term.encode(errors="replace")) % _BUCKETS for term in terms]
    distinct, counts = np.unique(np.array(hashes, dtype=np.int32), return_counts=True)
    return distinct, (1 + np.log(counts)).astype(np.float32)
