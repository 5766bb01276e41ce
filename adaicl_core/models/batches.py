"""Run rows of tokens in batches that waste little on padding and fit the device."""

from collections.abc import Callable, Sequence, Sized
from typing import Any, TypeVar

import numpy as np
import torch

from adaicl_core.models.answer_tree import Tokens
from adaicl_core.models.device import Device
from adaicl_core.types import Floats

CPU_TOKENS, GPU_TOKENS = 1024, 32_768
CPU_DECODING_TOKENS = 8192  # one step of a decoder costs little more for many rows than for one
Row = TypeVar("Row", bound=Sized)
Found = TypeVar("Found")


class Batches:
    """Cuts rows into batches, the longest first."""

    def __init__(self, most_tokens: int) -> None:
        self.most_tokens = most_tokens  # halved for good whenever a batch runs out of memory

    def run(self, rows: Sequence[Row], read: Callable[[list[Row]], list[Found]]) -> list[Found]:
        order, batches = self._each(rows, read)
        found = dict(zip(order, (one for batch in batches for one in batch), strict=True))
        return [found[index] for index in range(len(rows))]

    def table(self, rows: Sequence[Row], read: Callable[[list[Row]], torch.Tensor]) -> Floats:
        """The same for a (rows, width) tensor, which is copied from the device once, at the end.

        A copy waits for the card, which would then stand idle while the next batch is made.
        """
        order, batches = self._each(rows, read)
        return torch.cat(batches).float().cpu().numpy()[np.argsort(order)]

    def _each(
        self, rows: Sequence[Row], read: Callable[[list[Row]], Found]
    ) -> tuple[list[int], list[Found]]:
        order = sorted(range(len(rows)), key=lambda index: -len(rows[index]))
        batches, start = list[Found](), 0
        while start < len(order):
            longest = max(len(rows[order[start]]), 1)
            batch = order[start : start + max(1, self.most_tokens // longest)]
            try:
                batches.append(read([rows[index] for index in batch]))
            except RuntimeError as error:
                # MPS has no error class for it.
                is_full = isinstance(error, torch.OutOfMemoryError) or "out of memory" in str(error)
                if len(batch) == 1 or not is_full:
                    raise
                self.most_tokens = len(batch) // 2 * longest
            else:
                start += len(batch)
        return order, batches


def batches_for(config: Any, device: Device, cpu_tokens: int = CPU_TOKENS) -> Batches:
    """On a GPU, they take up to half of the memory that the model has left free."""
    if device.kind == "cpu":
        return Batches(cpu_tokens)
    # A token keeps a state, a key and a value in each layer, and passes through a wide one.
    size = device.dtype.itemsize * config.hidden_size * (3 * config.num_hidden_layers + 32)
    return Batches(min(device.free_bytes() // 2 // size, GPU_TOKENS))


def padded(
    rows: Sequence[Tokens], side: str, device: torch.device
) -> tuple[torch.Tensor, torch.Tensor]:
    """The tokens and their mask."""
    both = np.zeros((2, len(rows), max(map(len, rows))), dtype=np.int64)
    for at, row in enumerate(rows):
        own = slice(len(row)) if side == "right" else slice(-len(row), None)
        both[0, at, own], both[1, at, own] = row, 1
    table = torch.from_numpy(both)
    if device.type == "cuda":  # a copy from ordinary memory would wait for the card's last batch
        table = table.pin_memory().to(device, non_blocking=True)
    tokens, mask = table.to(device)
    return tokens, mask


def mean_states(states: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
    """Each row's mean over its tokens, without the padding."""
    mask = mask.to(states.device)  # a model can be spread over several cards
    return (mask[:, None].float() @ states.float())[:, 0] / mask.sum(dim=1, keepdim=True)
