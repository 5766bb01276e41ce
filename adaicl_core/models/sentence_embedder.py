"""An embedder from sentence-transformers."""

import math
import re
import threading
from collections.abc import Sequence

import numpy as np
import torch

from adaicl_core.models.batches import CPU_TOKENS, GPU_TOKENS, Batches
from adaicl_core.models.checkpoints import checkpoint
from adaicl_core.models.device import Device
from adaicl_core.models.hub import NO_PICKLES, LocalModel, Pretrained
from adaicl_core.models.legibility import garbled_share
from adaicl_core.models.linear import pack_linear_layers
from adaicl_core.types import Floats

_MOST_CHUNKS = 8  # spread evenly over a text that has more
_SPECIAL_TOKENS = 2
_CHARACTERS_A_TOKEN = 4
_LONGEST_CHUNK = 8192  # tokens
# What each family was trained to see before a text that is compared with texts like it.
_PREFIXES = {
    r"\be5-(small|base|large)(?!.*instruct)": "query: ",
    r"nomic-embed-text|modernbert-embed": "classification: ",
    r"embeddinggemma": "task: classification | query: ",
}


class SentenceEmbedder(LocalModel):
    """A text too long for the model is cut into equal chunks, and gets their mean."""

    def __init__(self, name: str, device: Device) -> None:
        self._device = device
        families = (one for one in _PREFIXES if re.search(one, name, re.IGNORECASE))
        self._prefix = _PREFIXES.get(next(families, ""), "")
        super().__init__(Pretrained(name, "sentence-transformers"), f"{device.dtype}{self._prefix}")
        tokens = CPU_TOKENS if device.kind == "cpu" else GPU_TOKENS
        self._batches = Batches(tokens * _CHARACTERS_A_TOKEN)
        self._tokenizer_in_use = threading.Lock()

    def load(self) -> None:
        from sentence_transformers import SentenceTransformer  # takes seconds to import
        from transformers import PreTrainedTokenizerBase, PreTrainedTokenizerFast

        weights = {"dtype": self._device.dtype, **NO_PICKLES}
        self._model = self._files.load(
            SentenceTransformer, device=self._device.kind, model_kwargs=weights
        )
        self._tokenizer = own = self._model.tokenizer
        # A static embedder, such as model2vec's, is a table of tokens with a bare tokenizer.
        if not isinstance(own, PreTrainedTokenizerBase):
            unknown = getattr(own.model, "unk_token", None)
            self._tokenizer = PreTrainedTokenizerFast(tokenizer_object=own, unk_token=unknown)
        self._longest = min(self._model.max_seq_length or math.inf, _LONGEST_CHUNK)
        if self._device.dtype == torch.float16 and not np.isfinite(self.embed(["A test."])).all():
            self._model.float()  # as Gemma needs
        pack_linear_layers(self._model, self._device)

    def garbled_share(self, text: str) -> float:
        with self._tokenizer_in_use:
            return garbled_share(self._tokenizer, text)

    def embed(self, texts: Sequence[str]) -> Floats:
        with self._tokenizer_in_use:
            chunks = self._chunks(texts)
        every = [self._prefix + chunk for own in chunks for chunk in own]
        firsts = np.cumsum([0, *map(len, chunks)])[:-1]
        sums = np.add.reduceat(self._batches.table(every, self._embed_batch), firsts)
        return np.asarray(sums / np.linalg.norm(sums, axis=1, keepdims=True).clip(1e-9))

    def _embed_batch(self, batch: list[str]) -> torch.Tensor:
        checkpoint()  # not between layers, where it would hold the lock
        options = {"normalize_embeddings": True, "show_progress_bar": False}
        with self._tokenizer_in_use:
            found = self._model.encode(
                batch, batch_size=len(batch), convert_to_tensor=True, **options
            )
        return torch.as_tensor(found)

    def _chunks(self, texts: Sequence[str]) -> list[list[str]]:
        room, chunks = self._longest - _SPECIAL_TOKENS, {text: [text] for text in texts}
        long = [text for text in chunks if len(text) > room]
        options = {"add_special_tokens": False, "return_offsets_mapping": True, "verbose": False}
        found = self._tokenizer(long, **options)["offset_mapping"] if long else []
        for text, bounds in zip(long, found, strict=True):
            if len(bounds) > room:
                parts = np.array_split(np.array(bounds), math.ceil(len(bounds) / room))
                kept = np.linspace(0, len(parts) - 1, min(len(parts), _MOST_CHUNKS)).round()
                chunks[text] = [text[parts[at][0, 0] : parts[at][-1, 1]] for at in map(int, kept)]
        return [chunks[text] for text in texts]
