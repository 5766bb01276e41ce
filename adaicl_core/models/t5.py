"""Cheaper forms of T5's layers, which give the same results."""

from typing import Any

import torch
from torch import nn
from torch.nn import functional

from adaicl_core.models.device import Device
from adaicl_core.models.t5_encoder import T5Encoder


class FoldedCrossAttention(nn.Module):
    """Applies the key and value weights to the answer's few tokens, not to the prompt's many."""

    def __init__(self, attention: Any) -> None:
        super().__init__()
        self.q, self.o = attention.q, attention.o
        by_head = attention.n_heads, attention.key_value_proj_dim, -1
        self._keys = attention.k.weight.detach().view(by_head).clone()
        self._values = attention.v.weight.detach().view(by_head).mT.contiguous()

    def forward(
        self,
        states: torch.Tensor,
        mask: torch.Tensor | None,
        key_value_states: torch.Tensor,
        **_: Any,
    ) -> tuple[torch.Tensor, None, None]:
        (rows, tokens), (heads, narrow, wide) = states.shape[:2], self._keys.shape
        queries = self.q(states).view(-1, heads, narrow).transpose(0, 1) @ self._keys
        # Every head now looks at the same vectors, so the heads can pass for more tokens.
        queries = queries.transpose(0, 1).reshape(rows, 1, -1, wide)
        prompt, padding = key_value_states[:, None], None if mask is None else mask[:, :, :1]
        found = functional.scaled_dot_product_attention(queries, prompt, prompt, padding, scale=1)
        values = found.reshape(-1, heads, wide).transpose(0, 1) @ self._values
        return self.o(values.transpose(0, 1).reshape(rows, tokens, -1)), None, None


def tune_for_cpu(model: Any, device: Device) -> None:
    # The exact GELU is four times as fast as T5's own, and rounding hides the gap.
    is_rounded = device.precision != "float32"
    for name, module in list(model.named_modules()):
        if name.endswith("relative_attention_bias"):
            module.register_forward_hook(lambda _, __, bias: _head_by_head(bias))
        elif name.endswith("EncDecAttention"):
            model.set_submodule(name, FoldedCrossAttention(module))
        elif type(module).__name__ == "NewGELUActivation":
            model.set_submodule(name, nn.GELU(approximate="none" if is_rounded else "tanh"))
    if model.config.is_gated_act and device.dtype != torch.float16:  # which needs T5's clamping
        model.encoder = T5Encoder(model.encoder)


def _head_by_head(bias: torch.Tensor) -> torch.Tensor:
    """The position bias in the memory order that attention wants, or every layer copies it."""
    return bias.movedim(-1, 0).contiguous().movedim(0, -1)
