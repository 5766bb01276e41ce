"""Run a saved small model's ONNX file, with no torch."""

import os
from collections.abc import Mapping, Sequence

import numpy as np
import onnxruntime
from tokenizers import Tokenizer

from adaicl_core.models.checkpoints import checkpoint
from adaicl_core.small.model import INPUTS, Outputs, encoded, inputs_of
from adaicl_core.types import Item

ONNX_FILE, TOKENIZER_FILE = "model.onnx", "tokenizer.json"
_TOKENS_A_BATCH = 512


class Runner:
    """A text's outputs do not hang on the other texts. Threads may share one."""

    def __init__(self, files: Mapping[str, bytes], threads: int = 0) -> None:
        """By default it takes as many threads as torch would."""
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads or int(os.environ.get("OMP_NUM_THREADS") or 0)
        self._session = onnxruntime.InferenceSession(
            files[ONNX_FILE], options, ["CPUExecutionProvider"]
        )
        self._tokenizer = Tokenizer.from_buffer(files[TOKENIZER_FILE])

    def outputs(self, items: Sequence[Item]) -> Outputs:
        """Of at least one item."""
        rows, found, start = encoded(self._tokenizer, items), [], 0
        order = np.argsort([-len(row) for row in rows])  # so that little of a batch is padding
        while start < len(order):
            checkpoint()
            batch = order[start : start + 1 + _TOKENS_A_BATCH // len(rows[order[start]])]
            inputs = dict(zip(INPUTS, inputs_of([rows[at] for at in batch]), strict=True))
            found.append(self._session.run(Outputs._fields, inputs))
            start += len(batch)
        return Outputs(*(np.vstack(parts)[order.argsort()] for parts in zip(*found, strict=True)))
