"""The text that a reader sees in HTML, and where each of its words lies in the editor's page."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import lxml.etree
import lxml.html
from selectolax.lexbor import LexborHTMLParser

from adaicl_backend.strings import well_formed

_MAX_MARKUP_CHARACTERS = 1_000_000
_BLOCKS = "p div br li tr td th h1 h2 h3 h4 h5 h6 dt dd pre blockquote section title"
_REMOVED = ("script", "iframe", "-comment")  # by the editor, before the browser sees the page
_BREAKING, _UNSEEN = frozenset(_BLOCKS.split()), ("style", "title", "noscript")
_WORD = re.compile(r"\S+")


def visible_text(markup: str) -> str:
    """On one line."""
    page = lxml.html.document_fromstring("<body>" + well_formed(markup[:_MAX_MARKUP_CHARACTERS]))
    lxml.etree.strip_elements(page, "script", "style", lxml.etree.Comment, with_tail=False)
    parts = []  # lxml reads control characters, but refuses to write them into the tree
    for event, node in lxml.etree.iterwalk(page, ("start", "end")):
        parts += [
            " " * (node.tag in _BREAKING),
            (node.text if event == "start" else node.tail) or "",
        ]
    return " ".join("".join(parts).split())


@dataclass
class TextNode:
    """A run of text between two tags."""

    path: str  # an XPath from the body
    start: int  # how many characters the editor counts before it
    text: str


class _Word(NamedTuple):
    """Where one word lies in the page's text and in the editor's."""

    start: int  # in the page's text
    counted: int  # the same place, as the editor counts
    length: int
    node: TextNode


class Page:
    """Parsed as a browser would, since offsets depend on the tags that a browser adds or closes.

    The editor counts every character of every text node, and one for each line break tag.
    """

    def __init__(self, markup: str, is_inline: bool = False) -> None:
        opening = "<!doctype html><body>" if is_inline else "<!doctype html>"
        body = LexborHTMLParser(opening + markup[:_MAX_MARKUP_CHARACTERS]).body
        self._nodes: list[TextNode] = []
        self._words: list[_Word] = []
        parts, length, counted, gap = list[str](), 0, 0, ""
        for path, tag, text in _walk(body) if body else ():
            if not text:
                counted, gap = counted + (tag == "br"), "\n"
                continue
            self._nodes.append(node := TextNode(path, counted, text))
            for word in () if tag in _UNSEEN else _WORD.finditer(text):
                gap = (gap or " " * bool(word.start())) * bool(parts)
                parts += [gap, word[0]]
                start, gap = length + len(gap), ""
                self._words.append(_Word(start, counted + word.start(), len(word[0]), node))
                length = start + len(word[0])
            counted, gap = counted + len(text), gap or " " * text[-1].isspace()
        self.text = "".join(parts)  # with a line for each block

    def place(self, at: int) -> tuple[TextNode, int]:
        """The node that holds a character of `text`, and the character's offset in it."""
        word = self._words[bisect_right(self._words, at, key=lambda one: one.start) - 1]
        return word.node, word.counted - word.node.start + at - word.start

    def node_at(self, path: str) -> TextNode | None:
        """For an element, its first text node."""
        inside = path.rstrip("/") + "/"
        return next((n for n in self._nodes if n.path == path or n.path.startswith(inside)), None)

    def position(self, counted: int) -> int:
        """Where an offset of the editor's lies in `text`."""
        if not (before := bisect_right(self._words, counted, key=lambda one: one.counted)):
            return 0
        word = self._words[before - 1]
        return word.start + min(counted - word.counted, word.length)


def _walk(body: Any) -> Iterator[tuple[str, str, str]]:
    """Each text node's path, parent and text; and with no text, where a block begins or ends."""
    stack = [("", "body", _children(body), Counter[str]())]
    while stack:
        path, parent, children, seen = stack[-1]
        if (child := next(children, None)) is None:
            stack.pop()
            if parent in _BREAKING:
                yield path, "", ""
            continue
        name = "text()" if isinstance(child, str) else child.tag
        seen[name] += 1
        own = f"{path}/{name}[{seen[name]}]"
        if isinstance(child, str):
            yield own, parent, child
            continue
        if name in _BREAKING:
            yield own, name, ""
        stack.append((own, name, _children(child), Counter()))


def _children(element: Any) -> Iterator[Any]:
    """Elements and texts. The texts on both sides of what the editor removes become one."""
    text, child = "", element.child
    while child is not None:
        if child.tag == "-text":
            text += child.text_content
        elif child.tag not in _REMOVED:
            yield from (text, child) if text else (child,)
            text = ""
        child = child.next
    if text:
        yield text
