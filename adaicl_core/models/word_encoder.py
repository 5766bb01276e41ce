"""A frozen encoder from transformers, which gives each word a vector."""

import threading
from collections.abc import Sequence

import numpy as np
import torch

from adaicl_core.models.batches import CPU_TOKENS, Batches
from adaicl_core.models.checkpoints import add_checkpoints
from adaicl_core.models.device import Device
from adaicl_core.models.hub import NO_PICKLES, LocalModel, Pretrained
from adaicl_core.models.legibility import garbled_share
from adaicl_core.models.linear import pack_linear_layers
from adaicl_core.types import Floats

_WINDOW, _OVERLAP = 256, 32
_DEPTHS = (1 / 2, 2 / 3, 5 / 6)  # the last layers are about the masked word, not what it names


class WordEncoder(LocalModel):
    """A word's vector is the mean of its tokens'. A long text is read in overlapping windows."""

    def __init__(self, name: str, device: Device) -> None:
        super().__init__(Pretrained(name), str(device.dtype))
        self._device, self._batches = device, Batches(CPU_TOKENS)
        self._tokenizer_in_use = threading.Lock()

    def load(self) -> None:
        import transformers  # takes seconds to import

        self._tokenizer = self._files.load(transformers.AutoTokenizer.from_pretrained)
        # Loaded with its head, so that no weights are reported missing or unused.
        loader = transformers.AutoModelForMaskedLM.from_pretrained
        whole = self._files.load(loader, dtype=self._device.dtype, **NO_PICKLES)
        self._model = whole.base_model.to(self._device.kind).eval()
        pack_linear_layers(self._model, self._device)
        add_checkpoints(self._model)

    def garbled_share(self, text: str) -> float:
        with self._tokenizer_in_use:
            return garbled_share(self._tokenizer, text)

    @torch.inference_mode()
    def encode(
        self, texts: Sequence[str], words: Sequence[Sequence[tuple[int, int]]]
    ) -> list[Floats]:
        # After a space, a first word gets the tokens that it has inside a text.
        read = [" " + t[: own[-1][1] if own else 0] for t, own in zip(texts, words, strict=True)]
        with self._tokenizer_in_use:
            windows = self._tokenizer(
                read,
                truncation=True,
                max_length=_WINDOW,
                stride=_OVERLAP,
                return_overflowing_tokens=True,
                return_offsets_mapping=True,
                split_special_tokens=True,
            )
        sums = [np.zeros((len(own), self._model.config.hidden_size), np.float32) for own in words]
        counts = [np.zeros((len(own), 1), np.float32) for own in words]
        rows, bounds = windows["input_ids"], [np.array(own).reshape(-1, 2) for own in words]
        for row, states in enumerate(self._batches.run(rows, self._states)):
            text = windows["overflow_to_sample_mapping"][row]
            starts, ends = np.array(windows["offset_mapping"][row]).T - 1
            holds = (starts < bounds[text][:, 1:]) & (bounds[text][:, :1] < ends)
            seen = holds.any(axis=1)
            sums[text][seen] += holds[seen].astype(np.float32) @ states[: len(starts)]
            counts[text][seen] += holds[seen].sum(axis=1, keepdims=True)
        return [total / count.clip(1) for total, count in zip(sums, counts, strict=True)]

    def _states(self, rows: list[list[int]]) -> list[Floats]:
        batch = self._tokenizer.pad({"input_ids": rows}, padding_side="right", return_tensors="pt")
        layers = self._model(**batch.to(self._device.kind), output_hidden_states=True).hidden_states
        chosen = torch.stack([layers[round(depth * (len(layers) - 1))] for depth in _DEPTHS])
        return list(chosen.float().mean(dim=0).cpu().numpy())
