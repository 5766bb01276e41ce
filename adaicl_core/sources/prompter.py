"""Word the language model's prompts for one question, and read those that hold examples."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from adaicl_core.models import LanguageModel
from adaicl_core.questions import Question
from adaicl_core.questions.choice import Choice
from adaicl_core.questions.prompting import Prompt
from adaicl_core.sources.cache import VectorCache, keys_of, once
from adaicl_core.sources.embedder import joined
from adaicl_core.text.passages import excerpt, passages
from adaicl_core.text.template import TemplateError
from adaicl_core.text.unreadable import UnreadableTextError
from adaicl_core.types import Example, Floats, Item, Scores, code_points, text_of


class Prompter:
    """`embed` finds the options and the passages that a prompt has room for."""

    def __init__(
        self,
        question: Question,
        model: LanguageModel,
        embed: Callable[[Sequence[str]], Floats],
        cache: VectorCache,
    ) -> None:
        self.question, self.model, self._embed, self._cache = question, model, embed, cache
        self._told = ascii(question.cache_key())

    @property
    def identity(self) -> str:
        return f"{self.model.identity}|{self._told}"

    @cached_property
    def names(self) -> Floats:
        """The embeddings of the question's options."""
        return self._embed([str(option) for option in self.question.options])

    def prompt(self, item: Item, examples: Sequence[Example]) -> Prompt:
        """The prompt with as many of `examples`, given nearest first, as fit."""
        question, model = self.question, self.model
        listed = question.shortlist(lambda: self.names @ self._embed([joined(item)])[0], examples)
        try:
            shown, budget = self._shown(item), question.prompt_budget(model)
            return question.prompt(shown, examples, listed, model.length, budget)
        except TemplateError as error:  # it was checked on a stand-in, so the cause is this text
            raise UnreadableTextError(str(error)) from None

    def first_prompts(self, items: Sequence[Item]) -> list[list[Prompt]]:
        """Each item's, with no examples. Most fit whole, so they are measured together."""
        question, model = self.question, self.model
        asked = [question.asked_about(self._shown(item)) for item in items]
        every, budget = [one for own in asked for one in own], question.prompt_budget(model)
        try:
            whole = question.whole_prompts(every, model.length, budget)
        except TemplateError as error:
            raise UnreadableTextError(str(error)) from None
        options = tuple(range(len(question.options)))
        prompts = (
            Prompt(text, (), options, tokens) if tokens <= budget else self.prompt(one, [])
            for one, text, tokens in zip(every, whole, model.lengths(whole), strict=True)
        )
        return [[next(prompts) for _ in own] for own in asked]

    def has_read(self, prompt: Prompt) -> bool:
        return bool(self._cache.vectors(self._keys([prompt])))

    def read_k_shot(self, prompts: Sequence[Prompt]) -> list[Scores]:
        """What the language model makes of each prompt, less its hidden state."""

        def score(missing: list[int]) -> list[Floats]:
            found = self.question.ask(self.model, [prompts[index] for index in missing])
            parts = ([one.log_probs, code_points(one.text)] for one in found)
            return [np.concatenate(own, dtype=np.float32) for own in parts]

        size, found = len(self.question.options) or 1, once(self._cache, self._keys(prompts), score)
        return [Scores(vector[:size], text=text_of(vector[size:])) for vector in found]

    def _keys(self, prompts: Sequence[Prompt]) -> list[bytes]:
        return keys_of(f"k-shot|{self.identity}", ((one.text, one.options) for one in prompts))

    @cached_property
    def _wanted(self) -> Floats:
        """What a long text's passages are chosen by: each label, and the question."""
        asked = self._embed([self.question.wording.question or self.question.default_question])
        return np.vstack([self.names, asked]) if isinstance(self.question, Choice) else asked

    def _shown(self, item: Item) -> Item:
        own = passages(item) if self.question.reads_passages else ()
        return excerpt(item, self._embed(own), self._wanted) if own else item
