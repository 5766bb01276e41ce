"""Tell English from other languages."""

import threading
import zlib
from collections.abc import Iterable
from functools import lru_cache
from heapq import nsmallest

from adaicl_core.types import Item

_SAMPLE, _CHARACTERS = 64, 200
# "zxx" is no language, such as code. Tweets are taken for Pidgin, and medicine for Latin.
_AS_ENGLISH = ("en", "zxx", "pcm", "la")
_LEAST_LEAD = 10  # in log-probability; three words of German have it, and jargon seldom does
_loading = threading.Lock()


def sample_of(items: Iterable[Item]) -> list[str]:
    """The starts of a few. They are drawn by hash, so a pool that grows keeps most of them."""
    return nsmallest(_SAMPLE, set(map(_start, items)), key=lambda text: zlib.crc32(text.encode()))


def are_foreign(items: Iterable[Item]) -> bool:
    """Whether most are in another language than English."""
    sample = sample_of(items)
    return sum(map(is_foreign, sample)) > len(sample) / 2


def is_foreign(text: str) -> bool:
    return bool(_language(text))


def language_of(item: Item) -> str | None:
    """Its code, such as "de", if it is clearly not English."""
    return _language(_start(item))


def _start(item: Item) -> str:
    return "\n".join(text[:_CHARACTERS] for text in item if text)


@lru_cache(maxsize=2**12)
def _language(text: str) -> str | None:
    import py3langid

    with _loading:  # the first call takes half a second
        scores = dict(py3langid.rank(text))
    best = str(max(scores, key=scores.__getitem__))
    return best if scores[best] - max(map(scores.__getitem__, _AS_ENGLISH)) > _LEAST_LEAD else None
