"""Have the model server read many prompts: a few at a time, and up to a cap."""

import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from functools import lru_cache

from adaicl_backend.errors import ModelAwayError
from adaicl_backend.json_type import Json
from adaicl_backend.remote.client import (
    ChatClient,
    FailedError,
    LimitedError,
    LostError,
    OverloadedError,
)
from adaicl_backend.remote.completion import Completion
from adaicl_core.models.checkpoints import checkpoint
from adaicl_core.types import Scores

_POLL_SECONDS = 0.02
_KEPT_REPLIES = 2**14
_RETRIES, _RETRY_SECONDS = 2, 0.25
# A rate limit is waited out, unless so many waits in a row bring no request through.
_MOST_WAITS, _LONGEST_WAIT_SECONDS = 20, 600
_WAIT_GROWTH = 1.1  # with no Retry-After, the waits start at a second and add up to a minute


@dataclass
class _Kept:
    """What came of one prompt. The lock is held while it is asked."""

    lock: threading.Lock = field(default_factory=threading.Lock)
    scores: Scores | None = None


@dataclass(frozen=True)
class Dialect:
    """One form of request. Servers differ in which they take."""

    length_field: str
    thinking_off: Json
    top_tokens: int = 20
    least_length: int = 1  # of a reply, in tokens

    def fields(self, tokens: int) -> Json:
        top = self.top_tokens if tokens == 1 else 1
        length = {self.length_field: max(tokens, self.least_length)}
        return (
            {"temperature": 0, "logprobs": True, "top_logprobs": top} | length | self.thinking_off
        )


_NO_EFFORT, _NO_THINKING = {"reasoning_effort": "none"}, {"enable_thinking": False}
# Ollama knows only `max_tokens`, and OpenAI refuses a field that a model has no use for.
DIALECTS = (
    Dialect("max_tokens", {"chat_template_kwargs": _NO_THINKING} | _NO_EFFORT),
    Dialect("max_tokens", {"chat_template_kwargs": _NO_THINKING}),
    Dialect("max_completion_tokens", _NO_EFFORT),
    Dialect("max_completion_tokens", {}),
    # OpenAI's newer models list fewer tokens, and refuse to write only one.
    Dialect("max_completion_tokens", _NO_EFFORT, top_tokens=5, least_length=16),
    Dialect("max_completion_tokens", {}, top_tokens=5, least_length=16),
)


class Allowance:
    """Counts requests against the cap."""

    def __init__(self, cap: int) -> None:
        self.cap, self.spent = cap, 0
        self._lock = threading.Lock()

    def take(self) -> None:
        with self._lock:
            if self.spent >= self.cap:
                raise ModelAwayError(
                    f"The cap of {self.cap:,} requests to the model server is spent. "
                    "Raise ADAICL_MAX_REQUESTS, or restart to spend as many again."
                )
            self.spent += 1

    def give_back(self) -> None:
        with self._lock:
            self.spent -= 1


class BatchSender:
    """Sends prompts side by side, and tries again after a fault that may pass."""

    def __init__(self, client: ChatClient, concurrency: int, cap: int) -> None:
        self._client, self.dialect, self.allowance = client, DIALECTS[0], Allowance(cap)
        self._workers = ThreadPoolExecutor(concurrency, "model-server")
        self._kept = lru_cache(_KEPT_REPLIES)(lambda prompt, tokens: _Kept())
        self._last_reply = 0.0

    def ask_all(
        self, prompts: Sequence[str], tokens: int, read: Callable[[Completion], Scores]
    ) -> list[Scores]:
        """Replies are kept, so that a batch that fails or is abandoned does not buy them again."""
        dropped = threading.Event()

        def ask_once(prompt: str) -> Scores:
            with (kept := self._kept(prompt, tokens)).lock:
                kept.scores = kept.scores or read(self.ask(prompt, tokens, dropped))
                return kept.scores

        futures = [self._workers.submit(ask_once, prompt) for prompt in prompts]
        try:
            for future in futures:
                while not wait([future], _POLL_SECONDS).done:
                    checkpoint()
                future.result()
            return [future.result() for future in futures]
        finally:
            for future in futures:
                future.cancel()
            dropped.set()

    def ask(self, prompt: str, tokens: int, dropped: threading.Event | None = None) -> Completion:
        """It stops waiting and trying once `dropped` is set."""
        waits, retries, seen, dropped = 0, 0, self._last_reply, dropped or threading.Event()
        while True:
            try:
                return self._send(prompt, tokens)
            except (FailedError, LostError, OverloadedError):
                if (retries := retries + 1) > _RETRIES or dropped.wait(retries * _RETRY_SECONDS):
                    raise
            except LimitedError as error:
                waits, seen = (waits if seen == self._last_reply else 0), self._last_reply
                seconds = _WAIT_GROWTH**waits if error.seconds is None else error.seconds
                if waits == _MOST_WAITS or seconds > _LONGEST_WAIT_SECONDS or dropped.wait(seconds):
                    raise
                waits += 1

    def _send(self, prompt: str, tokens: int) -> Completion:
        self.allowance.take()
        try:
            reply = self._client.send(prompt, self.dialect.fields(tokens))
        except ModelAwayError as error:
            if not isinstance(error, LostError):
                self.allowance.give_back()
            raise
        self._last_reply = time.monotonic()
        return reply
