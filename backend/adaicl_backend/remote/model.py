"""Score answers through a chat route, which shows only the likeliest first tokens."""

import math
import string
from collections.abc import Callable, Sequence

import numpy as np

from adaicl_backend.errors import ModelAwayError, UnreadableError
from adaicl_backend.json_type import Json
from adaicl_backend.remote.batches import DIALECTS, BatchSender
from adaicl_backend.remote.client import ChatClient, RefusedError, TooLongError
from adaicl_backend.remote.completion import Completion, Token
from adaicl_backend.remote.revision import ServedRevision, lasting_facts
from adaicl_backend.settings import Settings
from adaicl_backend.strings import well_formed
from adaicl_core.models.protocols import LONGEST_ANSWER, LanguageModel
from adaicl_core.types import Floats, Scores

_CODES = string.ascii_uppercase + string.ascii_lowercase + string.digits
_BYTES_A_TOKEN = 3  # English has over four; the server's tokenizer is not known
_LEGEND_SHARE = 1 / 4  # of the context, which also covers the chat template
_LEAST_LOG_PROB = -30.0  # servers write zero as -9999, or as the lowest float
_LEAST_PROBED_SHARE = 0.01
_LEAST_LEFT_OVER = 1e-6  # servers round what they list
_PROBE, _PROBE_ANSWERS = "The parcel came on time.\nIs the customer happy?\n", ("yes", "no")


class RemoteModel(LanguageModel):
    """Each answer gets a one-character code. There is no hidden state."""

    can_write = True

    def __init__(self, settings: Settings) -> None:
        assert settings.model_url
        server = settings.model_url, settings.model, settings.model_api_key, settings.model_timeout
        self._client = ChatClient(*server, "ADAICL_MODEL")
        self._sender = BatchSender(self._client, settings.model_concurrency, settings.max_requests)
        self.name, self.allowance = settings.model, self._sender.allowance
        self._context = settings.model_context
        self._served = ServedRevision(settings.data_dir, self._client.url, self.name)
        self.revision = self._served.given(self._listed())
        self.budget = int(settings.model_context * (1 - _LEGEND_SHARE))
        self.writing_budget = self.budget - LONGEST_ANSWER
        self.on_away: Callable[[ModelAwayError], None] = lambda _: None

    @property
    def identity(self) -> str:
        return f"{self.name}|{self._client.url}|{self.revision}|{self._context}"

    def load(self) -> None:
        """Find a form of request that the server takes, and check that it can score."""
        client, sender = self._client, self._sender
        for sender.dialect in DIALECTS:
            try:
                reply = sender.ask(_with_legend(_PROBE, _PROBE_ANSWERS), 1)
                break
            except RefusedError:
                if sender.dialect is DIALECTS[-1]:
                    raise
        top = self._top_tokens(reply)
        if np.exp(_log_probs(top, _PROBE_ANSWERS, missing=-np.inf)).sum() < _LEAST_PROBED_SHARE:
            raise client.trouble(
                f"begins with {top[0].token!r}, not with an option's letter. "
                "Turn its thinking off, or serve an instruction-tuned model"
            )
        if self._served.given(self._listed() | {"model": reply.model}) != self.revision:
            raise client.trouble(
                f"now has another model under the name '{self.name}'. Start AdaICL again, and it "
                "reads the texts with the new one"
            )

    def garbled_share(self, text: str) -> float:
        return 0.0

    def length(self, prompt: str) -> int:
        return math.ceil(len(prompt.encode()) / _BYTES_A_TOKEN)

    def as_given(self, prompt: str, answers: Sequence[str]) -> str:
        return _with_legend(prompt, answers) if answers else prompt

    def score(self, prompts: Sequence[str], answers: Sequence[str]) -> list[Scores]:
        def scores(reply: Completion) -> Scores:
            top = self._top_tokens(reply)
            return Scores(_log_probs(top, answers, missing=_unlisted(top)))

        return self._read([_with_legend(prompt, answers) for prompt in prompts], 1, scores)

    def write(self, prompts: Sequence[str]) -> list[Scores]:
        def scores(reply: Completion) -> Scores:
            log_probs = np.clip([one.logprob for one in reply.tokens] or [0], _LEAST_LOG_PROB, 0)
            text = well_formed(reply.text).strip()
            return Scores(np.array([log_probs.mean()], dtype=np.float32), text=text)

        return self._read(prompts, LONGEST_ANSWER, scores)

    def _read(
        self, prompts: Sequence[str], tokens: int, scores: Callable[[Completion], Scores]
    ) -> list[Scores]:
        try:
            return self._sender.ask_all(prompts, tokens, scores)
        except TooLongError:
            raise UnreadableError("A prompt is too long. Lower ADAICL_MODEL_CONTEXT.") from None
        except RefusedError as error:  # the probe passed, so it is this text, as under a filter
            raise UnreadableError(str(error)) from None
        except ModelAwayError as error:
            self.on_away(error)
            raise

    def _listed(self) -> Json:
        entry = self._client.listing()
        return lasting_facts(entry) if entry else {}

    def _top_tokens(self, reply: Completion) -> list[Token]:
        if not (reply.tokens and reply.tokens[0].top_logprobs):
            raise self._client.trouble(
                "gives no log-probabilities. Serve a model that does, with its thinking off"
            )
        return reply.tokens[0].top_logprobs


def _codes(answers: Sequence[str]) -> Sequence[str]:
    """A rating's digits stand for themselves."""
    return answers if all(answer in set(string.digits) for answer in answers) else _CODES


def _with_legend(prompt: str, answers: Sequence[str]) -> str:
    asked = prompt.removesuffix("A:").rstrip()
    if _codes(answers) is answers:
        return f"{asked}\n\nReply with one digit only: {', '.join(answers)}."
    legend = "".join(f"{code}) {name}\n" for code, name in zip(_CODES, answers, strict=False))
    return f"{asked}\n\n{legend}Reply with the letter of the right option only."


def _unlisted(top: Sequence[Token]) -> float:
    """A token that is not listed is less likely than the last, and than all that is left over."""
    left_over = max(1 - sum(math.exp(min(one.logprob, 0)) for one in top), _LEAST_LEFT_OVER)
    return min(min(one.logprob for one in top) - 1, math.log(left_over))


def _log_probs(top: Sequence[Token], answers: Sequence[str], missing: float) -> Floats:
    """A code can come as several tokens, such as "A" and " A"."""
    found = np.full(len(answers), -np.inf)
    places = dict(zip(_codes(answers), range(len(answers)), strict=False))
    for one in top:
        if (place := places.get(one.token.strip(" \n(*)"))) is not None:
            found[place] = np.logaddexp(found[place], one.logprob)
    filled = np.where(np.isinf(found), missing, found)
    return np.asarray(filled.clip(_LEAST_LOG_PROB), dtype=np.float32)
