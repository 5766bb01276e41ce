"""Pick any number of labels. An answer is their indices in rising order, and may be empty."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from adaicl_core.questions.choice import Choice
from adaicl_core.questions.metrics import ClassScore, class_scores, members, micro_f1
from adaicl_core.text.wording import Label
from adaicl_core.types import Floats, Indices, Prediction, Scores

Positions: TypeAlias = tuple[int, ...]

_NONE = Label("none of these")  # one more class, after the labels
_LEAST_RATIO = 0.5


@dataclass(frozen=True)
class MultiChoice(Choice):
    """A question in which several labels can be right at once."""

    most: int | None = None  # labels in one answer

    default_question = "Which options apply?"
    metric = "micro-f1"
    allows_several = True

    @property
    def options(self) -> tuple[Label, ...]:
        return (*self.labels, _NONE)

    @property
    def unusual(self) -> list[int]:
        """Only a language model knows what "none of these" means; an embedder does not."""
        return super().unusual + ([len(self.labels)] if self.is_shortlisted else [])

    def classes_of(self, answer: Positions) -> Sequence[int]:
        return answer or [len(self.labels)]

    def answer_of(self, only_class: int) -> Positions:
        return (only_class,) if only_class < len(self.labels) else ()

    def model_guess(self, scores: Scores) -> Prediction:
        """The likeliest label, and those near it."""
        beliefs = self.model_beliefs(scores)
        if beliefs.argmax() == len(self.labels):
            return Prediction((), float(beliefs[-1]))
        best, *others = (-beliefs[:-1]).argsort()[: self.most].tolist()
        least = _LEAST_RATIO * beliefs[best]
        chosen = sorted([best, *(label for label in others if beliefs[label] > least)])
        return Prediction(tuple(chosen), float(np.minimum(beliefs[chosen].sum(), 1)))

    def guess_of(self, chosen: Indices, probabilities: Floats) -> Prediction:
        """The option "none of these" stands alone: it wins if it is the likeliest one chosen."""
        ordered, none = chosen[np.argsort(-probabilities[chosen])].tolist(), len(self.labels)
        if ordered[0] == none:
            return Prediction((), float(probabilities[none]))
        labels = sorted([label for label in ordered if label != none][: self.most])
        return Prediction(tuple(labels), float(probabilities[labels].mean()))

    def for_selection(self, beliefs: Floats, several: float) -> Floats:
        """The margin is between the last label that is suggested and the first that is not."""
        if not several:
            return super().for_selection(beliefs, several)
        best = beliefs.max(axis=1, keepdims=True)
        chosen = beliefs >= max(1 - 2 * several, _LEAST_RATIO) * best
        margins = np.where(chosen, beliefs, best).min(axis=1) - (beliefs * ~chosen).max(axis=1)
        return np.asarray(margins[:, None])

    def check(self, answer: Positions) -> None:
        if not isinstance(answer, tuple):
            raise ValueError(f"{answer!r} is not a tuple of labels")
        for label in answer:
            self._check_label(label)

    def score(self, guessed: Sequence[Positions | None], truth: Sequence[Positions]) -> float:
        return micro_f1(guessed, truth)

    def class_scores(
        self, guessed: Sequence[Positions | None], truth: Sequence[Positions]
    ) -> dict[str, ClassScore]:
        return class_scores(self.answers, *members(guessed, truth))
