"""The single-choice `Choices` control: its labels, and its answers as Label Studio writes them."""

from dataclasses import dataclass
from typing import Any

from adaicl_backend.labeling.tags import Tag, UnsupportedConfigError
from adaicl_backend.records import Json
from adaicl_core.tasks import Label


@dataclass(frozen=True)
class ChoicesControl:
    name: str
    to_name: str
    values: tuple[str, ...]
    stored: tuple[str, ...]  # results carry a choice's alias where it has one
    labels: tuple[Label, ...]

    @classmethod
    def from_tag(cls, tag: Tag) -> "ChoicesControl":
        choices = [inner for inner in tag.within() if inner.kind == "choice"]
        if problem := _problem(tag, choices):
            raise UnsupportedConfigError(f"The {tag} {problem}")
        return cls(
            name=tag.get("name"),
            to_name=tag.get("toName"),
            values=tuple(choice.value for choice in choices),
            stored=tuple(choice.get("alias") or choice.value for choice in choices),
            labels=tuple(
                Label(label_words(choice.value), choice.get("hint").strip()) for choice in choices
            ),
        )

    def result(self, label: int) -> list[Json]:
        value = {"choices": [self.stored[label]]}
        return [
            {"from_name": self.name, "to_name": self.to_name, "type": "choices", "value": value}
        ]

    def label(self, result: Any) -> int | None:
        """The label that a result holds, or None if it does not hold exactly one of ours."""
        for region in result if isinstance(result, list) else ():
            match region:
                case {"from_name": self.name, "value": {"choices": [choice]}}:
                    # Imported annotations may carry the value although there is an alias.
                    for spelling in (self.stored, self.values):
                        if choice in spelling:
                            return spelling.index(choice)
        return None


def label_words(value: str) -> str:
    return value.replace("_", " ").strip()


def _problem(tag: Tag, choices: list[Tag]) -> str | None:
    if tag.get("choice").lower() == "multiple":
        return "allows several answers, which AdaICL does not support. Set choice='single'"
    if tag.get("value"):
        return "takes its options from each task. Remove its value and list fixed Choice tags"
    for attribute in ("perRegion", "perItem"):
        if tag.get(attribute).lower() == "true":
            return f"does not label the whole task. Remove {attribute}"
    if any(choice.within() for choice in choices):
        return "has nested choices. List the Choice tags side by side"
    values = [choice.value for choice in choices]
    if len(set(values)) < max(2, len(values)) or not all(values):
        return "needs at least two Choice tags, each with a value of its own"
    return None
