"""What the reader needs of a model.

A model is cheap to construct and knows its `identity` at once, so that cached readings serve
while it loads. Everything else needs `load` first.
"""

import enum
from collections.abc import Sequence
from typing import Literal, Protocol

from adaicl_core.types import Floats, Scores

Precision = Literal["auto", "float32", "bfloat16", "float16", "int8"]
LONGEST_ANSWER = 192  # tokens that a model writes


class Role(enum.StrEnum):
    """The models that settings name. A source may bring a model with a role of its own."""

    EMBEDDER = "embedder"
    LANGUAGE_MODEL = "language model"
    ENCODER = "encoder"


class Model(Protocol):
    """What every model has."""

    name: str

    @property
    def identity(self) -> str:
        """It changes whenever the model's outputs could."""

    def load(self) -> None: ...

    def garbled_share(self, text: str) -> float:
        """The share of the text's letters that are in words which the model has no tokens for."""


class Embedder(Model, Protocol):
    """Turns a text into one vector."""

    def embed(self, texts: Sequence[str]) -> Floats:
        """One unit vector a text."""


class LanguageModel(Model, Protocol):
    """Scores the answers to a prompt, or writes one."""

    budget: int  # the longest prompt, in tokens
    writing_budget: int  # the same, with room left to write an answer
    can_write: bool
    is_on_gpu: bool = False  # known before it is loaded

    def length(self, prompt: str) -> int:
        """The prompt's length in tokens."""

    def lengths(self, prompts: Sequence[str]) -> list[int]:
        return list(map(self.length, prompts))

    def as_given(self, prompt: str, answers: Sequence[str]) -> str:
        """The prompt with all that is added before the model sees it."""

    def score(self, prompts: Sequence[str], answers: Sequence[str]) -> list[Scores]:
        """Score every answer after each prompt."""

    def write(self, prompts: Sequence[str]) -> list[Scores]:
        """Each prompt's likeliest answer, with the mean log-probability of its tokens."""


class Encoder(Model, Protocol):
    """Turns each word of a text into a vector."""

    def encode(
        self, texts: Sequence[str], words: Sequence[Sequence[tuple[int, int]]]
    ) -> list[Floats]:
        """(words, width) for each text. A word is given by its start and end."""
