"""Cut a long text into passages, and choose those that a language model has room for."""

from functools import lru_cache

import numpy as np
import regex

from adaicl_core.types import Floats, Item

LONG_CHARACTERS = 3000  # a shorter text fits into a prompt, or nearly
_MOST_PASSAGES, _LONGEST_PASSAGE = 400, 600
_EXCERPT_CHARACTERS = 1400
# Up to the end of a line or a sentence; where there is none, up to a space, or anywhere.
_PASSAGE = regex.compile(
    rf"\S.{{0,{_LONGEST_PASSAGE}}}?(?:[.!?](?=\s)|[。！？]|(?=\n)|\Z)"  # noqa: RUF001
    rf"|\S.{{0,{_LONGEST_PASSAGE}}}(?=\s)|\S.{{0,{_LONGEST_PASSAGE}}}"
)
_WORD = regex.compile(r"\w")


def passages(item: Item) -> tuple[str, ...]:
    """Of the item's longest field; none unless that is long."""
    text = max(item, key=len)
    return _split(text) if len(text) > LONG_CHARACTERS else ()


def excerpt(item: Item, embeddings: Floats, wanted: Floats) -> Item:
    """The item with its first passage, and those most like each row of `wanted` in turn.

    The best come first, since a prompt that is still too long loses its end.
    """
    own = passages(item)
    likeness = (embeddings - embeddings.mean(axis=0)) @ wanted.T
    in_turn = np.argsort(-likeness, axis=0, kind="stable").ravel().tolist()
    chosen, room = [], _EXCERPT_CHARACTERS
    for row in dict.fromkeys([0, *in_turn]):
        passage = own[row][: _LONGEST_PASSAGE + 2]  # joined ones can be longer than all the room
        if (room := room - len(passage)) < 0:
            break
        chosen.append(passage)
    longest, shown = max(item, key=len), "\n".join(chosen)
    return tuple(shown if text is longest else text for text in item)


@lru_cache(maxsize=2048)
def _split(text: str) -> tuple[str, ...]:
    """Sentences and lines. Where there are too many, neighbours are joined."""
    bounds = [found.span() for found in _PASSAGE.finditer(text) if _WORD.search(found[0])]
    groups = np.array_split(np.array(bounds), min(len(bounds), _MOST_PASSAGES)) if bounds else []
    return tuple(text[group[0, 0] : group[-1, 1]].strip() for group in groups)
