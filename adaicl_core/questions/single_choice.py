"""Pick one label of several. An answer is the label's index."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from adaicl_core.questions.choice import Choice
from adaicl_core.questions.metrics import ClassScore, class_scores, members
from adaicl_core.types import Floats, Indices, Prediction, Scores


@dataclass(frozen=True)
class SingleChoice(Choice):
    """A question with exactly one right label."""

    default_question = "Which option fits best?"
    metric = "accuracy"
    allows_several = False

    def classes_of(self, answer: int) -> Sequence[int]:
        return [answer]

    def answer_of(self, only_class: int) -> int:
        return only_class

    def model_guess(self, scores: Scores) -> Prediction:
        beliefs = self.model_beliefs(scores)
        return Prediction(int(beliefs.argmax()), float(beliefs.max()))

    def guess_of(self, chosen: Indices, probabilities: Floats) -> Prediction:
        return Prediction(int(chosen[0]), float(probabilities[chosen[0]]))

    def check(self, answer: int) -> None:
        self._check_label(answer)

    def agreement(self, guess: int | None, answer: int) -> float:
        return float(guess == answer)

    def score(self, guessed: Sequence[int | None], truth: Sequence[int]) -> float:
        return float(np.mean(np.array(guessed) == np.array(truth)))

    def class_scores(
        self, guessed: Sequence[int | None], truth: Sequence[int]
    ) -> dict[str, ClassScore]:
        guesses = [None if guess is None else [guess] for guess in guessed]
        return class_scores(self.answers, *members(guesses, [[right] for right in truth]))
