"""A template with a blank, and the word that fills it for each class."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from string import Formatter

from adaicl_core.finetune.objective import Objective, TuningError
from adaicl_core.types import Item

MASK = "mask"


@dataclass(frozen=True)
class Cloze:
    """A prompt for a masked language model."""

    template: str  # for str.format, with {mask}, {text}, {text2} and so on
    words: tuple[str, ...]

    @classmethod
    def of(
        cls, objective: Objective, fields: int, template: str | None, words: Mapping[str, str]
    ) -> "Cloze":
        """`words` go by the classes' names. What is not given gets a general default."""
        first, *others = (f"{{{name}}}" for name in field_names(fields))
        usual = (
            f"{first} ? {{mask}} , {' '.join(others)}" if others else f"{first} It was {{mask}}."
        )
        ends = ("No", "Yes") if others else ("terrible", "great")
        defaults = ends if objective.scale else objective.names
        chosen = tuple(words.get(*pair) for pair in zip(objective.names, defaults, strict=True))
        return cls(usual if template is None else _checked(template, fields), chosen)

    def around(self, item: Item) -> tuple[str, str]:
        """The text before the blank, and after it."""
        texts, sides = dict(zip(field_names(len(item)), item, strict=True)), [""]
        for literal, name, _, _ in Formatter().parse(self.template):
            sides[-1] += literal + texts.get(name or "", "")
            sides += [""] * (name == MASK)
        return sides[0].rstrip(), sides[1]


def field_names(count: int) -> list[str]:
    return ["text", *(f"text{number}" for number in range(2, count + 1))]


def literal(text: str) -> str:
    """Text as it stands in a template."""
    return re.sub("[{}]", r"\g<0>\g<0>", text)


def _checked(template: str, fields: int) -> str:
    allowed = field_names(fields)
    example = Cloze.of(Objective(()), fields, None, {}).template
    try:
        slots = [part[1:] for part in Formatter().parse(template) if part[1] is not None]
    except ValueError:
        raise TuningError("The template has a stray brace; write {{ or }} for one") from None
    names = [name for name, _, _ in slots]
    if names.count(MASK) != 1:
        found = f"has {names.count(MASK)} masks" if MASK in names else "has no mask"
        raise TuningError(f'The template {found}: it needs {{mask}} once, as in "{example}"')
    for name, layout, conversion in slots:
        if name not in (MASK, *allowed) or layout or conversion:
            known = ", ".join(f"{{{name}}}" for name in allowed)
            raise TuningError(
                f"The template's {{{name}}} is not one of this question's texts: {known}"
            )
    if missing := [name for name in allowed if name not in names]:
        raise TuningError(f'The template leaves out {{{missing[0]}}}. An example: "{example}"')
    return template
