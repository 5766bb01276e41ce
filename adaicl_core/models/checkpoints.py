"""Let a caller pause or abandon a forward pass, which can take seconds, between two layers."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_callback: ContextVar[Callable[[], None]] = ContextVar("checkpoint", default=lambda: None)


@contextmanager
def at_checkpoints(callback: Callable[[], None]) -> Iterator[None]:
    """Call `callback` at each checkpoint that this thread passes. It may block or raise."""
    token = _callback.set(callback)
    try:
        yield
    finally:
        _callback.reset(token)


def checkpoint() -> None:
    _callback.get()()
