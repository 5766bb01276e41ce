"""A masked language model, which scores an answer by how well it fills a blank."""

import threading
from collections.abc import Sequence
from functools import partial
from typing import Any

import torch

from adaicl_core.models.answer_tree import Tokens
from adaicl_core.models.batches import batches_for, mean_states, padded
from adaicl_core.models.device import Device
from adaicl_core.models.speedups import sped_up
from adaicl_core.types import Scores


class MaskedNetwork:
    """Runs a masked language model on rows of tokens, in batches."""

    def __init__(self, model: Any, device: Device, blank_at: int) -> None:
        """`blank_at` counts back from the end of a row."""
        self.model, self._blank_at = sped_up(model, device), blank_at
        self._batches = batches_for(model.config, device)

    @torch.inference_mode()
    def score(self, rows: Sequence[Tokens], answers: Sequence[Tokens]) -> list[Scores]:
        """An answer gets the mean log-probability of its tokens, all in the one blank."""
        if not rows:
            return []
        spelt = [torch.tensor(own, device=self.model.device) for own in answers]
        table = self._batches.table(rows, partial(self._score_batch, answers=spelt))
        return [Scores(row[: len(answers)], row[len(answers) :]) for row in table]

    def _score_batch(self, rows: list[Tokens], answers: Sequence[torch.Tensor]) -> torch.Tensor:
        tokens, mask = padded(rows, "right", self.model.device)
        blanks = mask.sum(dim=1) - self._blank_at
        found = outputs_at(self.model, tokens, mask, blanks, output_hidden_states=True)
        log_probs = found.logits[:, 0].float().log_softmax(-1)
        means = torch.stack([log_probs[:, own].mean(dim=1) for own in answers], dim=1)
        # The mean state tells classes apart better than the blank's does.
        return torch.cat([means, mean_states(found.hidden_states[-1], mask)], dim=1)


def outputs_at(
    model: Any, tokens: torch.Tensor, mask: torch.Tensor, blanks: torch.Tensor, **options: bool
) -> Any:
    """The model's outputs, with logits for each row's blank alone, which saves most of the head."""
    caller = threading.get_ident()

    def keep_blanks(_: Any, __: Any, output: Any) -> None:
        if threading.get_ident() == caller:  # another thread's pass runs these hooks too
            states = output.last_hidden_state
            output.last_hidden_state = states.take_along_dim(blanks[:, None, None], dim=1)

    with model.base_model.register_forward_hook(keep_blanks):
        return model(input_ids=tokens, attention_mask=mask, **options)
