"""An embedder from sentence-transformers."""

import threading
from collections.abc import Sequence

import numpy as np

from adaicl_core.models.device import Device, model_identity
from adaicl_core.types import Floats


class SentenceEmbedder:
    def __init__(self, name: str, device: Device) -> None:
        self.name = name
        self.identity = model_identity(name, device)
        self._device = device
        self._tokenizer_in_use = threading.Lock()

    def load(self) -> None:
        from sentence_transformers import SentenceTransformer  # takes seconds to import

        self._model = SentenceTransformer(
            self.name, device=self._device.kind, model_kwargs={"dtype": self._device.dtype}
        )

    def embed(self, texts: Sequence[str]) -> Floats:
        with self._tokenizer_in_use:
            vectors = self._model.encode(
                list(texts), normalize_embeddings=True, show_progress_bar=False
            )
        return np.asarray(vectors, dtype=np.float32)
