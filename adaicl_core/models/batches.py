"""Run rows of tokens in batches that waste little on padding and fit the device."""

from collections.abc import Callable, Sequence, Sized
from typing import Any, TypeVar

import torch

from adaicl_core.models.answer_tree import Tokens
from adaicl_core.models.device import Device

_CPU_TOKENS, _GPU_TOKENS = 1024, 16_384
_CPU_WRITING_TOKENS = 8192  # a step of writing costs little more for many rows than for one
Row = TypeVar("Row", bound=Sized)
Found = TypeVar("Found")


class Batches:
    def __init__(self, most_tokens: int) -> None:
        self.most_tokens = most_tokens  # halved for good whenever a batch runs out of memory

    def run(self, rows: Sequence[Row], read: Callable[[list[Row]], list[Found]]) -> list[Found]:
        waiting = sorted(range(len(rows)), key=lambda index: -len(rows[index]))
        found: dict[int, Found] = {}
        while waiting:
            longest = len(rows[waiting[0]])
            batch = waiting[: max(1, self.most_tokens // longest)]
            try:
                found.update(zip(batch, read([rows[index] for index in batch]), strict=True))
            except torch.OutOfMemoryError:
                if len(batch) == 1:
                    raise
                self.most_tokens = len(batch) // 2 * longest
            else:
                waiting = waiting[len(batch) :]
        return [found[index] for index in range(len(rows))]


def batches_for(config: Any, device: Device, writing: bool = False) -> Batches:
    """On a GPU, they take up to half of the memory that the model has left free."""
    if device.kind == "cpu":
        return Batches(_CPU_WRITING_TOKENS if writing else _CPU_TOKENS)
    # A token keeps a state, a key and a value in each layer, and passes through a wide one.
    size = device.dtype.itemsize * config.hidden_size * (3 * config.num_hidden_layers + 32)
    return Batches(min(device.free_bytes() // 2 // size, _GPU_TOKENS))


def padded(
    rows: Sequence[Tokens], side: str, device: torch.device
) -> tuple[torch.Tensor, torch.Tensor]:
    """The tokens and their mask."""

    def table(lines: list[torch.Tensor]) -> torch.Tensor:
        whole = torch.nn.utils.rnn.pad_sequence(lines, batch_first=True, padding_side=side)
        return whole.to(device)

    lines = [torch.tensor(row) for row in rows]
    return table(lines), table([torch.ones_like(line) for line in lines])


def mean_states(states: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
    """Each row's mean over its tokens, without the padding."""
    return (states.float() * mask[:, :, None]).sum(dim=1) / mask.sum(dim=1, keepdim=True)
