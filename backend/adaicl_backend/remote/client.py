"""Send chat requests to the model server: a few at a time, and up to a cap."""

import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import openai
from pydantic import BaseModel, Field, ValidationError

from adaicl_backend.errors import ModelAwayError, UnreadableError
from adaicl_backend.json_type import Json
from adaicl_backend.settings import Settings
from adaicl_core.models.checkpoints import checkpoint
from adaicl_core.types import Scores

_POLL_SECONDS, _LISTING_SECONDS = 0.02, 2
_KEPT_REPLIES = 2**14
# A rate limit is waited out, unless so many waits in a row bring no request through.
_MOST_WAITS, _LONGEST_WAIT_SECONDS = 6, 600
_LONGEST_DETAIL = 200
_OVERFLOWS = ("maximum context length", "context_length_exceeded", "exceed_context_size")


class RefusedError(ModelAwayError):
    """The server does not take a request of this form."""


class _LimitedError(ModelAwayError):
    """The server takes no more requests for now."""

    seconds: float | None = None  # that it asks us to wait


class Token(BaseModel):
    """A token that the server wrote, with the likeliest others."""

    token: str
    logprob: float = Field(allow_inf_nan=False)
    top_logprobs: list["Token"] | None = None


class _Tokens(BaseModel):
    """The `logprobs` of a reply."""

    content: list[Token] | None = None


class _Message(BaseModel):
    """The `message` of a reply."""

    content: str | None = None


class Completion(BaseModel):
    """One answer from the server."""

    message: _Message
    logprobs: _Tokens | None = None
    model: str | None = None  # as the server calls it, which may be a dated version

    @property
    def tokens(self) -> list[Token]:
        return (self.logprobs and self.logprobs.content) or []


class _Completions(BaseModel):
    """The body of a chat completion."""

    choices: list[Completion] = Field(min_length=1)
    model: str | None = None


@dataclass
class _Kept:
    """What came of one prompt. The lock is held while it is asked."""

    lock: threading.Lock = field(default_factory=threading.Lock)
    scores: Scores | None = None


@dataclass(frozen=True)
class Dialect:
    """One form of request. Servers differ in which they take."""

    length_field: str
    thinking_off: dict[str, Any]
    top_tokens: int = 20
    least_length: int = 1  # of a reply, in tokens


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


class ChatClient:
    """A client of an OpenAI-compatible chat endpoint."""

    def __init__(self, settings: Settings) -> None:
        self.url, self._model = str(settings.model_url), settings.model
        self.dialect, self.allowance = DIALECTS[0], Allowance(settings.max_requests)
        # Given no key, the library would send OPENAI_API_KEY to whatever server this is.
        self._key = settings.model_api_key.get_secret_value() or "no-key"
        self._openai = openai.OpenAI(
            base_url=self.url,
            api_key=self._key,
            timeout=settings.model_timeout,
            http_client=openai.DefaultHttpxClient(follow_redirects=False),
        )
        self._workers = ThreadPoolExecutor(settings.model_concurrency, "model-server")
        self._kept = lru_cache(_KEPT_REPLIES)(lambda prompt, tokens: _Kept())
        self._last_reply = 0.0

    def listing(self) -> Json | None:
        """The model's entry in /v1/models, if the server gives one at once."""
        quick = self._openai.with_options(timeout=_LISTING_SECONDS, max_retries=0)
        with suppress(openai.APIError, ValueError, LookupError, TypeError):
            entries = quick.models.with_raw_response.list().http_response.json()["data"]
            named = (one for one in entries if one["id"] in (self._model, f"{self._model}:latest"))
            # llama-server answers to any name with its one model.
            return next(named, entries[0] if len(entries) == 1 else None)
        return None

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
        """Waits for a rate limit, until `dropped` is set."""
        waits, seen, dropped = 0, self._last_reply, dropped or threading.Event()
        while True:
            try:
                return self._send(prompt, tokens)
            except _LimitedError as error:
                waits, seen = (waits if seen == self._last_reply else 0), self._last_reply
                seconds = 2**waits if error.seconds is None else error.seconds
                if waits == _MOST_WAITS or seconds > _LONGEST_WAIT_SECONDS or dropped.wait(seconds):
                    raise
                waits += 1

    def _send(self, prompt: str, tokens: int) -> Completion:
        dialect = self.dialect
        length = {dialect.length_field: max(tokens, dialect.least_length)}
        self.allowance.take()
        try:
            raw = self._openai.chat.completions.with_raw_response.create(
                model=self._model,
                messages=[{"role": "user", "content": prompt}],
                temperature=0,
                logprobs=True,
                top_logprobs=dialect.top_tokens if tokens == 1 else 1,
                extra_body=length | dialect.thinking_off,
            )
        except openai.APIError as error:
            if not isinstance(error, openai.APITimeoutError):  # which may have been paid for
                self.allowance.give_back()
            raise self._explained(error) from None
        self._last_reply = time.monotonic()
        try:
            replies = _Completions.model_validate_json(raw.content)
        except ValidationError:
            raise self.trouble("sent a reply that is cut short, or no chat completion") from None
        return replies.choices[0].model_copy(update={"model": replies.model})

    def trouble(self, what: str, kind: type[ModelAwayError] = ModelAwayError) -> ModelAwayError:
        return kind(f"The model server at {self.url} {what}.")

    def _explained(self, error: openai.APIError) -> Exception:
        if isinstance(error, openai.APITimeoutError):
            return self.trouble("does not answer within ADAICL_MODEL_TIMEOUT")
        if not isinstance(error, openai.APIStatusError):
            return self.trouble("cannot be reached. Start it, or correct ADAICL_MODEL_URL")
        if isinstance(error, openai.AuthenticationError):
            return self.trouble("refused the key. Correct ADAICL_MODEL_API_KEY")  # it may quote it
        if any(sign in error.response.text for sign in _OVERFLOWS):
            return UnreadableError("A prompt is too long. Lower ADAICL_MODEL_CONTEXT.")
        said = error.body.get("message") if isinstance(error.body, dict) else None
        detail = " ".join(str(said or "").replace(self._key, "[key]").split())[:_LONGEST_DETAIL]
        answered = f"answered {error.status_code} ({detail or 'with no reason given'})"
        if isinstance(error, openai.NotFoundError):
            return self.trouble(f"{answered}. Check ADAICL_MODEL, and that the URL ends in /v1")
        if isinstance(error, openai.PermissionDeniedError):
            return self.trouble(f"{answered}. Check that the key may use this model")
        is_unpaid = "insufficient_quota" in error.response.text
        if isinstance(error, openai.RateLimitError) and not is_unpaid:
            limited = _LimitedError(str(self.trouble(answered)))
            with suppress(KeyError, ValueError):
                limited.seconds = float(error.response.headers["retry-after"])
            return limited
        is_refusal = isinstance(error, openai.BadRequestError | openai.UnprocessableEntityError)
        return self.trouble(answered, RefusedError if is_refusal else ModelAwayError)
