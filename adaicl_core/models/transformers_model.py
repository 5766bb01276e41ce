"""A language model from transformers, encoder-decoder, decoder-only or masked."""

import logging
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from adaicl_core.models.answer_tree import Tokens
from adaicl_core.models.device import Device
from adaicl_core.models.hub import LocalModel, Pretrained
from adaicl_core.models.legibility import garbled_share, unspelt_share
from adaicl_core.models.loading import load_weights
from adaicl_core.models.masked import MaskedNetwork
from adaicl_core.models.network import Network
from adaicl_core.models.protocols import LONGEST_ANSWER
from adaicl_core.models.self_check import PROBE_ANSWERS, PROBES, check_answers_at_once, check_scores
from adaicl_core.models.tokenizer import PromptTokenizer
from adaicl_core.types import Scores

_LONGEST_CONTEXT = 2048
_ANSWER_ROOM = 32  # tokens that a decoder-only model's context keeps free for the answer
_PROMPT_MARK = "@@PROMPT@@"
_CUE = "Answer:"  # without it, a plain decoder would go on with the list of options

# Flan-T5's config calls two of its weights tied. transformers rightly ignores that, and warns.
logging.getLogger("transformers.modeling_utils").addFilter(
    lambda record: "we will NOT tie them" not in record.getMessage()
)


class TransformersModel(LocalModel):
    """Turns prompts and answers into the tokens that the model expects."""

    budget: int
    writing_budget: int
    can_write: bool
    has_encoder: bool

    def __init__(self, name: str, device: Device) -> None:
        super().__init__(Pretrained(name), device.precision)
        self._device = device
        self.is_on_gpu = device.kind != "cpu"

    def load(self) -> None:
        """Raises UnusableModelError for a model that would give wrong answers."""
        import transformers  # takes seconds to import

        model, self._is_masked = load_weights(self._files, self._device)
        self.has_encoder, self.can_write = model.config.is_encoder_decoder, not self._is_masked
        self._tokenizer = self._files.load(transformers.AutoTokenizer.from_pretrained)
        self._prompts = PromptTokenizer(self._tokenizer)
        self._is_chat = bool(self._tokenizer.chat_template) and not self.has_encoder
        self._before, self._after = self._frame()
        self._ending = self._end_of_answer()
        self._cue = () if self.has_encoder or self._is_chat else self._encode(_CUE)
        most = getattr(model.config.get_text_config(), "max_position_embeddings", _LONGEST_CONTEXT)
        context = min(self._tokenizer.model_max_length, most, _LONGEST_CONTEXT)
        answer_room = 0 if self.has_encoder else _ANSWER_ROOM
        self.budget = context - len(self._before + self._cue + self._after) - answer_room
        self.writing_budget = self.budget - (0 if self.has_encoder else LONGEST_ANSWER)
        if self._is_masked:
            blank_at = len(self._after) - self._after.index(self._tokenizer.mask_token_id)
            self._network: Any = MaskedNetwork(model, self._device, blank_at)
            return
        self._network, rows = Network(model, self._device), self._rows(PROBES, self.budget)
        check_scores(self._network, rows, list(map(self._encode_answer, PROBE_ANSWERS)))
        if self._is_chat:
            check_answers_at_once(self._network, rows[0], self._tokenizer.decode)

    def length(self, prompt: str) -> int:
        return len(self._encode(prompt))

    def lengths(self, prompts: Sequence[str]) -> list[int]:
        return list(map(len, self._prompts.encode(prompts)))

    def as_given(self, prompt: str, answers: Sequence[str]) -> str:
        cue = _CUE if self._cue and not prompt.endswith(":") else ""
        before, after = map(self._tokenizer.decode, (list(self._before), list(self._after)))
        return f"{before}{prompt}{cue}{after}"

    def score(self, prompts: Sequence[str], answers: Sequence[str]) -> list[Scores]:
        encoded = [self._encode_answer(answer) for answer in answers]
        return list(self._network.score(self._rows(prompts, self.budget), encoded))

    def write(self, prompts: Sequence[str]) -> list[Scores]:
        decode = partial(self._tokenizer.decode, skip_special_tokens=True)
        # A plain decoder never ends its answer; it goes on to invent the next example.
        is_plain = not (self.has_encoder or self._is_chat)
        drafts = self._network.write(
            self._rows(prompts, self.writing_budget),
            {self._ending, self._tokenizer.eos_token_id, *self._network.endings},
            lambda tokens: is_plain and "\n\n" in decode(tokens).lstrip(),
        )
        means = np.array([[np.mean(draft.log_probs)] for draft in drafts], dtype=np.float32)
        pairs = zip(means, drafts, strict=True)
        return [Scores(mean, text=decode(draft.tokens).strip()) for mean, draft in pairs]

    def garbled_share(self, text: str) -> float:
        is_decoder = self.can_write and not self.has_encoder  # Mistral knows more than its words
        return (unspelt_share if is_decoder else garbled_share)(self._tokenizer, text)

    def _rows(self, prompts: Sequence[str], budget: int) -> list[Tokens]:
        cues = (() if prompt.endswith(":") else self._cue for prompt in prompts)
        pairs = zip(self._prompts.encode(prompts), cues, strict=True)
        return [self._before + tokens[-budget:] + cue + self._after for tokens, cue in pairs]

    def _frame(self) -> tuple[Tokens, Tokens]:
        """The tokens that go before and after every prompt."""
        if self._is_chat:
            framed = self._tokenizer.apply_chat_template(
                [{"role": "user", "content": _PROMPT_MARK}],
                tokenize=False,
                add_generation_prompt=True,
                enable_thinking=False,
            )
            halves = self._tokenizer(framed.split(_PROMPT_MARK), add_special_tokens=False)
            before, after = halves["input_ids"]
            return tuple(before), tuple(after)
        word, framed = self._encode("a"), tuple(self._tokenizer.encode("a"))
        start = framed.index(word[0])
        before, after = framed[:start], framed[start + len(word) :]
        if self._is_masked:
            return before, (self._tokenizer.mask_token_id, *after)
        return before, after if self.has_encoder else ()

    def _end_of_answer(self) -> int:
        """A chat model may end its turn with another token than the one that ends a text."""
        if self._is_chat:
            turns = [{"role": role, "content": _PROMPT_MARK} for role in ("user", "assistant")]
            whole = self._tokenizer.apply_chat_template(turns, tokenize=False)
            after = whole.rpartition(_PROMPT_MARK)[2].strip()
            for token in self._tokenizer.encode(after, add_special_tokens=False):
                if token in self._tokenizer.added_tokens_decoder:
                    return int(token)
        return int(self._tokenizer.eos_token_id or 0)

    def _encode(self, text: str) -> Tokens:
        return self._prompts.encode([text])[0]

    def _encode_answer(self, answer: str) -> Tokens:
        """An answer with its ending, which tells "spam" from "spam call"."""
        if self._is_masked:
            spelt = self._encode(f" {answer}")
            tokens = tuple(one for one in spelt if self._tokenizer.decode(one).strip()) or spelt
        elif self.has_encoder or self._is_chat:
            tokens = (*self._encode(answer), self._ending)
        else:
            tokens = self._encode(f"{_CUE} {answer}\n")[len(self._encode(_CUE)) :]
        return tokens[:_ANSWER_ROOM]
