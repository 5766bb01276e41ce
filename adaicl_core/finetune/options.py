"""What a user may choose."""

from dataclasses import dataclass
from typing import Literal

MethodName = Literal["zero-shot", "in-context", "head", "prompt", "prompt-demo", "auto"]
DRAWS = 4  # of demonstrations, at prediction time; LM-BFF has 16


@dataclass(frozen=True)
class SearchWidths:
    """The widths of the automatic search. They fit a laptop; LM-BFF's are 100 each."""

    generator: str = "google-t5/t5-base"
    beam: int = 10
    templates: int = 3  # that are fine-tuned
    top_k: int = 100  # words a class
    word_sets: int = 3  # that are fine-tuned
