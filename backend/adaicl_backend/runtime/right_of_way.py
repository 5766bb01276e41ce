"""Make background work wait while an annotator does."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

_LONGEST_WAIT_SECONDS = 1.0  # so that a busy team slows the background but cannot stop it
_POLL_SECONDS = 0.01


class RightOfWay:
    """Knows whether an annotator is waiting for us, so that background threads can pause."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._requests = 0
        self._clear_at = 0.0

    @contextmanager
    def annotator(self, linger_seconds: float) -> Iterator[None]:
        """Hold the background back during a request, and while Label Studio finishes it."""
        with self._lock:
            self._requests += 1
        try:
            yield
        finally:
            with self._lock:
                self._requests -= 1
                self._clear_at = time.monotonic() + linger_seconds

    def give_way(self, unless: threading.Event | None = None) -> None:
        give_up_at = time.monotonic() + _LONGEST_WAIT_SECONDS
        while self._requests or time.monotonic() < self._clear_at:
            if time.monotonic() > give_up_at or (unless and unless.is_set()):
                return
            time.sleep(_POLL_SECONDS)
