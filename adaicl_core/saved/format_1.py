"""Open a folder of format 1, which had a field for each thing that three fixed models give."""

from typing import Any

import numpy as np

from adaicl_core.questions import Spans
from adaicl_core.saved.manifest import array_name, question_of
from adaicl_core.sources.embedder import EMBEDDING, LIKENESS, PARTS, PASSAGES
from adaicl_core.sources.encoder import WORDS
from adaicl_core.sources.language_model import ENCODED, SCORES, STATE, WRITTEN
from adaicl_core.sources.tuned import TUNED
from adaicl_core.sources.tuned_folder import MEMORISED
from adaicl_core.types import Floats, code_points


def migrate(manifest: dict[str, Any], vectors: dict[str, Floats]) -> None:
    """Change both in place, to format 2."""
    for number, entry in enumerate(manifest["questions"]):
        question = question_of(entry["kind"], entry["task"])
        state, parts = WORDS if isinstance(question, Spans) else STATE, PARTS
        slow = [state.source]
        if question.reads_passages:
            parts, slow = PASSAGES, [*slow, PASSAGES.source]
        outputs = {"embedding": EMBEDDING, "parts": parts, "log_probs": SCORES, "hidden": state}
        outputs |= {"encoded": ENCODED, "tuned": TUNED}
        entry["doubts_unfamiliar"] = False  # so that its confidences stay what they were
        entry["outputs"] = [*outputs.values(), LIKENESS, WRITTEN, MEMORISED]
        for part in ("pool", "labelled"):
            for row, text in enumerate(entry[part]):
                prefix = f"{number}.{part}.{row}"
                arrays = {one: vectors.get(f"{prefix}.{name}") for name, one in outputs.items()}
                arrays[LIKENESS] = np.array([text["likeness"]] * question.compares_fields)
                arrays[WRITTEN] = code_points(text["written"])
                arrays[MEMORISED] = np.ones(int(text["is_memorised"]))
                text["sources"] = [EMBEDDING.source, *slow * text["is_scored"]]
                text["sources"] += [TUNED.source] * bool(entry["tuned"])
                for output, array in arrays.items():
                    if array is not None and array.size:
                        vectors[array_name(prefix, output)] = array
