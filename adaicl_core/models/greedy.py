"""Write answers token by token, and note how sure the model was.

Unlike transformers' `generate`, this drops finished rows, so a batch does not run at full width
until its longest answer ends.
"""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from typing import Any

import torch

from adaicl_core.models.answer_tree import Tokens
from adaicl_core.models.protocols import LONGEST_ANSWER

_LONGEST_REPEAT = 12  # tokens; a small model often goes round in circles
_LEAST_OPEN_SHARE = 0.75  # dropping rows copies the cache, so it waits for a few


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
    encoded, fed, cache = None, prompts, None
    if model.config.is_encoder_decoder:
        encoded = model.get_encoder()(input_ids=prompts, attention_mask=mask)
        fed = torch.full_like(prompts[:, :1], decoder_start(model))
    drafts = rows = [Draft() for _ in prompts]
    for _ in range(LONGEST_ANSWER):
        if encoded is None:
            at = positions(mask)[:, -fed.shape[1] :]
            inputs = {"input_ids": fed, "position_ids": at, "logits_to_keep": 1}
        else:
            inputs = {"encoder_outputs": encoded, "decoder_input_ids": fed}
        step = model(**inputs, attention_mask=mask, cache=cache, use_cache=True)
        log_probs, chosen = step.logits[:, -1].float().log_softmax(-1).max(-1)
        for draft, token, log_prob in zip(rows, chosen.tolist(), log_probs.tolist(), strict=True):
            if draft.is_open:
                draft.log_probs.append(log_prob)
                draft.tokens += [] if token in endings else [token]
                has_ended = token in endings or is_complete(tuple(draft.tokens))
                draft.is_open = not (has_ended or draft.is_circling())

        fed, cache = chosen[:, None], step.cache
        if encoded is None:
            mask = torch.cat([mask, torch.ones_like(fed)], dim=1)
        kept = [row for row, draft in enumerate(rows) if draft.is_open]
        if not kept:
            break
        if len(kept) <= _LEAST_OPEN_SHARE * len(rows):
            cache.reorder_cache(torch.tensor(kept, device=fed.device))
            rows, fed, mask = [rows[row] for row in kept], fed[kept], mask[kept]
            if encoded is not None:
                encoded.last_hidden_state = encoded.last_hidden_state[kept]
    return drafts


def decoder_start(model: Any) -> int:
    """The token that an encoder-decoder's answers start from."""
    start = getattr(model.config, "decoder_start_token_id", None)
    return int(model.config.decoder.bos_token_id if start is None else start)


def positions(mask: torch.Tensor) -> torch.Tensor:
    """Of each token in rows that are padded on the left."""
    return (mask.cumsum(dim=1) - 1).clamp(min=0)
