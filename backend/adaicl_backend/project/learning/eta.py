"""Estimate how long the rest of some work will take."""

import time
from collections.abc import Iterator
from contextlib import contextmanager


class Eta:
    """The speed of the work so far."""

    def __init__(self) -> None:
        self._seconds, self._amount = 0.0, 0

    @contextmanager
    def timing(self, amount: int) -> Iterator[None]:
        start = time.monotonic()
        yield
        self._seconds += time.monotonic() - start
        self._amount += amount

    @property
    def speed(self) -> float:
        """The amount in a second; 0 until there is something to go by."""
        return self._amount / self._seconds if self._seconds else 0

    def seconds_for(self, amount: int) -> float | None:
        """None until there is something to go by."""
        if amount and not self._amount:
            return None
        return amount * self._seconds / max(self._amount, 1)
