"""Faster linear layers for x86 processors, through the oneDNN kernels that come with torch."""

import torch
from torch import nn

from adaicl_core.models.device import Device

_ZERO, _LARGEST_INPUT = 128, 127
# Without VNNI, two products are summed in 16 bits, which full-range weights would overflow.
_LARGEST_WEIGHT = 63
_USUAL_TOKENS = 1024  # of a batch; oneDNN chooses the weights' layout by it


class Int8Linear(nn.Module):
    """Each token has a scale of its own, so a reading does not depend on the rest of its batch."""

    weight = None  # T5 looks at its type

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        weight, self._bias = linear.weight.detach(), linear.bias
        self._scales = _largest(weight)[:, 0] / _LARGEST_WEIGHT
        self._zeros = torch.zeros(len(weight), dtype=torch.long)
        rounded = (weight / self._scales[:, None]).round_().to(torch.int8)
        self._packed = torch.ops.onednn.qlinear_prepack(rounded, None)

    def forward(self, states: torch.Tensor) -> torch.Tensor:
        scales = _largest(states) / _LARGEST_INPUT
        rounded = (states * (1 / scales)).add_(_ZERO + 0.5).int().byte()  # faster than in one step
        product: torch.Tensor = torch.ops.onednn.qlinear_pointwise(
            *(rounded, 1.0, _ZERO),
            *(self._packed, self._scales, self._zeros),
            *(None, 1.0, 0, torch.float32, "none", [], ""),  # no bias, no activation
        ).mul_(scales)
        return product if self._bias is None else product.add_(self._bias)


class PackedLinear(nn.Module):
    """Keeps unrounded weights in oneDNN's layout.

    In bfloat16, torch would make that layout anew for every batch. In float32 it would use MKL,
    which is half as fast on AMD processors with AVX-512.
    """

    weight = None

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self._bias = linear.bias
        self._packed = torch.ops.mkldnn._reorder_linear_weight(
            linear.weight.detach(), _USUAL_TOKENS
        )

    def forward(self, states: torch.Tensor) -> torch.Tensor:
        product: torch.Tensor = torch.ops.mkldnn._linear_pointwise(
            states, self._packed, self._bias, "none", [], ""
        )
        return product


def speed_up_linear_layers(model: nn.Module, device: Device) -> None:
    if device.int8:
        _replace_linear_layers(model, Int8Linear)
    else:
        pack_linear_layers(model, device)


def pack_linear_layers(model: nn.Module, device: Device) -> None:
    """For a model that keeps its precision where the language model is rounded to int8."""
    if device.int8 or device.uses_amx:
        _replace_linear_layers(model, PackedLinear)


def _replace_linear_layers(model: nn.Module, faster: type[Int8Linear | PackedLinear]) -> None:
    """Those inside its blocks. Embeddings and the output layer stay as they are."""
    for blocks in [module for module in model.modules() if isinstance(module, nn.ModuleList)]:
        for name in [name for name, layer in blocks.named_modules() if type(layer) is nn.Linear]:
            blocks.set_submodule(name, faster(blocks.get_submodule(name)))  # type: ignore[arg-type]


def _largest(rows: torch.Tensor) -> torch.Tensor:
    least, most = rows.amin(dim=-1, keepdim=True), rows.amax(dim=-1, keepdim=True)
    return torch.maximum(-least, most).clamp_(min=1e-20)
