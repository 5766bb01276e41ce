"""Send chat requests to the model server: a few at a time, and up to a cap."""

import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass
from typing import Any

import openai
from pydantic import BaseModel, Field, ValidationError

from adaicl_backend.errors import ModelAwayError, UnreadableError
from adaicl_backend.settings import Settings
from adaicl_core.models.checkpoints import checkpoint

_POLL_SECONDS = 0.02
_LONGEST_DETAIL = 200
_OVERFLOWS = ("maximum context length", "context_length_exceeded", "exceed_context_size")


class RefusedError(ModelAwayError):
    """The server does not take a request of this form."""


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


class Reply(BaseModel):
    """One answer from the server."""

    message: _Message
    logprobs: _Tokens | None = None

    @property
    def tokens(self) -> list[Token]:
        return (self.logprobs and self.logprobs.content) or []


class _Replies(BaseModel):
    """The body of a chat completion."""

    choices: list[Reply] = Field(min_length=1)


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

    def ask_all(self, prompts: Sequence[str], tokens: int) -> list[Reply]:
        futures = [self._workers.submit(self.ask, prompt, tokens) for prompt in prompts]
        try:
            for future in futures:
                while not wait([future], _POLL_SECONDS).done:
                    checkpoint()
                future.result()
            return [future.result() for future in futures]
        finally:
            for future in futures:
                future.cancel()

    def ask(self, prompt: str, tokens: int) -> Reply:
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
        try:
            return _Replies.model_validate_json(raw.content).choices[0]
        except ValidationError:
            raise self.trouble("sent a reply that is cut short, or no chat completion") from None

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
        is_refusal = isinstance(error, openai.BadRequestError | openai.UnprocessableEntityError)
        return self.trouble(answered, RefusedError if is_refusal else ModelAwayError)
