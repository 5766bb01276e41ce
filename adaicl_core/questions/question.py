"""What every kind of question has."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple

import numpy as np

from adaicl_core.estimators import Estimator
from adaicl_core.models import Encoder, LanguageModel, Role
from adaicl_core.questions.metrics import ClassScore
from adaicl_core.text.wording import Label, Wording
from adaicl_core.types import Answer, Example, Floats, Guess, Item, Reading, Scores


@dataclass(frozen=True)
class Prompt:
    """The text that the language model is given, and what went into it."""

    text: str
    examples: tuple[Example, ...]  # those that fitted, nearest first
    options: tuple[int, ...]  # those that it asks about
    tokens: int


class ReadingLimits(NamedTuple):
    """How many readings of a kind are worth making, which depends on how slow they are."""

    pool: int  # items that the language model reads for the ranking
    held_out: int  # the newest labels, whose k-shot readings show how far to trust the others
    step: int  # items between two reports of progress


_SCORING_LIMITS = ReadingLimits(pool=sys.maxsize, held_out=100, step=128)
_WRITING_LIMITS = ReadingLimits(pool=512, held_out=20, step=8)


@dataclass(frozen=True)
class Question(ABC):
    """One question about each item: how it is asked, what an answer is, and how it is scored."""

    wording: Wording = field(default_factory=Wording, kw_only=True)

    default_question: ClassVar[str] = ""
    takes_prompts: ClassVar[bool] = True  # with examples, or from a user's template
    reads_passages: ClassVar[bool] = False  # of a long text, in place of its start
    writes: ClassVar[bool] = False  # a kind sets this, and others ask `is_generative`
    compares_fields: ClassVar[bool] = False
    shares_answers: ClassVar[bool] = False  # an answer holds for a near-copy of its item too

    @property
    def is_generative(self) -> bool:
        """Whether the language model writes the answer, which takes seconds for one item."""
        return self.writes

    @property
    def learns_from_readings(self) -> bool:
        """If not, a label acts only as an example in a prompt, and its embedding is enough."""
        return not self.is_generative

    @property
    def limits(self) -> ReadingLimits:
        return _WRITING_LIMITS if self.is_generative else _SCORING_LIMITS

    def suits(self, model: LanguageModel) -> bool:
        return not self.is_generative or model.can_write

    def prompt_budget(self, model: LanguageModel) -> int:
        """In tokens."""
        return model.writing_budget if self.is_generative else model.budget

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

    @property
    def asked(self) -> Wording:
        """The wording of the prompts, whose fields are those of `asked_about`."""
        return self.wording

    def read_as(self, item: Item) -> Item:
        """The item whose first read serves for this one."""
        return item

    def mirrored(self, scores: Scores) -> Scores:
        """An item's scores from those of `read_as`, where that is another item."""
        raise NotImplementedError

    def asked_about(self, item: Item) -> list[Item]:
        """What the first read puts into a prompt each."""
        return [item]

    def combined(self, found: Sequence[Scores]) -> Scores:
        """The item's scores, from those of its prompts."""
        return found[0]

    def parts(self, item: Item) -> list[str]:
        """Texts that are embedded beside the whole item."""
        return []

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
        text, used = self.asked.prompt(
            item,
            self.asked.question or self.default_question,
            [every[option] for option in shortlist],
            [(example.item, self.say(example.label)) for example in examples],
            length,
            budget,
        )
        return Prompt(text, tuple(examples[:used]), tuple(shortlist), length(text))

    def whole_prompts(
        self, items: Sequence[Item], length: Callable[[str], int], budget: int
    ) -> list[str]:
        """With no examples, and not yet cut to the budget."""
        question = self.asked.question or self.default_question
        return self.asked.whole_prompts(items, question, self.options, length, budget)

    def cache_key(self) -> list[object]:
        """All that a reading depends on, beside the model and the item."""
        wording, every = self.asked, range(len(self.options))
        # The prompt for a stand-in item holds the question and the options as they are worded.
        stand_in = self.prompt(("text",) * len(wording.fields), [], every, lambda _: 0, 1).text
        guidance = [wording.instructions, wording.template]
        return [wording.fields, self.answers, stand_in, *(guidance if any(guidance) else ())]

    def say(self, answer: Answer) -> str:
        """An example's answer, in a prompt."""
        return str(answer)

    def answer_from(self, saved: Any) -> Answer:
        """An answer that went through JSON, which has lists in place of tuples."""
        return tuple(map(self.answer_from, saved)) if isinstance(saved, list) else saved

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
