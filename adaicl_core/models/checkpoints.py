"""Let a caller pause or abandon a forward pass, which can take seconds, between two layers."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any

_callback: ContextVar[Callable[[], None]] = ContextVar("checkpoint", default=lambda: None)


@contextmanager
def at_checkpoints(callback: Callable[[], None]) -> Iterator[None]:
    """Call `callback` at each checkpoint that this thread passes. It may block or raise."""
    token = _callback.set(callback)
    try:
        yield
    finally:
        _callback.reset(token)


class _AbandonedError(Exception):
    """Unwinds a forward pass that is no longer wanted."""


@contextmanager
def abandoned_when(condition: Callable[[], bool]) -> Iterator[None]:
    """Leave the block at the first checkpoint where `condition` holds."""
    outer = _callback.get()

    def check() -> None:
        outer()
        if condition():
            raise _AbandonedError

    with suppress(_AbandonedError), at_checkpoints(check):
        yield


def checkpoint() -> None:
    _callback.get()()


def add_checkpoints(model: Any) -> None:
    """Put one before each layer of a torch model."""
    import torch

    for module in model.modules():
        if isinstance(module, torch.nn.ModuleList):
            for layer in module:
                layer.register_forward_pre_hook(lambda *_: checkpoint())
