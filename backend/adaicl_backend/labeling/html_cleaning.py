"""Clean HTML as Label Studio's editor does before a browser sees it.

The editor closes open tags by simpler rules than a browser, so in untidy HTML the path to a word
is right only if the page has been through both. Text stays exactly as it is.
"""

import re
from collections import Counter
from collections.abc import Iterator

# A browser that runs scripts takes what is in these for text. Only the editor knows its length.
EMPTIED = ("noscript", "noembed", "noframes", "textarea")

_ATTRIBUTES = r"""(?:=\s*+"[^"]*+"|=\s*+'[^']*+'|[^>])*+"""
_MARKUP = re.compile(
    r"<!--.*?(?:(?<=--)>|\Z)|<[!?][^>]*+>?"
    rf"|<(?P<whole>script|iframe|style|title|{'|'.join(EMPTIED)})(?=[\s>])"
    r".*?(?:</(?P=whole)\s*+>|\Z)"
    rf"|<(?P<end>/?)(?P<name>[a-z][^\s/>]*+){_ATTRIBUTES}>?",
    re.IGNORECASE | re.DOTALL,
)
_KEPT_FRAME = re.compile(
    r"""[^>]*\ssrc=["']?https://((www\.)?youtube(-nocookie)?\.com|youtu\.be)/"""
)
_VOID = "area base basefont br col embed frame hr img input link meta param source track wbr"
_FIELDS = "input option optgroup select button datalist textarea"
_RULES = {
    "p h1 h2 h3 h4 h5 h6 address article aside blockquote details div dl fieldset figcaption "
    "figure footer form header hr main nav ol pre section table ul": "p",
    "select input output button datalist": _FIELDS,
    "tr": "tr th td",
    "th": "th",
    "td": "thead th td",
    "tbody tfoot": "thead tbody",
    "body": "head",
    "li": "li",
    "option": "option",
    "optgroup": "optgroup option",
    "dd dt": "dd dt",
    "rt rp": "rt rp",
}
# The tags that each start tag closes, for as long as one of them is the innermost.
_CLOSES = {name: closed.split() for names, closed in _RULES.items() for name in names.split()}
_CLOSED_AT_ONCE = frozenset(_VOID.split())


def cleaned(markup: str) -> str:
    return "".join(_pieces(markup))


def _pieces(markup: str) -> Iterator[str]:
    opened, at = _OpenTags(), 0
    for found in _MARKUP.finditer(markup):
        yield markup[at : found.start()].replace("<", "&lt;")
        at, name = found.end(), (found["whole"] or found["name"] or "").lower()
        if found["end"]:
            yield opened.end(name)
        elif found["name"]:
            yield opened.start(name, found[0])
        elif name in EMPTIED or (name == "iframe" and _KEPT_FRAME.match(found[0])):
            yield f"<{name}></{name}>"
        elif name in ("style", "title"):
            yield found[0]
    yield markup[at:].replace("<", "&lt;")


class _OpenTags:
    """Each method returns the markup that the editor writes for a tag."""

    def __init__(self) -> None:
        self._names: list[str] = []
        self._counts = Counter[str]()

    def start(self, name: str, tag: str) -> str:
        ends = []
        while self._names and self._names[-1] in _CLOSES.get(name, ()):
            ends.append(self._close())
        is_drawing = name == "svg" or self._counts["svg"] or self._counts["math"]
        if name not in _CLOSED_AT_ONCE and not (is_drawing and tag.endswith("/>")):
            self._names.append(name)
            self._counts[name] += 1
        return "".join(ends) + tag

    def end(self, name: str) -> str:
        if not (count := self._counts[name]):
            return {"p": "<p></p>", "br": "<br>"}.get(name, "")
        ends = []
        while self._counts[name] == count:
            ends.append(self._close())
        return "".join(ends)

    def _close(self) -> str:
        self._counts[name := self._names.pop()] -= 1
        return f"</{name}>"
