"""What picking one label and picking several have in common."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy.special import log_softmax, softmax

from adaicl_core.estimators import Estimator
from adaicl_core.estimators.classes import Classifier
from adaicl_core.estimators.decisions import DEFAULT_AIM, Aim
from adaicl_core.estimators.protocols import Classes
from adaicl_core.models import LanguageModel
from adaicl_core.questions.prompting import Prompt
from adaicl_core.questions.question import Question
from adaicl_core.text.wording import Label
from adaicl_core.types import Answer, Example, Floats, Reading, Scores

# About half of a T5 prompt. It is not counted in tokens, so that no model need be loaded.
_MOST_OPTIONS, _MOST_CHARACTERS = 40, 900
_SHORTLISTED_BY_NAME = 8
_LEAST_PROBABILITY = 1e-3


@dataclass(frozen=True)
class Choice(Question, Classes):
    """A question whose answers are made of fixed labels."""

    labels: tuple[Label, ...]
    aim: Aim = field(default=DEFAULT_AIM, kw_only=True)  # the score that suggestions serve

    shares_answers = reads_passages = is_nominal = True

    @abstractmethod
    def classes_of(self, answer: Answer) -> Sequence[int]:
        """The options that an answer holds."""

    @cached_property
    def is_shortlisted(self) -> bool:
        characters = sum(map(len, self.answers))
        is_long = characters > _MOST_CHARACTERS and len(self.options) > _SHORTLISTED_BY_NAME
        return len(self.options) > _MOST_OPTIONS or is_long

    @property
    def has_first_prompt(self) -> bool:
        """Before there are examples, a reading of a shortlist adds nothing to the names."""
        return not self.is_shortlisted

    @property
    def options(self) -> tuple[Label, ...]:
        return self.labels

    @property
    def unusual(self) -> list[int]:
        return [number for number, label in enumerate(self.labels) if label.is_group]

    def shortlist(self, by_name: Callable[[], Floats], examples: Sequence[Example]) -> list[int]:
        if not self.is_shortlisted:
            return super().shortlist(by_name, examples)
        nearest = (-by_name()).argsort()[:_SHORTLISTED_BY_NAME].tolist()
        shown = (label for example in examples for label in self.classes_of(example.label))
        return sorted({*nearest, *shown})

    def say(self, answer: Answer) -> str:
        return ", ".join(self.options[label].name for label in self.classes_of(answer))

    def ask(self, model: LanguageModel, prompts: Sequence[Prompt]) -> list[Scores]:
        if not self.is_shortlisted:
            return super().ask(model, prompts)
        answers, found = self.answers, []
        for prompt in prompts:
            (scores,) = model.score([prompt.text], [answers[option] for option in prompt.options])
            listed = log_softmax(scores.log_probs)
            log_probs = np.full(len(answers), listed.min() - 1, dtype=np.float32)
            log_probs[list(prompt.options)] = listed
            found.append(Scores(log_probs))
        return found

    def model_beliefs(self, scores: Scores) -> Floats:
        return np.asarray(softmax(scores.log_probs))

    def estimator(self, pool: Sequence[Reading], names: Floats) -> Estimator:
        return Classifier(pool, names, self)

    def tally(self, answers: Sequence[Answer]) -> list[tuple[str, int]]:
        counts = Counter(label for answer in answers for label in self.classes_of(answer))
        options = enumerate(self.options)
        return [(one.name, counts[at]) for at, one in options if counts[at] or not one.is_group]

    def shares(self, answers: Sequence[Answer]) -> Floats:
        shares = np.zeros((len(answers), len(self.options)))
        for row, classes in zip(shares, map(self.classes_of, answers), strict=True):
            row[list(classes)] = 1
        return shares * len(shares) / max(shares.sum(), 1)

    def for_selection(self, beliefs: Floats, several: float) -> Floats:
        positive = np.maximum(beliefs, _LEAST_PROBABILITY)
        return np.asarray(positive / positive.sum(axis=1, keepdims=True))

    def _check_label(self, label: object) -> None:
        if label not in range(len(self.labels)):
            raise ValueError(f"label {label} is not one of the question's {len(self.labels)}")
