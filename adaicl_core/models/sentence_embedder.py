"""An embedder from sentence-transformers."""

import math
import threading
from collections.abc import Sequence

import numpy as np
import torch

from adaicl_core.models.checkpoints import checkpoint
from adaicl_core.models.device import Device, model_identity
from adaicl_core.models.hub import NO_CODE, NO_PICKLES
from adaicl_core.models.legibility import garbled_share
from adaicl_core.types import Floats

_MOST_CHUNKS = 8  # spread evenly over a text that has more
_SPECIAL_TOKENS = 2
_CPU_BATCH, _GPU_BATCH = 16, 256


class SentenceEmbedder:
    """A text too long for the model is cut into equal chunks, and gets their mean."""

    def __init__(self, name: str, device: Device) -> None:
        self.name = name
        self.identity = model_identity(name, device.without_int8())
        self._device = device
        self._tokenizer_in_use = threading.Lock()

    def load(self) -> None:
        from sentence_transformers import SentenceTransformer  # takes seconds to import

        weights = {"dtype": self._device.dtype, **NO_PICKLES}
        self._model = SentenceTransformer(
            self.name, device=self._device.kind, model_kwargs=weights, **NO_CODE
        )

    def garbled_share(self, text: str) -> float:
        with self._tokenizer_in_use:
            return garbled_share(self._model.tokenizer, text)

    def embed(self, texts: Sequence[str]) -> Floats:
        with self._tokenizer_in_use:
            chunks = [self._chunks(text) for text in texts]
        every = [chunk for own in chunks for chunk in own]
        order, batches = np.argsort(list(map(len, every))), []
        size = _CPU_BATCH if self._device.kind == "cpu" else _GPU_BATCH
        options = {"batch_size": size, "normalize_embeddings": True, "show_progress_bar": False}
        for start in range(0, len(order), size):
            checkpoint()  # not between layers, where it would hold the lock
            batch = [every[at] for at in order[start : start + size]]
            with self._tokenizer_in_use:
                batches.append(self._model.encode(batch, **options))
        vectors = np.concatenate(batches)[order.argsort()]
        firsts = np.cumsum([0, *map(len, chunks)])[:-1]
        sums = np.add.reduceat(np.asarray(vectors, dtype=np.float32), firsts)
        return np.asarray(sums / np.linalg.norm(sums, axis=1, keepdims=True))

    def mean_token(self, texts: Sequence[str]) -> Floats:
        """One unit vector a text, from the model's table of tokens alone."""
        most = _MOST_CHUNKS * self._model.max_seq_length
        with self._tokenizer_in_use:
            tokens = self._model.tokenizer(list(texts), truncation=True, max_length=most)
        table = self._model[0].auto_model.get_input_embeddings().weight.detach()
        sums = torch.stack([table[own].float().sum(dim=0) for own in tokens["input_ids"]])
        return torch.nn.functional.normalize(sums).cpu().numpy()

    def _chunks(self, text: str) -> list[str]:
        room = self._model.max_seq_length - _SPECIAL_TOKENS
        if len(text) <= room:
            return [text]
        options = {"add_special_tokens": False, "return_offsets_mapping": True, "verbose": False}
        bounds = np.array(self._model.tokenizer(text, **options)["offset_mapping"])
        if len(bounds) <= room:
            return [text]
        parts = np.array_split(bounds, math.ceil(len(bounds) / room))
        kept = np.linspace(0, len(parts) - 1, min(len(parts), _MOST_CHUNKS)).round().astype(int)
        return [text[parts[at][0, 0] : parts[at][-1, 1]] for at in kept]
