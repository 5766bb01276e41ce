"""A labeling config as a flat list of tags, in the order that the annotator sees them."""

import io
from collections.abc import Mapping
from dataclasses import dataclass, field
from xml.etree.ElementTree import Element, ParseError

from defusedxml import ElementTree

from adaicl_backend import limits
from adaicl_backend.errors import AdaICLError


class UnsupportedConfigError(AdaICLError):
    """The message is shown in Label Studio's dialog, and says what to change."""


@dataclass(frozen=True)
class Tag:
    """The editor ignores letter case in the names of tags and attributes, and so do we."""

    element: Element
    parents: Mapping[Element, Element] = field(compare=False, repr=False)

    @property
    def kind(self) -> str:
        return self.element.tag.lower()

    @property
    def value(self) -> str:
        return self.get("value") or (self.element.text or "").strip()

    @property
    def is_nested(self) -> bool:
        """Whether its choices may hold choices."""
        return self.kind == "taxonomy" or self.is_on("allowNested")

    def get(self, attribute: str) -> str:
        values = (
            value for name, value in self.element.items() if name.lower() == attribute.lower()
        )
        return next(values, "")

    def is_on(self, attribute: str) -> bool:
        return self.get(attribute).lower() == "true"

    def is_inside(self, class_name: str) -> bool:
        """Whether it, or a tag that holds it, has this className."""
        return any(class_name in one.get("className").split() for one in (*self.above(), self))

    def within(self) -> list["Tag"]:
        return [Tag(inner, self.parents) for inner in self.element.iter()][1:]

    def above(self) -> list["Tag"]:
        """The tags that hold this one, outermost first."""
        line = [self.element]
        while line[-1] in self.parents:
            line.append(self.parents[line[-1]])
        return [Tag(outer, self.parents) for outer in line[:0:-1]]

    def __str__(self) -> str:
        name = self.get("name")
        return f"{self.element.tag} tag '{name}'" if name else f"{self.element.tag} tag"


def check_limit(what: str, found: int, most: int) -> None:
    limits.check(what, found, most, UnsupportedConfigError)


def parse_tags(config: str) -> list[Tag]:
    check_limit("The labeling config's length", len(config), limits.CONFIG_CHARACTERS)
    depth = tags = 0
    try:
        for event, _ in (
            events := ElementTree.iterparse(io.StringIO(config.strip()), ("start", "end"))
        ):
            depth, tags = (depth + 1, tags + 1) if event == "start" else (depth - 1, tags)
            check_limit("The labeling config's nesting", depth, limits.CONFIG_DEPTH)
            check_limit("The labeling config's number of tags", tags, limits.CONFIG_TAGS)
    except (ParseError, ValueError) as error:
        raise UnsupportedConfigError(
            f"The labeling config is not plain XML ({error}). Correct it under Labeling Interface"
        ) from None
    root = events.root
    parents = {child: parent for parent in root.iter() for child in parent}
    return [Tag(element, parents) for element in root.iter()]
