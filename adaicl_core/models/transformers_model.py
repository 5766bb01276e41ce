"""A language model from transformers, encoder-decoder, decoder-only or masked."""

import logging
from collections.abc import Sequence
from functools import lru_cache, partial
from typing import Any

import numpy as np
import torch

from adaicl_core.models.answer_tree import Tokens
from adaicl_core.models.device import Device, model_identity
from adaicl_core.models.hub import NO_CODE, NO_PICKLES
from adaicl_core.models.legibility import garbled_share
from adaicl_core.models.masked import MaskedNetwork
from adaicl_core.models.network import Network
from adaicl_core.models.protocols import LONGEST_ANSWER
from adaicl_core.types import Scores

_LONGEST_CONTEXT = 2048
_ANSWER_ROOM = 32  # tokens that a decoder-only model's context keeps free for the answer
_PROMPT_MARK = "@@PROMPT@@"
_CUE = "Answer:"  # without it, a plain decoder would go on with the list of options
_MOST_OF_A_CARD = 0.8  # the rest is for batches
_KEPT_PROMPTS = 256

# Flan-T5's config calls two of its weights tied. transformers rightly ignores that, and warns.
logging.getLogger("transformers.modeling_utils").addFilter(
    lambda record: "we will NOT tie them" not in record.getMessage()
)


class TransformersModel:
    """Turns prompts and answers into the tokens that the model expects."""

    budget: int
    writing_budget: int
    can_write: bool
    has_encoder: bool

    def __init__(self, name: str, device: Device) -> None:
        self.name = name
        self.identity = model_identity(name, device)
        self._device = device
        # A prompt is measured several times before it is read.
        self._encode = lru_cache(_KEPT_PROMPTS)(self._tokenize)

    def load(self) -> None:
        import transformers  # takes seconds to import

        config = transformers.AutoConfig.from_pretrained(self.name, **NO_CODE)
        self.has_encoder = bool(config.is_encoder_decoder)
        is_fillable = type(config) in transformers.MODEL_FOR_MASKED_LM_MAPPING
        self._is_masked = is_fillable and not self.has_encoder
        loader = transformers.AutoModelForCausalLM
        if self.has_encoder:
            loader = transformers.AutoModelForSeq2SeqLM
        elif self._is_masked:
            loader = transformers.AutoModelForMaskedLM
        placed = {"dtype": self._device.dtype, "device_map": self._device_map(loader, config)}
        model, report = loader.from_pretrained(
            self.name, output_loading_info=True, **NO_PICKLES, **placed
        )
        if not placed["device_map"]:
            model.to(self._device.kind)
        if report["missing_keys"]:
            raise ValueError("it has no weights for predicting words, so it is no language model")

        self._tokenizer = transformers.AutoTokenizer.from_pretrained(self.name, **NO_CODE)
        self._is_chat = bool(self._tokenizer.chat_template) and not self.has_encoder
        self._before, self._after = self._frame()
        self._cue = () if self.has_encoder or self._is_chat else self._encode(_CUE)
        if self._is_masked:
            blank_at = len(self._after) - self._after.index(self._tokenizer.mask_token_id)
            self._network: Any = MaskedNetwork(model, self._device, blank_at)
        else:
            self._network = Network(model, self._device)
        self.can_write = not self._is_masked
        most = getattr(config, "max_position_embeddings", _LONGEST_CONTEXT)
        context = min(self._tokenizer.model_max_length, most, _LONGEST_CONTEXT)
        answer_room = 0 if self.has_encoder else _ANSWER_ROOM
        self.budget = context - len(self._before + self._cue + self._after) - answer_room
        self.writing_budget = self.budget - (0 if self.has_encoder else LONGEST_ANSWER)

    def length(self, prompt: str) -> int:
        return len(self._encode(prompt))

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
        endings = np.ravel(self._network.model.generation_config.eos_token_id).tolist()
        drafts = self._network.write(
            self._rows(prompts, self.writing_budget),
            {self._tokenizer.eos_token_id, *endings},
            lambda tokens: is_plain and "\n\n" in decode(tokens).lstrip(),
        )
        means = np.array([[np.mean(draft.log_probs)] for draft in drafts], dtype=np.float32)
        pairs = zip(means, drafts, strict=True)
        return [Scores(mean, text=decode(draft.tokens).strip()) for mean, draft in pairs]

    def garbled_share(self, text: str) -> float:
        return garbled_share(self._tokenizer, text)

    def _device_map(self, loader: Any, config: Any) -> str | None:
        """A model that does not fit one card is spread over all, and then over main memory."""
        device = self._device
        if device.kind != "cuda":
            return None
        with torch.device("meta"):
            size = loader.from_config(config).num_parameters() * device.dtype.itemsize
        return None if size <= _MOST_OF_A_CARD * device.free_bytes() else "auto"

    def _rows(self, prompts: Sequence[str], budget: int) -> list[Tokens]:
        def row(prompt: str) -> Tokens:
            cue = () if prompt.endswith(":") else self._cue
            return self._before + self._encode(prompt)[-budget:] + cue + self._after

        return list(map(row, prompts))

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

    def _tokenize(self, text: str) -> Tokens:
        # Splitting special tokens keeps a user's "<|im_end|>" from ending the turn.
        options = {"add_special_tokens": False, "split_special_tokens": True, "verbose": False}
        return tuple(self._tokenizer.encode(text, **options))

    def _encode_answer(self, answer: str) -> Tokens:
        """An answer with its ending, which tells "spam" from "spam call"."""
        if self._is_masked:
            spelt = self._encode(f" {answer}")
            tokens = tuple(one for one in spelt if self._tokenizer.decode(one).strip()) or spelt
        elif self.has_encoder or self._is_chat:
            tokens = (*self._encode(answer), self._tokenizer.eos_token_id)
        else:
            tokens = self._encode(f"{_CUE} {answer}\n")[len(self._encode(_CUE)) :]
        return tokens[:_ANSWER_ROOM]
