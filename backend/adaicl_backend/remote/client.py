"""Send one request to an OpenAI-compatible server, and tell what came of it."""

import json
import math
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime
from http import HTTPStatus

import httpx
from pydantic import HttpUrl, SecretStr

from adaicl_backend.addresses import is_loopback
from adaicl_backend.errors import ModelAwayError
from adaicl_backend.json_type import Json
from adaicl_backend.remote.completion import Completion
from adaicl_backend.strings import well_formed

_LISTING_SECONDS = 2
# Servers close an idle connection after 2 s or more, and a request that crosses that is lost.
_IDLE_SECONDS = 1
_LONGEST_DETAIL = 200
_NEVER_SENT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError)
_OVERFLOWS = ("maximum context length", "context_length_exceeded", "exceed_context_size")
_UNPAID = ("insufficient_quota", "credit balance")
_GATEWAY_TIMEOUTS = (504, 524)


class RefusedError(ModelAwayError):
    """The server does not take this request, for its form or for its text."""


class TooLongError(RefusedError):
    """The prompt and the reply would not fit the model's context."""


class LimitedError(ModelAwayError):
    """The server takes no more requests for now."""

    seconds: float | None = None  # that it asks us to wait


class OverloadedError(LimitedError):
    """The same for all of its users, or it is still loading the model."""


class FailedError(ModelAwayError):
    """The server says that it has failed."""


class LostError(ModelAwayError):
    """No whole reply came. Of all failures, only this one may have been paid for."""


_BUSY = {429: LimitedError, 503: OverloadedError, 529: OverloadedError}


class ChatClient:
    """Talks to the one server that the user has named. It tries nothing twice."""

    def __init__(
        self, url: HttpUrl, model: str, key: SecretStr, timeout: float, variables: str
    ) -> None:
        """`variables` is how the names of these settings begin, for the messages."""
        self.url, self.model, self._key = str(url), model, key.get_secret_value()
        self._variables, host = variables, url.host or ""
        is_here = is_loopback(host) or host == "0.0.0.0" or host.endswith(".localhost")
        authorization = {"Authorization": f"Bearer {self._key}"} if self._key else {}
        self._http = httpx.Client(
            base_url=self.url,
            headers={"Content-Type": "application/json"} | authorization,
            timeout=timeout,
            limits=httpx.Limits(keepalive_expiry=_IDLE_SECONDS),
            follow_redirects=False,
            trust_env=not is_here,  # or else a proxy would take the texts off this machine
        )

    def listing(self) -> Json | None:
        """The model's entry in /v1/models, if the server gives one at once."""
        with suppress(httpx.HTTPError, ValueError, LookupError, TypeError):
            entries = self._http.get("models", timeout=_LISTING_SECONDS).json()["data"]
            named = (one for one in entries if one["id"] in (self.model, f"{self.model}:latest"))
            # llama-server answers to any name with its one model.
            return next(named, entries[0] if len(entries) == 1 else None)
        return None

    def send(self, prompt: str, fields: Json) -> Completion:
        """As one user's message, since some models take no system message."""
        body = {"model": self.model, "messages": [{"role": "user", "content": prompt}]} | fields
        try:
            response = self._http.post("chat/completions", content=json.dumps(body))
        except _NEVER_SENT:
            fix = f"Start it, or correct {self._variables}_URL"
            raise self.trouble(f"cannot be reached. {fix}") from None
        except httpx.TimeoutException:
            late = f"does not answer within {self._variables}_TIMEOUT"
            raise self.trouble(late, LostError) from None
        except httpx.HTTPError:
            raise self.trouble("sent a reply that is cut short", LostError) from None
        if not response.is_success:
            raise self._explained(response)
        try:
            return Completion.model_validate(response.json())
        except ValueError:
            odd = "sent a reply that is cut short, or no chat completion"
            raise self.trouble(odd, LostError) from None

    def trouble(self, what: str, kind: type[ModelAwayError] = ModelAwayError) -> ModelAwayError:
        return kind(f"The model server at {self.url} {what}.")

    def _explained(self, response: httpx.Response) -> ModelAwayError:
        code, said, variables = response.status_code, response.text, self._variables
        answered = f"answered {code} ({self._detail(response) or 'with no reason given'})"
        if 300 <= code < 400:
            return self.trouble(
                f"redirects, and no text is sent elsewhere. Correct {variables}_URL"
            )
        if code == HTTPStatus.UNAUTHORIZED:  # its message may quote a part of the key
            return self.trouble(f"refused the key. Correct {variables}_API_KEY")
        if code == HTTPStatus.PAYMENT_REQUIRED or any(sign in said for sign in _UNPAID):
            return self.trouble(f"{answered}. The account's quota is used up, so add credit there")
        if any(sign in said for sign in _OVERFLOWS):
            return self.trouble(answered, TooLongError)
        if code == HTTPStatus.NOT_FOUND:
            return self.trouble(f"{answered}. Check the model's name, and that the URL ends in /v1")
        if code == HTTPStatus.FORBIDDEN and "logprobs" not in said:
            return self.trouble(f"{answered}. Check that the key may use this model")
        if code in _BUSY:
            limited = _BUSY[code](str(self.trouble(answered)))
            limited.seconds = _asked_wait(response.headers)
            return limited
        if code in _GATEWAY_TIMEOUTS:
            return self.trouble(answered, LostError)
        has_failed = response.is_server_error or code == HTTPStatus.REQUEST_TIMEOUT
        return self.trouble(answered, FailedError if has_failed else RefusedError)

    def _detail(self, response: httpx.Response) -> str:
        """The server's own words. They stand under `error`, or at the top."""
        with suppress(ValueError, AttributeError):
            error = (body := response.json()).get("error", body)
            said = error if isinstance(error, str) else error.get("message") or error.get("detail")
            words = " ".join(well_formed(str(said or "")).split())
            return (words.replace(self._key, "[key]") if self._key else words)[:_LONGEST_DETAIL]
        return ""


def _asked_wait(headers: httpx.Headers) -> float | None:
    """Retry-After holds seconds, or a date."""
    said = headers.get("retry-after", "")
    with suppress(ValueError):
        return max(float(said), 0) if math.isfinite(float(said)) else None
    with suppress(ValueError):
        return max(parsedate_to_datetime(said).timestamp() - time.time(), 0)
    return None
