"""The words of a text as a sparse vector. They catch cues that a model's states smooth over."""

import zlib
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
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
        terms, texts = np.unique(_counted(pool)[1], return_counts=True)
        kept = np.argsort(-texts, kind="stable")[: min(np.count_nonzero(texts > 1), _MOST_TERMS)]
        # Column 0 weighs nothing, and takes every other term.
        self._columns = np.zeros(_BUCKETS, dtype=np.int32)
        self._columns[terms[kept]] = 1 + np.arange(len(kept))
        idf = (1 + np.log(len(pool) / texts[kept])) ** _IDF_POWER
        self._weights = np.append(0, idf).astype(np.float32)
        self.size = len(self._weights)

    def __call__(self, items: Sequence[Item]) -> csr_array:
        """Unit rows, or zeros for a text with no known term."""
        rows, terms, counts = _counted(items)
        columns, sizes = self._columns[terms], np.bincount(rows, minlength=len(items))
        values = (1 + np.log(counts)).astype(np.float32) * self._weights[columns]
        values /= np.sqrt(np.bincount(rows, values**2, len(items)) + 1e-9)[rows]
        shape = len(items), self.size
        vectors = csr_array((values, columns, np.append(0, sizes.cumsum())), shape=shape)
        vectors.eliminate_zeros()
        return vectors

    def query(self, item: Item) -> Floats:
        """Its product with a text's row has the full IDF of both, so common words hardly count."""
        return np.asarray(self([item]).toarray()[0] * self._weights ** (2 / _IDF_POWER - 2))


def _counted(items: Sequence[Item]) -> tuple[Indices, Indices, Indices]:
    """For each distinct term of each item: the item's row, the term, and how often it occurs."""
    each = list(map(_hashes, items))
    rows = np.repeat(np.arange(len(each)), list(map(len, each)))
    pairs, counts = np.unique(rows * _BUCKETS + np.concatenate(each) % _BUCKETS, return_counts=True)
    return pairs // _BUCKETS, pairs % _BUCKETS, counts


@lru_cache(maxsize=2**14)
def _hashes(item: Item) -> NDArray[np.uint32]:
    """Of each word, and of each pair with a space between."""
    words = [word for text in item for word in folded_words(text[:_MOST_CHARACTERS])]
    if not words:
        return np.empty(0, dtype=np.uint32)
    lines = "\n".join(words).encode(errors="replace")
    alone = list(map(zlib.crc32, lines.split(b"\n")))
    # The ends count as words, so that a pair can say how a text begins and how it closes.
    seconds = (b" %b\n " % lines.replace(b"\n", b"\n ")).split(b"\n")
    # A checksum goes on from that of the pair's first word.
    return np.array([*alone, *map(zlib.crc32, seconds, [0, *alone])], dtype=np.uint32)
