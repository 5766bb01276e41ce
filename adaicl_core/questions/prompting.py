"""How a question is put to a language model. The defaults suit options that it scores."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple

import numpy as np

from adaicl_core.models import LanguageModel
from adaicl_core.text.wording import Label, Wording
from adaicl_core.types import Answer, Example, Floats, Item, Prediction, Scores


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
class Prompting:
    """The part of a question that the sources use."""

    wording: Wording = field(default_factory=Wording, kw_only=True)

    default_question: ClassVar[str] = ""
    takes_prompts: ClassVar[bool] = True  # with examples, or from a user's template
    reads_passages: ClassVar[bool] = False  # of a long text, in place of its start
    is_generative: ClassVar[bool] = False  # the model writes the answer, which takes seconds

    @property
    def has_first_prompt(self) -> bool:
        """Whether the language model reads every item before there are examples."""
        return True

    @property
    def limits(self) -> ReadingLimits:
        return _WRITING_LIMITS if self.is_generative else _SCORING_LIMITS

    def suits(self, model: LanguageModel) -> bool:
        return not self.is_generative or model.can_write

    def prompt_budget(self, model: LanguageModel) -> int:
        """In tokens."""
        return model.writing_budget if self.is_generative else model.budget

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

    def asked_about(self, item: Item) -> list[Item]:
        """What the first read puts into a prompt each."""
        return [item]

    def combined(self, found: Sequence[Scores]) -> Scores:
        """The item's scores, from those of its prompts."""
        return found[0]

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

    def ask(self, model: LanguageModel, prompts: Sequence[Prompt]) -> list[Scores]:
        return model.score([prompt.text for prompt in prompts], self.answers)

    def model_guess(self, scores: Scores) -> Prediction:
        """The paper's predictor: what the language model says, with nothing blended in."""
        raise NotImplementedError

    def model_beliefs(self, scores: Scores) -> Floats:
        """The same, as a row of beliefs for a strategy."""
        return np.array([self.model_guess(scores).confidence])
