"""Tell a text that the models cannot read from a fault that would hit every text."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from adaicl_core.types import Item

Found = TypeVar("Found")


class UnreadableTextError(ValueError):
    """A model fails on this one text, and works on others. No other error means that."""


def skipping_unreadable(
    read: Callable[[list[Item]], Sequence[Found]], items: list[Item]
) -> tuple[dict[Item, Found], dict[Item, str]]:
    """What `read` gives for each item, and the reason for each item that it cannot read."""
    try:
        return dict(zip(items, read(items), strict=True)), {}
    except UnreadableTextError as error:
        if len(items) == 1:
            return {}, {items[0]: str(error)}
    found, failed = dict[Item, Found](), dict[Item, str]()
    for item in items:
        own, reason = skipping_unreadable(read, [item])
        found, failed = found | own, failed | reason
    return found, failed
