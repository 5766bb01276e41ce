"""Pick one label of several."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from adaicl_core.types import Example, Item


@dataclass(frozen=True)
class Label:
    """An answer in the words that the model sees."""

    name: str
    description: str = ""

    def __str__(self) -> str:
        return f"{self.name}: {self.description}" if self.description else self.name


@dataclass(frozen=True)
class SingleChoice:
    """A question about an item's fields, with one right label."""

    labels: tuple[Label, ...]
    fields: tuple[str, ...] = ("Text",)
    question: str = "Which option fits best?"

    @property
    def answers(self) -> tuple[str, ...]:
        return tuple(label.name for label in self.labels)

    def prompt(
        self, item: Item, examples: Sequence[Example], length: Callable[[str], int], budget: int
    ) -> tuple[str, int]:
        """Word a prompt whose `length` is within `budget`, and count the examples it holds.

        `examples` come nearest first. As many as fit go in, nearest last. An item too long for
        the prompt keeps the start of each field.
        """
        ending = self._ending(length, budget // 2)

        def query(characters: int) -> str:
            return self._show(tuple(text[:characters] for text in item)) + ending

        kept = max(map(len, item))
        if length(query(kept)) > budget:
            kept = bisect_left(range(1, kept), True, key=lambda n: length(query(n)) > budget)
        prompt, used = query(kept), 0
        for example in examples:
            answer = self.labels[example.label].name
            longer = f"{self._show(example.item)}{self.question}\nAnswer: {answer}\n\n{prompt}"
            if length(longer) > budget:
                break
            prompt, used = longer, used + 1
        return prompt, used

    def _show(self, item: Item) -> str:
        if len(self.fields) == 1:
            return f"{item[0]}\n"
        pairs = zip(self.fields, item, strict=True)
        return "".join(f"{field}: {text}\n" for field, text in pairs if text)

    def _ending(self, length: Callable[[str], int], budget: int) -> str:
        """The question with the options, described or bare, or without them if they do not fit."""
        for options in (self.labels, self.answers):
            listed = "".join(f"- {option}\n" for option in options)
            ending = f"{self.question}\nOPTIONS:\n{listed}"
            if length(ending) <= budget:
                return ending
        return f"{self.question}\n"
