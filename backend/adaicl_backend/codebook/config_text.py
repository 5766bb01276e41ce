"""Edit the classes in a labeling config's text, and leave every other character as it is."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple
from xml.sax.saxutils import escape

from adaicl_backend.errors import AdaICLError
from adaicl_backend.labeling.tags import Tag, parse_tags

_QUOTED = r"""(?:"[^"]*"|'[^']*')"""
_MARKUP = re.compile(
    rf"""<!--.*?-->|<!\[CDATA\[.*?\]\]>|<[?!].*?>|(?P<tag><(?:[^>"']|{_QUOTED})*>)""", re.DOTALL
)
_ATTRIBUTE = re.compile(rf"\s+([^\s=]+)\s*=\s*({_QUOTED})")
_NAME = re.compile(r"<[^\s/>]+")


class _Splice(NamedTuple):
    """New text for a stretch of the config."""

    start: int
    end: int
    text: str


class ConfigText:
    """One control of a config, with the place of each tag in the text."""

    def __init__(self, config: str, control: str) -> None:
        self._config, self._control, tags = config, control, parse_tags(config)
        self._places = dict(zip(tags, _places(config), strict=True))
        own = [tag for tag in tags if tag.get("name") == control and tag.get("toName")]
        self._choices: dict[str, list[Tag]] = {}  # a choice may be listed twice
        for tag in (one for outer in own for one in outer.within() if one.kind == "choice"):
            line = [*(up for up in tag.above() if up.kind == "choice"), tag]
            self._choices.setdefault(" / ".join(one.value for one in line), []).append(tag)

    def tag(self, name: str) -> Tag:
        if name not in self._choices:
            raise AdaICLError(
                f"The control '{self._control}' has no class '{name}' in the labeling config."
            )
        return self._choices[name][0]

    def source(self, name: str) -> str:
        return self._config[slice(*self._places[self.tag(name)])]

    def replaced(self, old: Sequence[str], new: Mapping[str, str]) -> str:
        """The config with the `new` tags, by class, where the first of `old` was, or else last."""
        indent = self._indent(first := self.tag(old[0] if old else [*self._choices][-1]))
        start, end = self._places[first]
        splices = [*self._conditions(old, list(new))]
        if not old:
            splices.append(_Splice(end, end, "".join(indent + tag for tag in new.values())))
        elif new:
            splices.append(_Splice(start, end, indent.join(new.values())))
        for name in old:
            for tag in {self.tag(name), *self._choices[name]} - ({first} if new else set()):
                start, end = self._places[tag]
                splices.append(_Splice(start - len(self._indent(tag)), end, ""))
        config = self._config
        for start, end, text in sorted(splices, reverse=True):
            config = config[:start] + text + config[end:]
        return config

    def _indent(self, tag: Tag) -> str:
        """The line break and the spaces before it."""
        before = self._config[: self._places[tag][0]]
        lines = before[len(before.rstrip()) :].splitlines(keepends=True)
        return "".join(lines[-2:]).lstrip(" \t") if len(lines) > 1 else "".join(lines)

    def _conditions(self, old: Sequence[str], new: Sequence[str]) -> Iterable[_Splice]:
        """What is shown for an old class is shown for the new ones."""
        for tag, (start, end) in self._places.items():
            wanted = tag.get("whenChoiceValue").split(",")
            if tag.get("whenTagName") != self._control or {*wanted}.isdisjoint(old) or old == new:
                continue
            if missing := [name for name in old if name not in wanted]:
                raise AdaICLError(
                    f"The {tag} is shown for some of these classes and not for '{missing[0]}', so "
                    "their answers differ in what was asked. Put all of them, or none, in its "
                    "whenChoiceValue first."
                )
            if any("," in name for name in new):
                raise AdaICLError(f"The {tag} lists this class, so its name cannot hold a comma.")
            names = dict.fromkeys(name for one in wanted for name in (new if one in old else [one]))
            opening = _opening(self._config[start:end])
            if names:
                text = with_attribute(opening, "whenChoiceValue", ",".join(names))
                yield _Splice(start, start + len(opening), text)


def with_attribute(source: str, name: str, value: str) -> str:
    """`source` is a tag's XML. An empty value takes the attribute away."""
    quoted = '"' + escape(value, {'"': "&quot;"}) + '"'
    opening = _opening(source)
    attributes = list(_ATTRIBUTE.finditer(opening))
    if found := next((one for one in attributes if one[1].lower() == name.lower()), None):
        start = found.start(2) if value else found.start()
        return source[:start] + quoted * bool(value) + source[found.end() :]
    last = attributes[-1] if attributes else _NAME.match(opening)
    assert last
    return source[: last.end()] + f" {name}={quoted}" * bool(value) + source[last.end() :]


def with_value(source: str, value: str) -> str:
    """For a choice that holds no other. Text inside it would stand for its value."""
    opening = _opening(source)
    return with_attribute(opening if opening == source else opening[:-1] + "/>", "value", value)


def _opening(source: str) -> str:
    found = _MARKUP.match(source)
    assert found
    return found[0]


def _places(config: str) -> list[tuple[int, int]]:
    """Where each element starts and ends, in the order of their starts. The XML is well formed."""
    places, unclosed = list[tuple[int, int]](), list[int]()
    for found in (one for one in _MARKUP.finditer(config) if one["tag"]):
        if found[0].startswith("</"):
            at = unclosed.pop()
            places[at] = places[at][0], found.end()
        else:
            unclosed += [len(places)] * (not found[0].endswith("/>"))
            places.append(found.span())
    return places
