"""Put an item, its examples and the guidance into a prompt that fits."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

from adaicl_core.text.template import TemplateError, render
from adaicl_core.types import Item

Solved: TypeAlias = tuple[Item, str]

_CHARACTERS_A_TOKEN = 12  # more than any tokenizer averages, so no more need be tokenized


@dataclass(frozen=True)
class Label:
    """An answer in the words that the model sees."""

    name: str
    description: str = ""
    is_group: bool = False  # a taxonomy's inner node, which people seldom choose

    def __str__(self) -> str:
        return f"{self.name}: {self.description}" if self.description else self.name


@dataclass(frozen=True)
class Wording:
    """A project's own words for its prompts: captions, question and instructions."""

    fields: tuple[str, ...] = ("Text",)
    question: str = ""  # each kind of question has one to fall back on
    instructions: str = ""
    template: str = ""  # Jinja, in place of the usual layout

    def prompt(
        self,
        item: Item,
        question: str,
        options: Sequence[Label],
        examples: Sequence[Solved],
        length: Callable[[str], int],
        budget: int,
    ) -> tuple[str, int]:
        """Word a prompt whose `length` is within `budget`, and count the examples it holds.

        The instructions get a quarter of the budget at most, and the options half. An item too
        long for the rest keeps the start of each field. `examples` come nearest first; as many as
        fit whole go in, nearest last.
        """
        listed = _fitting(question, options, length, budget // 2)
        guidance = self._guidance(length, budget // 4)

        def worded(characters: int, used: int = 0) -> str:
            cut = tuple(text[:characters] for text in item)
            return self._layout(cut, guidance, question, listed, examples[:used][::-1])

        kept = characters_kept(lambda n: length(worded(n)), max(map(len, item)), budget)
        used = 0
        while used < len(examples):
            too_long = sum(map(len, examples[used][0])) > budget * _CHARACTERS_A_TOKEN
            if too_long or length(worded(kept, used + 1)) > budget:
                break
            used += 1
        return worded(kept, used), used if worded(kept, used) != worded(kept) else 0

    def whole_prompts(
        self,
        items: Sequence[Item],
        question: str,
        options: Sequence[Label],
        length: Callable[[str], int],
        budget: int,
    ) -> list[str]:
        """What `prompt` gives with no examples, for each item that needs no cutting."""
        listed = _fitting(question, options, length, budget // 2)
        guidance, most = self._guidance(length, budget // 4), budget * _CHARACTERS_A_TOKEN
        cut = (tuple(text[:most] for text in item) for item in items)
        return [self._layout(item, guidance, question, listed, []) for item in cut]

    def check_template(self, options: Sequence[Label]) -> None:
        """Raise TemplateError unless it works, with examples and without, and shows the item."""
        one, other = (tuple(f"{mark}{n}" for n in range(len(self.fields))) for mark in "ab")
        for examples in ([], [(one, "answer")]):
            prompts = {self._layout(item, "", "", options, examples) for item in (one, other)}
            if len(prompts) == 1:
                raise TemplateError("the template must show {{ text }} or {{ fields[0] }}")

    def _guidance(self, length: Callable[[str], int], budget: int) -> str:
        whole = self.instructions
        return whole[: characters_kept(lambda n: length(whole[:n]), len(whole), budget)]

    def _layout(
        self,
        item: Item,
        instructions: str,
        question: str,
        options: Sequence[Label],
        examples: Sequence[Solved],
    ) -> str:
        if self.template:
            return render(
                self.template,
                **self._variables(item),
                instructions=instructions,
                question=question,
                options=[{"name": o.name, "description": o.description} for o in options],
                examples=[self._variables(shown) | {"answer": said} for shown, said in examples],
            )
        solved = [f"Q: {self._show(shown)}{question}\nA: {said}" for shown, said in examples]
        asked = self._show(item) + _ending(question, options)
        # Unless the item ends as the examples do, a model begins with their cue and not an answer.
        parts = [instructions, *solved, f"Q: {asked}A:" if solved else asked]
        return "\n\n".join(filter(None, parts))

    def _variables(self, item: Item) -> dict[str, Any]:
        return {"text": self._show(item).removesuffix("\n"), "fields": list(item)}

    def _show(self, item: Item) -> str:
        if len(self.fields) == 1:
            return f"{item[0]}\n"
        pairs = zip(self.fields, item, strict=True)
        return "".join(f"{field}: {text}\n" for field, text in pairs if text)


def _ending(question: str, options: Sequence[Label]) -> str:
    listed = "".join(f"- {option}\n" for option in options)
    return f"{question}\nOPTIONS:\n{listed}" if options else f"{question}\n"


def _fitting(
    question: str, options: Sequence[Label], length: Callable[[str], int], budget: int
) -> Sequence[Label]:
    """The options described, or bare, or not at all."""
    forms = options, [replace(option, description="") for option in options]
    return next((form for form in forms if length(_ending(question, form)) <= budget), ())


def characters_kept(length: Callable[[int], int], size: int, most: int) -> int:
    """How many of `size` characters fit in `most` tokens. `length` gives the tokens for so many."""
    size = min(size, most * _CHARACTERS_A_TOKEN)
    if length(size) <= most:
        return size
    return bisect_left(range(1, size), True, key=lambda n: length(n) > most)
