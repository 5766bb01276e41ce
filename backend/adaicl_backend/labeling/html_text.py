"""The text that a reader sees in HTML, and where each of its words lies in the editor's page."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import lxml.etree
import lxml.html
from selectolax.lexbor import LexborHTMLParser

from adaicl_backend.labeling.html_cleaning import EMPTIED, cleaned
from adaicl_backend.strings import well_formed
from adaicl_core.types import MAX_CHARACTERS

# Tags cost time, and length does not: a page's text can follow megabytes of scripts and pictures.
_FIRST_TAGS = re.compile(r"[^<]*+(?:<[^<]*+){,200000}+")
_BLOCKS = (
    "address article aside blockquote br button caption center dd details dialog dir div dl dt "
    "fieldset figcaption figure footer form h1 h2 h3 h4 h5 h6 header hgroup hr iframe input legend "
    "li main menu nav ol option p pre search section select summary table td th title tr ul"
)
_BREAKING = frozenset(_BLOCKS.split())
_UNSEEN = frozenset({"script", "style", "template", "iframe", "audio", "video", "canvas", *EMPTIED})
_UNMARKABLE = frozenset({"title", "desc", "select", "datalist"})  # a mouse cannot select their text
_HIDDEN = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
_BOXED = re.compile(r"display\s*:\s*(block|flex|grid|table|list-item)", re.IGNORECASE)
_WORD = re.compile(r"\S+")


def visible_text(markup: str) -> str:
    """On one line."""
    parser = lxml.html.HTMLParser(huge_tree=True)
    page = lxml.html.document_fromstring("<body>" + well_formed(_bounded(markup)), parser)
    lxml.etree.strip_elements(page, lxml.etree.Comment, with_tail=False)
    parts = []  # lxml reads control characters, but refuses to write them into the tree
    for event, node in (walk := lxml.etree.iterwalk(page, ("start", "end"))):
        if _is_unseen(node.tag, node.attrib):
            walk.skip_subtree()
            parts += [node.tail or ""] * (event == "end")
        else:
            is_before_link = event == "end" and node.tag == "a" and _touches_link(node)
            gap = " " * (is_before_link or _is_block(node.tag, node.attrib))
            parts += [gap, (node.text if event == "start" else node.tail) or ""]
    return " ".join("".join(parts).split())


def _bounded(markup: str) -> str:
    return next(_FIRST_TAGS.finditer(markup))[0]


def _touches_link(node: Any) -> bool:
    """The links of a menu are kept apart by its style alone."""
    return not node.tail and (following := node.getnext()) is not None and following.tag == "a"


def _is_unseen(tag: str, attributes: Mapping[str, str | None]) -> bool:
    """Style sheets are not read. The editor drops a `hidden` that has no value."""
    is_hidden = attributes.get("hidden") or _HIDDEN.search(attributes.get("style") or "")
    return tag in _UNSEEN or (bool(is_hidden) and tag not in ("html", "body"))


def _is_block(tag: str, attributes: Mapping[str, str | None]) -> bool:
    return tag in _BREAKING or bool(_BOXED.search(attributes.get("style") or ""))


@dataclass
class TextNode:
    """A run of text between two tags."""

    path: str  # an XPath from the body
    start: int  # how many characters the editor counts before it
    text: str
    is_counted: bool  # if not, `start` leaves out some text whose length only the editor knows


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
        body = LexborHTMLParser(opening + cleaned(_bounded(markup))).body
        self._nodes: list[TextNode] = []
        self._words: list[_Word] = []
        parts, length, counted, gap = list[str](), 0, 0, ""
        is_counted = True
        for path, tag, text, is_seen in _walk(body) if body else ():
            if not text:
                counted, gap = counted + (tag == "br"), "\n" if is_seen else gap
                is_counted &= tag not in EMPTIED
                continue
            self._nodes.append(node := TextNode(path, counted, text, is_counted))
            for word in _WORD.finditer(text) if is_seen else ():
                gap = (gap or " " * bool(word.start())) * bool(parts)
                parts += [gap, word[0]]
                start, gap = length + len(gap), ""
                self._words.append(_Word(start, counted + word.start(), len(word[0]), node))
                if (length := start + len(word[0])) >= MAX_CHARACTERS:
                    break
            counted, gap = counted + len(text), gap or " " * (is_seen and text[-1].isspace())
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


def _walk(body: Any) -> Iterator[tuple[str, str, str, bool]]:
    """Each node's path, name, text and whether it is seen. With no text, a word ends there."""
    stack = [("", body.iter(include_text=True), Counter[str](), True, False)]
    while stack:
        path, children, counts, is_seen, is_block = stack[-1]
        if (child := next(children, None)) is None:
            stack.pop()
            if is_block:
                yield path, "", "", is_seen
            continue
        name = "text()" if child.tag == "-text" else child.tag.lower()
        counts[name] += 1
        own = f"{path}/{name}[{counts[name]}]"
        if child.tag == "-text":
            yield own, name, child.text_content, is_seen
            continue
        attributes = child.attributes
        is_seen = is_seen and name not in _UNMARKABLE and not _is_unseen(name, attributes)
        is_block = _is_block(name, attributes)
        is_next_link = name == "a" and child.prev is not None and child.prev.tag == "a"
        if is_block or is_next_link or name in EMPTIED:
            yield own, name, "", is_seen
        stack.append((own, child.iter(include_text=True), Counter(), is_seen, is_block))
