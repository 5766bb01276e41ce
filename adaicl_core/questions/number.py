"""Give a number or a rating. An answer is a float."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from adaicl_core.estimators.regression import Regression
from adaicl_core.questions.question import Question
from adaicl_core.text.wording import Label
from adaicl_core.types import Floats, Prediction, Reading, Scores

_MOST_MARKS, _USUAL_MARKS = 11, 6
_OPEN_MARKS = ("low", "medium", "high")


@dataclass(frozen=True)
class Number(Question):
    """The language model scores a few evenly spaced marks on the scale."""

    low: float = -math.inf
    high: float = math.inf
    step: float | None = None

    default_question = "Which value fits best?"
    metric = "pearson"
    compares_fields = True
    shares_answers = reads_passages = True

    @property
    def bounds(self) -> tuple[float, float] | None:
        return (self.low, self.high) if math.isfinite(self.high - self.low) else None

    @property
    def is_nominal(self) -> bool:
        return self.step == 1 and self.high - self.low < _MOST_MARKS

    @property
    def options(self) -> tuple[Label, ...]:
        if not self.bounds:
            return tuple(map(Label, _OPEN_MARKS))
        width = self.high - self.low
        is_whole = width % 1 == 0 and width < _MOST_MARKS and (width > 1 or self.step == 1)
        marks = np.linspace(self.low, self.high, int(width) + 1 if is_whole else _USUAL_MARKS)
        return tuple(Label(self.say(mark)) for mark in marks)

    def say(self, answer: float) -> str:
        return f"{answer:.10g}"

    def expected(self, log_probs: Floats) -> Floats:
        return np.asarray(softmax(log_probs, axis=1) @ np.linspace(0, 1, log_probs.shape[1]))

    def rounded(self, value: float, known: Sequence[float]) -> float:
        """To the step; without one, to as many decimals as the known answers have."""
        decimals = (len(self.say(answer).partition(".")[2]) for answer in known)
        step = self.step or 10.0 ** -max(decimals, default=0 if self.high - self.low > 1 else 1)
        origin = self.low if self.step and math.isfinite(self.low) else 0
        on_step = origin + step * round((value - origin) / step)
        return float(min(max(round(on_step, 10), self.low), self.high))

    def model_guess(self, scores: Scores) -> Prediction:
        low, high = self.bounds or (0, 1)
        value = low + (high - low) * float(self.expected(scores.log_probs[None])[0])
        answer = self.rounded(value, []) if self.bounds else None
        return Prediction(answer, float(softmax(scores.log_probs).max()))

    def check(self, answer: float) -> None:
        if not isinstance(answer, int | float) or not math.isfinite(answer):
            raise ValueError(f"{answer!r} is not a number")
        if not self.low <= answer <= self.high:
            raise ValueError(f"{answer:g} is not from {self.low:g} to {self.high:g}")

    def agreement(self, guess: float | None, answer: float) -> float:
        """The gap counts against the scale; on an open one, against the larger number."""
        if guess is None:
            return 0.0
        width = self.high - self.low if self.bounds else max(abs(guess), abs(answer))
        return max(1 - abs(guess - answer) / (width or 1), 0.0)

    def tally(self, answers: Sequence[float]) -> list[tuple[str, int]]:
        """By the nearest mark of the scale."""
        if not self.bounds:
            return []
        marks = np.array(self.answers, dtype=float)
        counts = Counter(int(abs(marks - answer).argmin()) for answer in answers)
        return [(name, counts[at]) for at, name in enumerate(self.answers)]

    def estimator(self, pool: Sequence[Reading], names: Floats) -> Regression:
        return Regression(pool, self)

    def score(self, guessed: Sequence[float | None], truth: Sequence[float]) -> float:
        """0 where the correlation is undefined."""
        values = [guess for guess in guessed if guess is not None]
        if len(values) < len(truth) or len(set(values)) < 2 or len(set(truth)) < 2:
            return 0.0
        return float(np.corrcoef(values, truth)[0, 1])
