"""What the reader needs of a model.

A model is cheap to construct and knows its `identity` at once, so that cached readings serve
while it loads. Everything else needs `load` first.
"""

from collections.abc import Sequence
from typing import Protocol

from adaicl_core.types import Floats, Scores


class Model(Protocol):
    name: str
    identity: str  # changes whenever the model's outputs could

    def load(self) -> None: ...


class Embedder(Model, Protocol):
    def embed(self, texts: Sequence[str]) -> Floats:
        """One unit vector a text."""


class LanguageModel(Model, Protocol):
    budget: int  # the longest prompt, in tokens

    def length(self, prompt: str) -> int:
        """The prompt's length in tokens."""

    def score(self, prompts: Sequence[str], answers: Sequence[str]) -> list[Scores]:
        """Score every answer after each prompt."""
