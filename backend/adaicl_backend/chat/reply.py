"""What is kept of a chat model's reply, and what it says of each class."""

import json
import math
from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple, Self

import numpy as np

from adaicl_backend.remote.completion import Completion, Token
from adaicl_core.text.label_parser import LabelParser, without_thinking
from adaicl_core.types import Floats

_TOKENS_KEPT = 8
_LONGEST_CUT_ANSWER = 200  # characters
_MARKS = " \n*`\"'"  # that may stand before a label


class ChatReply(NamedTuple):
    """The model's own words, less its thinking, which would make the records many times larger."""

    text: str
    # For each of its first tokens: the token, and the log-probabilities of the likeliest.
    tokens: list[tuple[str, dict[str, float]]]
    is_cut: bool  # by the limit on its length

    @classmethod
    def of(cls, completion: Completion) -> Self:
        text = without_thinking(completion.text).strip()
        is_cut = completion.finish_reason == "length"
        if is_cut:
            # A chat template may have opened the thinking, so that no tag shows it.
            text = text.partition("\n")[0][:_LONGEST_CUT_ANSWER]
        tokens = _tokens_of(text, completion.tokens)[:_TOKENS_KEPT]
        tops = [{top.token: top.logprob for top in one.top_logprobs or ()} for one in tokens]
        return cls(text, [(one.token, top) for one, top in zip(tokens, tops, strict=True)], is_cut)

    @classmethod
    def from_json(cls, stored: str) -> Self:
        return cls(**json.loads(stored))

    def to_json(self) -> str:
        return json.dumps(self._asdict())


class ReplyReader:
    """Reads the replies that were given under one list of classes."""

    def __init__(self, names: Sequence[str], allows_several: bool) -> None:
        self._names, self._allows_several = [name.casefold() for name in names], allows_several
        # Of a taxonomy's "Sport / Tennis", a model often gives only the last step.
        steps = [name.rpartition(" / ")[2] for name in names]
        uses = Counter(map(str.casefold, steps))
        aliases = {step: at for at, step in enumerate(steps) if uses[step.casefold()] == 1}
        self._parser = LabelParser(names, allows_several, aliases)

    def __call__(self, reply: ChatReply) -> Floats | None:
        """From 0 to 1 for each class, or None if it gives no clear answer."""
        text = reply.text.lstrip(_MARKS).casefold()
        if reply.is_cut and not text.startswith(tuple(self._names)):
            return None  # a label that it merely mentions may be a passing thought
        said = self._parser(reply.text)
        if said is None or self._allows_several or not text.startswith(self._names[said.argmax()]):
            return said
        others = self._other_chances(reply, int(said.argmax()))
        return np.asarray(others + said * max(1 - others.sum(), 0), dtype=np.float32)

    def _other_chances(self, reply: ChatReply, chosen: int) -> Floats:
        """Follow the chosen name token by token. Another token counts for the names it begins."""
        chances, written, reached = np.zeros(len(self._names)), "", 1.0
        for token, top in reply.tokens:
            for other, log_prob in top.items():
                if other != token and (meant := self._begun_by(written + other)):
                    chances[meant] += reached * _chance(log_prob) / len(meant)
            written += token
            if written.lstrip(_MARKS):
                if len(self._begun_by(written)) < 2:
                    break
                reached *= _chance(top.get(token, 0))
        chances[chosen] = 0
        return np.asarray(chances / max(chances.sum(), 1))

    def _begun_by(self, written: str) -> list[int]:
        start = written.strip(_MARKS).casefold()
        return [at for at, name in enumerate(self._names) if start and name.startswith(start)]


def _chance(log_prob: float) -> float:
    return math.exp(min(log_prob, 0))


def _tokens_of(answer: str, tokens: list[Token]) -> list[Token]:
    """Some servers list the tokens of the thinking too."""
    start = "".join(one.token for one in tokens).rfind(answer) if answer else -1
    ends = list(accumulate(len(one.token) for one in tokens))
    return tokens[bisect_right(ends, start) :] if start >= 0 else []
