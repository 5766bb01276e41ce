"""Choose among an item's own options. An answer is their positions, in rising order."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from scipy.special import ndtr

from adaicl_core.questions.listed import Listed, are_positions
from adaicl_core.questions.metrics import micro_f1
from adaicl_core.types import Floats, Prediction

Chosen: TypeAlias = tuple[int, ...]


@dataclass(frozen=True)
class OwnChoices(Listed):
    """`Choices` whose options differ from item to item, so that there are no classes."""

    most: int | None = 1  # options in one answer

    default_question = "Which option fits best?"
    outputs = 1

    @property
    def metric(self) -> str:
        return "accuracy" if self.most == 1 else "micro-f1"

    def targets(self, answer: Chosen, count: int) -> Floats:
        return np.isin(np.arange(count), answer)[:, None].astype(float)

    def decide(self, beliefs: Floats, spread: float) -> Prediction:
        """The best option, and with several, the others that are over the line."""
        own = beliefs[:, 0]
        best, *others = np.argsort(-own, kind="stable").tolist()
        if self.most == 1:
            return Prediction((best,), float(ndtr((own[best] - own[others]) / spread).prod()))
        chosen = [best, *(at for at in others if own[at] > 0)][: self.most]
        right = ndtr(np.where(np.isin(range(len(own)), chosen), own, -own) / spread)
        return Prediction(tuple(sorted(chosen)), float(right.min()))

    def check(self, answer: Chosen) -> None:
        if not are_positions(answer):
            raise ValueError(f"{answer!r} is not a tuple of positions")

    def score(self, guessed: Sequence[Chosen | None], truth: Sequence[Chosen]) -> float:
        if self.most != 1:
            return micro_f1(guessed, truth)
        return float(np.mean([one == right for one, right in zip(guessed, truth, strict=True)]))
