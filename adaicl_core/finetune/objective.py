"""What a model is tuned to give: one of some classes, or a number between two ends."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from statistics import median
from typing import NamedTuple

import numpy as np

from adaicl_core.questions import Number, Question, SingleChoice
from adaicl_core.types import Answer, Floats, Prediction

ENDS = ("low", "high")


class TuningError(ValueError):
    """The message says what to change."""


class Ends(NamedTuple):
    """The two ends of a number's range, and the middle of its labels."""

    low: float
    median: float
    high: float


@dataclass(frozen=True)
class Objective:
    """A number counts as two classes, the ends of its scale, which share it between them."""

    names: tuple[str, ...]
    options: tuple[int, ...] = ()  # each class's place among the question's
    scale: Ends | None = None

    @classmethod
    def of(cls, question: Question, answers: Collection[Answer]) -> "Objective":
        if not isinstance(question, Number | SingleChoice) or not question.takes_prompts:
            raise TuningError(
                "Tuning is for one choice among fixed labels, a rating or a number. To label "
                "other kinds of question, use adaicl export or adaicl save"
            )
        if not answers:
            raise TuningError("Nothing is labelled yet")
        if isinstance(question, Number):
            low, high = question.bounds or (min(answers), max(answers))
            return cls(ENDS, scale=Ends(low, _divide(answers), high))
        unused = set(question.unusual) - set(answers)
        options = tuple(at for at in range(len(question.options)) if at not in unused)
        return cls(tuple(question.answers[at] for at in options), options)

    def class_of(self, answer: Answer) -> int:
        return int(answer > self.scale.median) if self.scale else self.options.index(answer)

    def describe(self, number: int) -> str:
        if self.scale:
            return f"'{('up to', 'above')[number]} {self.scale.median:g}'"
        return f"'{self.names[number]}'"

    def shares(self, answer: Answer) -> list[float]:
        """The distribution over classes that training aims at."""
        if not self.scale:
            return [float(option == answer) for option in self.options]
        high = (answer - self.scale.low) / (self.scale.high - self.scale.low)
        return [1 - high, high]

    def guess(self, probabilities: Floats) -> Prediction:
        """A number's confidence is that of its likelier end."""
        confidence = float(probabilities.max())
        if self.scale:
            return Prediction(float(probabilities @ [self.scale.low, self.scale.high]), confidence)
        return Prediction(self.options[int(np.argmax(probabilities))], confidence)

    def answers(self, probabilities: Floats) -> Sequence[Answer]:
        return [self.guess(row).label for row in probabilities]


def _divide(numbers: Collection[float]) -> float:
    """The median; but if that is the top rating, the next one down, to leave some above."""
    top = max(numbers)
    below = [number for number in numbers if number < top]
    if not below:
        raise TuningError(f"Every answer is {top:g}, so there is nothing to learn")
    return median(numbers) if median(numbers) < top else max(below)
