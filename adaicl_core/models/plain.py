"""Score answers in the plainest way: one prompt and one answer a pass, with no cache.

The fast way is checked against it when a model that writes is loaded, and timed in benchmarks.
"""

from collections.abc import Sequence
from typing import Any

import torch

from adaicl_core.models.answer_tree import Tokens
from adaicl_core.models.greedy import decoder_start


@torch.inference_mode()
def score_plainly(model: Any, prompt: Tokens, answers: Sequence[Tokens]) -> list[float]:
    def row(*tokens: int) -> torch.Tensor:
        return torch.tensor([tokens], device=model.device)

    def log_prob(answer: Tokens) -> float:
        if model.config.is_encoder_decoder:
            given, fed = row(*prompt), row(decoder_start(model), *answer[:-1])
            seen = {"attention_mask": torch.ones_like(given), "decoder_input_ids": fed}
            encoded = model.get_encoder()(input_ids=given, attention_mask=seen["attention_mask"])
            logits = model(encoder_outputs=encoded, use_cache=False, **seen).logits
        else:
            logits = model(input_ids=row(*prompt, *answer[:-1]), use_cache=False).logits
        log_probs = logits[:, -len(answer) :].float().log_softmax(-1)
        return float(log_probs.gather(2, row(*answer)[:, :, None]).sum())

    return list(map(log_prob, answers))
