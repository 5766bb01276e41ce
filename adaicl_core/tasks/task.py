"""What every kind of task has. The defaults suit a kind whose options a language model scores."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from adaicl_core.estimators import Estimator
from adaicl_core.models import Encoder, LanguageModel, Role
from adaicl_core.tasks.metrics import ClassScore
from adaicl_core.types import Answer, Example, Floats, Guess, Item, Reading, Scores
from adaicl_core.wording import Label, Wording


@dataclass(frozen=True)
class Prompt:
    text: str
    examples: tuple[Example, ...]  # those that fitted, nearest first
    options: tuple[int, ...]  # those that it asks about
    tokens: int


@dataclass(frozen=True)
class Task(ABC):
    wording: Wording = field(default_factory=Wording, kw_only=True)

    default_question: ClassVar[str] = ""
    takes_prompts: ClassVar[bool] = True
    writes: ClassVar[bool] = False  # its readings are slow, and labels act only as examples
    compares_fields: ClassVar[bool] = False
    shares_answers: ClassVar[bool] = False  # an answer holds for a near-copy of its item too

    @property
    def first_reader(self) -> Role | None:
        """The model that reads every item after the embedder, if any."""
        return Role.LANGUAGE_MODEL

    @property
    def options(self) -> tuple[Label, ...]:
        return ()

    @property
    def answers(self) -> tuple[str, ...]:
        return tuple(option.name for option in self.options)

    def shortlist(self, by_name: Callable[[], Floats], examples: Sequence[Example]) -> list[int]:
        """The options for an item's prompt. `by_name` is its similarity to each of them."""
        return list(range(len(self.options)))

    def prompt(
        self,
        item: Item,
        examples: Sequence[Example],
        shortlist: Sequence[int],
        length: Callable[[str], int],
        budget: int,
    ) -> Prompt:
        every = self.options
        text, used = self.wording.prompt(
            item,
            self.wording.question or self.default_question,
            [every[option] for option in shortlist],
            [(example.item, self.say(example.label)) for example in examples],
            length,
            budget,
        )
        return Prompt(text, tuple(examples[:used]), tuple(shortlist), length(text))

    def cache_key(self) -> list[object]:
        """All that a reading depends on, beside the model and the item."""
        wording, every = self.wording, range(len(self.options))
        # The prompt for a stand-in item holds the question and the options as they are worded.
        stand_in = self.prompt(("text",) * len(wording.fields), [], every, lambda _: 0, 1).text
        guidance = [wording.instructions, wording.template]
        return [wording.fields, self.answers, stand_in, *(guidance if any(guidance) else ())]

    def say(self, answer: Answer) -> str:
        """An example's answer, in a prompt."""
        return str(answer)

    def ask(self, model: LanguageModel, prompts: Sequence[Prompt]) -> list[Scores]:
        return model.score([prompt.text for prompt in prompts], self.answers)

    def encode(self, encoder: Encoder, items: Sequence[Item]) -> list[Scores]:
        """Only for a kind whose first reader is the encoder."""
        raise NotImplementedError

    def pack(self, scores: Scores) -> Floats:
        """One vector, for the cache."""
        return np.concatenate([scores.log_probs, scores.hidden])

    def unpack(self, vector: Floats) -> Scores:
        options = len(self.options)
        return Scores(vector[:options], vector[options:])

    def model_guess(self, scores: Scores) -> Guess:
        """The paper's predictor: what the language model says, with nothing blended in."""
        raise NotImplementedError

    def model_beliefs(self, scores: Scores) -> Floats:
        """The same, as a row of beliefs for a strategy."""
        return np.array([self.model_guess(scores).confidence])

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

    @abstractmethod
    def check(self, answer: Answer) -> None:
        """Raise ValueError unless this is an answer to the task."""

    @abstractmethod
    def estimator(self, pool: Sequence[Reading], names: Floats) -> Estimator:
        """`names` are the options' embeddings."""

    @property
    @abstractmethod
    def metric(self) -> str: ...

    @abstractmethod
    def score(self, guessed: Sequence[Answer | None], truth: Sequence[Answer]) -> float:
        """The metric, which is 1 if every guess is right."""
