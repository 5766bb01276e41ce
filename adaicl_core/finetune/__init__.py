"""LM-BFF (Gao et al. 2021): turn a few labels into a small fine-tuned masked language model.

What is named here needs no torch, so that bad input is refused at once.
"""

from adaicl_core.finetune.cloze import Cloze
from adaicl_core.finetune.objective import Objective, TuningError
from adaicl_core.finetune.options import MethodName, SearchWidths
from adaicl_core.finetune.splits import Split

DEFAULT_BACKBONE = "FacebookAI/roberta-base"

__all__ = [
    "DEFAULT_BACKBONE",
    "Cloze",
    "MethodName",
    "Objective",
    "SearchWidths",
    "Split",
    "TuningError",
]
