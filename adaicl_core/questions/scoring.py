"""How answers to a question are scored and counted."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from adaicl_core.questions.metrics import ClassScore
from adaicl_core.types import Answer


class Scoring(ABC):
    """The part of a question that the statistics use."""

    @property
    def is_nominal(self) -> bool:
        """Whether answers come from a short list, so that two people can give the very same."""
        return False

    @property
    @abstractmethod
    def metric(self) -> str: ...

    @abstractmethod
    def score(self, guessed: Sequence[Answer | None], truth: Sequence[Answer]) -> float:
        """The metric, which is 1 if every guess is right."""

    def agreement(self, guess: Answer | None, answer: Answer) -> float:
        """From 0 to 1: how right one guess is."""
        return self.score([guess], [answer])

    def tally(self, answers: Sequence[Answer]) -> list[tuple[str, int]]:
        """How often each class was given, for a kind that has classes."""
        return []

    def class_scores(
        self, guessed: Sequence[Answer | None], truth: Sequence[Answer]
    ) -> dict[str, ClassScore]:
        """Each class's precision and recall, for a kind that has classes."""
        return {}
