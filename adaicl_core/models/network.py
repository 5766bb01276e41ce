"""An encoder-decoder or decoder-only model, which scores and writes rows of tokens."""

import copy
from collections.abc import Callable, Collection, Sequence
from functools import lru_cache, partial
from itertools import takewhile
from typing import Any

import numpy as np
import torch

from adaicl_core.models.answer_tree import Tokens, shared_stems, telling_prefixes
from adaicl_core.models.batches import CPU_DECODING_TOKENS, batches_for, mean_states, padded
from adaicl_core.models.device import Device
from adaicl_core.models.greedy import Draft, decoder_start, drop_writing_settings, write_greedily
from adaicl_core.models.speedups import sped_up
from adaicl_core.models.t5_encoder import T5Encoder
from adaicl_core.types import Scores

_SHORTEST_SHARED = 8  # tokens
# The last layers narrow the state down to the model's own answer. Earlier it still holds what a
# few labels need to correct that answer.
_HIDDEN_DEPTH = 5 / 6


class AnswerPlan:
    """Where the answers' tokens are scored, as tensors, so that a batch sends the device none."""

    def __init__(self, prefixes: Sequence[Tokens], device: torch.device) -> None:
        paths = sorted({prefix[: end + 1] for prefix in prefixes for end in range(len(prefix))})
        self.stems = {stem: torch.tensor(stem, device=device) for stem in shared_stems(prefixes)}
        following: dict[Tokens, list[int]] = {}
        for *context, token in paths:
            following.setdefault(tuple(context), []).append(token)
        self.following = {at: torch.tensor(own, device=device) for at, own in following.items()}
        scored = [(*context, token) for context, own in following.items() for token in own]
        parts = [[prefix[: len(path)] == path for prefix in prefixes] for path in scored]
        self._sums = torch.tensor(parts, dtype=torch.float32, device=device)

    def totals(self, found: dict[Tokens, torch.Tensor]) -> torch.Tensor:
        """(rows, answers), from the log-probabilities of the tokens that follow each context."""
        return torch.cat([found[context] for context in self.following], dim=1) @ self._sums


class Network:
    """Reads a prompt once, however many answers there are.

    Answers that share their first tokens continue from the prompt's cached keys and values, and a
    decoder's prompts from those of the start that they share.
    """

    def __init__(self, model: Any, device: Device) -> None:
        self.model, config = sped_up(model, device), model.config.get_text_config(decoder=True)
        self._has_encoder = bool(model.config.is_encoder_decoder)
        self.endings = drop_writing_settings(self.model)
        self._writing = batches_for(config, device, CPU_DECODING_TOKENS)
        splits_itself = self._has_encoder and isinstance(model.get_encoder(), T5Encoder)
        self._scoring = self._writing if splits_itself else batches_for(config, device)
        self._width = config.hidden_size
        # Padding would come between the shared start and the rest, which only full attention skips.
        kinds = set(getattr(config, "layer_types", None) or ["full_attention"])
        has_window = getattr(config, "sliding_window", None)
        self._shares_starts = kinds == {"full_attention"} and not (has_window or self._has_encoder)
        self._cache_after = lru_cache(maxsize=1)(self._read_start)
        self._last_row: Tokens = ()

    @torch.inference_mode()
    def score(self, rows: Sequence[Tokens], answers: Sequence[Tokens]) -> list[Scores]:
        """An answer is scored up to the first token that tells it from the others."""
        if not rows:
            return []
        plan = AnswerPlan(telling_prefixes(answers), self.model.device)
        read = partial(self._score_batch, plan=plan, start=self._shared_start(rows))
        parts = np.split(self._scoring.table(rows, read), np.cumsum([len(answers), self._width]), 1)
        each = zip(*parts, strict=True)
        return [Scores(log_probs, state, encoded=mean) for log_probs, state, mean in each]

    @torch.inference_mode()
    def write(
        self,
        rows: Sequence[Tokens],
        endings: Collection[int],
        is_complete: Callable[[Tokens], bool],
    ) -> list[Draft]:
        return self._writing.run(
            rows, lambda batch: write_greedily(self.model, *self._pad(batch), endings, is_complete)
        )

    def _shared_start(self, rows: Sequence[Tokens]) -> Tokens:
        if not self._shares_starts:
            return ()
        compared = [*rows, self._last_row] if len(rows) == 1 else rows
        self._last_row = rows[0]
        columns = zip(*(row[:-1] for row in compared), strict=False)
        start = tuple(alike[0] for alike in takewhile(lambda one: len(set(one)) == 1, columns))
        return start if len(start) >= _SHORTEST_SHARED else ()

    def _read_start(self, start: Tokens) -> Any:
        tokens = torch.tensor([start], device=self.model.device)
        return self.model(input_ids=tokens, use_cache=True, logits_to_keep=1).cache

    def _score_batch(self, rows: list[Tokens], plan: AnswerPlan, start: Tokens) -> torch.Tensor:
        """Each row's scores, its state at the answer, and the mean of its encoder's states."""
        tokens, mask = self._pad([row[len(start) :] for row in rows])
        encoded, cache = None, None
        if self._has_encoder:
            encoded = self.model.get_encoder()(input_ids=tokens, attention_mask=mask)
            tokens = torch.full_like(tokens[:, :1], decoder_start(self.model))
        elif start:
            cache = copy.deepcopy(self._cache_after(start))
            cache.batch_repeat_interleave(len(rows))
            mask = torch.cat([mask.new_ones(len(rows), len(start)), mask], dim=1)
        options = {"use_cache": bool(plan.stems or start), "output_hidden_states": True}
        first = self._pass(tokens, mask, encoded, cache, kept=1, **options)

        def chosen(context: Tokens, logits: torch.Tensor) -> torch.Tensor:
            return logits.float().log_softmax(-1)[:, plan.following[context]]

        found: dict[Tokens, torch.Tensor] = {(): chosen((), first.logits[:, -1])}
        for stem, stem_tokens in plan.stems.items():
            tokens = stem_tokens.repeat(len(rows), 1)
            seen = mask if self._has_encoder else torch.cat([mask, torch.ones_like(tokens)], dim=1)
            logits = self._pass(tokens, seen, encoded, copy.deepcopy(first.cache), len(stem)).logits
            for end in range(len(stem)):
                found[stem[: end + 1]] = chosen(stem[: end + 1], logits[:, end])

        states = first.decoder_hidden_states if self._has_encoder else first.hidden_states
        totals, hidden = plan.totals(found), states[round(_HIDDEN_DEPTH * (len(states) - 1))][:, -1]
        means = [mean_states(encoded.last_hidden_state, mask)] if encoded else []
        # The parts of a model that is spread over several cards lie on different ones.
        return torch.cat([one.to(totals) for one in (totals, hidden, *means)], dim=1)

    def _pass(
        self,
        tokens: torch.Tensor,
        mask: torch.Tensor,
        encoded: Any,
        cache: Any,
        kept: int,
        **options: bool,
    ) -> Any:
        """Feed the decoder `tokens`, and work out logits for the last `kept` of them."""
        if self._has_encoder:
            inputs = {"encoder_outputs": encoded, "decoder_input_ids": tokens}
        else:
            at = (mask.cumsum(dim=1) - 1).clamp(min=0)[:, -tokens.shape[1] :]
            inputs = {"input_ids": tokens, "position_ids": at, "logits_to_keep": kept}
        return self.model(**inputs, attention_mask=mask, cache=cache, **options)

    def _pad(self, rows: list[Tokens]) -> tuple[torch.Tensor, torch.Tensor]:
        """Pad a decoder's prompts on the left, so that all answers start in the last column."""
        return padded(rows, "right" if self._has_encoder else "left", self.model.device)
