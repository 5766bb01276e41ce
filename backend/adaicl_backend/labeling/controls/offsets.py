"""Turn a span of a field's text into the editor's offsets, and back.

In a `Text` the editor counts code points, as we do. Within a turn or a text node it counts UTF-16
units, of which an emoji has two. But on a page whose shown text differs from its markup, as under
a style for capitals, it loses track and counts an emoji once. Its count from the top stays right.
"""

from collections.abc import Iterator
from typing import Any

from adaicl_backend.json_type import Json
from adaicl_backend.labeling.field_texts import DialogueText, HtmlText


def regions(text: str, start: int, end: int) -> Iterator[Json]:
    """The values that mark a span, less its labels. In a dialogue there is one for each turn."""
    if isinstance(text, DialogueText):
        for turn, first, last in in_turns(text, start, end):
            said = text[slice(*text.turns[turn])]
            offsets = {"startOffset": _units(said[:first]), "endOffset": _units(said[:last])}
            yield {"start": str(turn), "end": str(turn), **offsets, "text": said[first:last]}
    elif isinstance(text, HtmlText):
        (head, before), (tail, last_at) = text.page.place(start), text.page.place(end - 1)
        counts = {"start": head.start + before, "end": tail.start + last_at + 1}
        if _follows_emoji(text, start, end):
            counts["calculated"] = True  # else the editor goes by the paths
        yield {
            "start": head.path,
            "end": tail.path,
            "startOffset": _units(head.text[:before]),
            "endOffset": _units(tail.text[: last_at + 1]),
            **({"globalOffsets": counts} if tail.is_counted else {}),
            "text": text[start:end],
        }
    else:
        yield {"start": start, "end": end, "text": text[start:end]}


def is_unambiguous(text: str, start: int, end: int) -> bool:
    """Whether the editor is sure to find a span where we mean it."""
    if not isinstance(text, HtmlText):
        return True
    return text.page.place(end - 1)[0].is_counted or not _follows_emoji(text, start, end)


def _follows_emoji(text: HtmlText, start: int, end: int) -> bool:
    """Within its own text nodes."""
    (head, before), (tail, last_at) = text.page.place(start), text.page.place(end - 1)
    passed = head.text[:before] + tail.text[: last_at + 1]
    return _units(passed) > len(passed)


def in_turns(text: DialogueText, start: int, end: int) -> Iterator[tuple[int, int, int]]:
    """Each turn that a span touches, with the span's start and end in that turn's words."""
    for turn, (first, last) in enumerate(text.turns):
        if max(start, first) < min(end, last):
            yield turn, max(start, first) - first, min(end, last) - first


def places(text: str, value: Any) -> Iterator[tuple[int, int]]:
    """The starts and ends in `text` that a region's value may mean, the surest first."""
    match value:
        case {"start": start, "end": end, "startOffset": int(first), "endOffset": int(last)}:
            ends = _position(text, str(start), first), _position(text, str(end), last)
            if ends[0] is not None and ends[1] is not None:
                yield ends[0], ends[1]
            if isinstance(text, HtmlText):
                head, tail = text.page.node_at(str(start)), text.page.node_at(str(end))
                if head and tail:  # with each emoji counted once
                    yield (
                        text.page.position(head.start + first),
                        text.page.position(tail.start + last),
                    )
        case {"turn": int(turn), "start": int(start), "end": int(end)}:  # as our exports have it
            if isinstance(text, DialogueText) and 0 <= turn < len(text.turns):
                yield text.turns[turn][0] + start, text.turns[turn][0] + end
        case {"start": int(start), "end": int(end)}:
            yield start, end
    match value:
        case {"globalOffsets": {"start": int(start), "end": int(end)}} if isinstance(
            text, HtmlText
        ):
            yield text.page.position(start), text.page.position(end)
    match value:
        # The editor may have mended broken HTML in another way than we did.
        case {"text": str(quoted)} if isinstance(text, HtmlText) and text.count(quoted) == 1:
            yield text.index(quoted), text.index(quoted) + len(quoted)


def _position(text: str, holder: str, units: int) -> int | None:
    """`holder` is a turn's number or a node's path."""
    if isinstance(text, DialogueText) and holder.isdecimal() and int(holder) < len(text.turns):
        first, last = text.turns[int(holder)]
        return first + _characters(text[first:last], units)
    if isinstance(text, HtmlText) and (node := text.page.node_at(holder)):
        return text.page.position(node.start + _characters(node.text, units))
    return None


def _units(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2


def _characters(text: str, units: int) -> int:
    return len(text.encode("utf-16-le")[: 2 * max(units, 0)].decode("utf-16-le", errors="ignore"))
