"""Write answers with transformers' greedy search, and note how sure the model was."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch

from adaicl_core.models.answer_tree import Tokens
from adaicl_core.models.protocols import LONGEST_ANSWER

_LONGEST_REPEAT = 12  # tokens; a small model often goes round in circles


@dataclass
class Draft:
    """An answer that is being written."""

    tokens: list[int] = field(default_factory=list)
    log_probs: list[float] = field(default_factory=list)  # the ending's too
    is_open: bool = True

    def is_circling(self) -> bool:
        last, starts = self.tokens[-_LONGEST_REPEAT:], range(len(self.tokens) - _LONGEST_REPEAT)
        return any(self.tokens[start : start + _LONGEST_REPEAT] == last for start in starts)


def write_greedily(
    model: Any,
    prompts: torch.Tensor,
    mask: torch.Tensor,
    endings: Collection[int],
    is_complete: Callable[[Tokens], bool],
) -> list[Draft]:
    drafts = [Draft() for _ in prompts]

    def note(_: torch.Tensor, logits: torch.Tensor) -> torch.Tensor:
        log_probs, chosen = logits.log_softmax(-1).max(-1)
        for draft, token, log_prob in zip(drafts, chosen.tolist(), log_probs.tolist(), strict=True):
            if draft.is_open:
                draft.log_probs.append(log_prob)
                draft.tokens += [] if token in endings else [token]
                has_ended = token in endings or is_complete(tuple(draft.tokens))
                draft.is_open = not (has_ended or draft.is_circling())
        return logits

    def ended(tokens: torch.Tensor, _: Any) -> torch.Tensor:
        return torch.tensor([not draft.is_open for draft in drafts], device=tokens.device)

    given = {"input_ids": prompts, "attention_mask": mask}
    if model.config.is_encoder_decoder:
        given = {"encoder_outputs": model.get_encoder()(**given), "attention_mask": mask}
    model.generate(
        **given, max_new_tokens=LONGEST_ANSWER, logits_processor=[note], stopping_criteria=[ended]
    )
    return drafts


def drop_writing_settings(model: Any) -> set[int]:
    """A model's own would sample or penalise. Returns the tokens with which it ends a text."""
    own = model.generation_config
    start = decoder_start(model) if model.config.is_encoder_decoder else None
    model.generation_config = type(own)(decoder_start_token_id=start)
    return set(np.ravel(own.eos_token_id).tolist())


def decoder_start(model: Any) -> int:
    """The token that an encoder-decoder's answers start from."""
    start = getattr(model.config, "decoder_start_token_id", None)
    return int(model.config.decoder.bos_token_id if start is None else start)
