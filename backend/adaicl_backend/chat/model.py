"""Ask a chat model one question, in a form of request that its server takes."""

from collections.abc import Iterable
from itertools import product

from adaicl_backend.chat.reply import ChatReply
from adaicl_backend.json_type import Json
from adaicl_backend.remote.client import ChatClient, RefusedError, TooLongError
from adaicl_backend.settings import Settings

# Tokens in a reply, its thinking included: at first, and once a thought has been cut off.
_LENGTH, _LONGER = 4096, 16_384
_LENGTH_FIELDS = ("max_tokens", "max_completion_tokens")
_OPTIONAL: tuple[list[Json], ...] = (
    [{"logprobs": True, "top_logprobs": 5}, {}],
    [{"temperature": 0}, {}],
    [*({name: _LENGTH} for name in _LENGTH_FIELDS), {}],
)
# The most useful first. Ollama knows only `max_tokens`, and a model that thinks may refuse all.
_FORMS = [first | second | third for first, second, third in product(*_OPTIONAL)]


class ChatModel:
    """Learns from refusals, which cost nothing, what its server takes."""

    def __init__(self, settings: Settings) -> None:
        assert settings.chat_url
        server = settings.chat_url, settings.chat_model, settings.chat_api_key
        self._client = ChatClient(*server, settings.chat_timeout, "ADAICL_CHAT")
        self.name, self._length = settings.chat_model, _LENGTH
        self._forms = _FORMS  # those that were not refused; a rate limit may break the search off
        self._has_replied = False

    def ask(self, prompts: Iterable[str]) -> ChatReply:
        """With the first of these ever shorter prompts that fits. At most one is paid for."""
        *longer, shortest = dict.fromkeys(prompts)
        for prompt in longer:
            try:
                return self._ask(prompt)
            except TooLongError:
                continue
        return self._ask(shortest)

    def _ask(self, prompt: str) -> ChatReply:
        forms, is_own_fault = self._forms, False
        while True:
            form = forms[0] | {name: self._length for name in _LENGTH_FIELDS if name in forms[0]}
            try:
                reply = ChatReply.of(self._client.send(prompt, form))
            except RefusedError as error:
                is_own_fault = is_own_fault or isinstance(error, TooLongError)
                if not (forms := self._after(error, forms)):
                    self._forms = self._forms if self._has_replied else _FORMS
                    raise
                if not is_own_fault:  # which says nothing of other texts
                    self._forms = forms
            else:
                self._has_replied = True
                if reply.is_cut:
                    self._length = _LONGER
                return reply

    def _after(self, error: RefusedError, forms: list[Json]) -> list[Json]:
        """The forms that are still worth a try."""
        if isinstance(error, TooLongError):  # vLLM counts the reply's limit against the context
            blamed = set(_LENGTH_FIELDS) if forms[0].keys() & _LENGTH_FIELDS else set()
        elif not (blamed := {name for name in forms[0] if name in str(error)}):
            return [] if self._has_replied else forms[1:]
        return [form for form in forms if blamed and not blamed & form.keys()]
