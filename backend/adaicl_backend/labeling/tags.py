"""A labeling config as a flat list of tags, in the order that the annotator sees them."""

from dataclasses import dataclass
from xml.etree.ElementTree import Element, ParseError

from defusedxml import ElementTree

from adaicl_backend.errors import AdaICLError


class UnsupportedConfigError(AdaICLError):
    """The message is shown in Label Studio's dialog, and says what to change."""


@dataclass(frozen=True)
class Tag:
    """The editor ignores letter case in the names of tags and attributes, and so do we."""

    element: Element

    @property
    def kind(self) -> str:
        return self.element.tag.lower()

    @property
    def value(self) -> str:
        return self.get("value") or (self.element.text or "").strip()

    def get(self, attribute: str) -> str:
        values = (
            value for name, value in self.element.items() if name.lower() == attribute.lower()
        )
        return next(values, "")

    def within(self) -> list["Tag"]:
        return [Tag(element) for element in self.element.iter() if element is not self.element]

    def __str__(self) -> str:
        name = self.get("name")
        return f"{self.element.tag} tag '{name}'" if name else f"{self.element.tag} tag"


def parse_tags(config: str) -> list[Tag]:
    try:
        return [Tag(element) for element in ElementTree.fromstring(config.strip()).iter()]
    except (ParseError, ValueError) as error:
        raise UnsupportedConfigError(
            f"The labeling config is not plain XML ({error}). Correct it under Labeling Interface"
        ) from None
