"""T5's encoder for a processor, where the steps between matrix products take half the time."""

from typing import Any

import torch
from torch import nn
from torch.nn import functional

from adaicl_core.models.batches import CPU_TOKENS


class T5Encoder(nn.Module):
    """Gives the same states as T5's own, for rows that are padded on the right.

    It takes a large batch a few rows at a time, so that they stay in the processor's cache. The
    decoder then gets the whole batch, and reads its weights from memory once for all of them.
    """

    main_input_name = "input_ids"  # `generate` looks at it

    def __init__(self, stack: Any) -> None:
        super().__init__()
        self.embed_tokens, self.final_layer_norm = stack.embed_tokens, stack.final_layer_norm
        self.layers = nn.ModuleList(map(_Layer, stack.block))
        self._positions = stack.block[0].layer[0].SelfAttention
        for name in "qkvo":  # only its table of position biases is still needed
            delattr(self._positions, name)

    def forward(self, input_ids: torch.Tensor, attention_mask: torch.Tensor) -> Any:
        from transformers.modeling_outputs import BaseModelOutput

        states, lengths = self.embed_tokens(input_ids), attention_mask.sum(dim=1).tolist()
        biases = self._positions.compute_bias(states.shape[1], states.shape[1])
        start = 0
        while start < len(states):
            rows = slice(start, start + max(1, CPU_TOKENS // max(lengths[start:])))
            width, start = max(lengths[rows]), rows.stop
            bias = biases[:, :, :width, :width].contiguous()
            if min(lengths[rows]) < width:
                is_padding = attention_mask[rows, None, None, :width] == 0
                bias = bias.masked_fill(is_padding, torch.finfo(bias.dtype).min)
            part = states[rows, :width].contiguous()
            for layer in self.layers:
                part = layer(part, bias)
            states[rows, :width] = self.final_layer_norm(part)
        return BaseModelOutput(last_hidden_state=states)


class _Layer(nn.Module):
    """One block, with the products that share an input joined into one."""

    def __init__(self, block: Any) -> None:
        super().__init__()
        first, second = block.layer
        attention, wide = first.SelfAttention, second.DenseReluDense
        self._heads, self._activation = attention.n_heads, wide.act
        self._first_norm, self._second_norm = first.layer_norm, second.layer_norm
        self.qkv, self.o = _joined(attention.q, attention.k, attention.v), attention.o
        self.gate, self.up, self.down = wide.wi_0, wide.wi_1, wide.wo

    def forward(self, states: torch.Tensor, bias: torch.Tensor) -> torch.Tensor:
        by_head = self.qkv(_normalised(states, self._first_norm)).unflatten(2, (3, self._heads, -1))
        queries, keys, values = by_head.permute(2, 0, 3, 1, 4)
        seen = functional.scaled_dot_product_attention(queries, keys, values, bias, scale=1)
        states = self.o(seen.transpose(1, 2).flatten(2)).add_(states)
        normalised = _normalised(states, self._second_norm)
        wide = self._activation(self.gate(normalised)).mul_(self.up(normalised))
        return self.down(wide).add_(states)  # type: ignore[no-any-return]


def _normalised(states: torch.Tensor, norm: Any) -> torch.Tensor:
    """T5's layer norm, in three passes over the states in place of seven."""
    squares = torch.linalg.vector_norm(states, dim=-1, keepdim=True).float().square_()
    scales: torch.Tensor = (squares / states.shape[-1] + norm.variance_epsilon).rsqrt_()
    return (states * scales.to(states.dtype)).mul_(norm.weight)


def _joined(*layers: nn.Linear) -> nn.Linear:
    weight = torch.cat([layer.weight.detach() for layer in layers])
    joined = nn.Linear(weight.shape[1], len(weight), bias=False, device="meta")
    joined.weight = nn.Parameter(weight)
    return joined
