"""Draw the PRISMA 2020 flow diagram as far as screening, as an SVG file that stands alone."""

from base64 import b64encode
from collections.abc import Mapping
from textwrap import wrap
from typing import NamedTuple
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from adaicl_backend.screening.flow import Flow
from adaicl_backend.strings import printable

_WIDTH, _BOX, _LEFT, _RIGHT = 790, 340, 52, 440
_LINE, _PADDING, _GAP, _CHARACTERS = 19, 12, 34, 38
_MOST_PARTS = 15  # in a box; the table has them all


class Box(NamedTuple):
    """A count, and the counts that make it up."""

    title: str
    total: int
    parts: Mapping[str, int] = {}


def flow_boxes(flow: Flow, has_stopped: bool) -> list[tuple[Box, list[Box]]]:
    """Each step, with what leaves the flow there."""
    unscreened = "Not screened, as the stopping rule was met" if has_stopped else "Not screened yet"
    removed = {"Duplicate records": flow.duplicates, unscreened: flow.unscreened}
    removed |= {"Removed for other reasons": flow.deleted} if flow.deleted else {}
    leaving = [Box("Records excluded", sum(flow.excluded.values()), flow.excluded)]
    if flow.undecided:
        leaving += [
            Box("Records with no final decision", sum(flow.undecided.values()), flow.undecided)
        ]
    sources = {one.name: one.records for one in flow.sources}
    how = {"Known beforehand": flow.known, "Found by screening": flow.included - flow.known}
    return [
        (
            Box("Records identified", flow.identified, sources),
            [Box("Records removed before screening", sum(removed.values()), removed)],
        ),
        (Box("Records screened", flow.screened), leaving),
        (Box("Reports sought for retrieval", flow.included, how if flow.known else {}), []),
    ]


def svg_address(steps: list[tuple[Box, list[Box]]]) -> str:
    """The file as its own address, so that it needs no server."""
    return f"data:image/svg+xml;base64,{b64encode(_drawn(steps)).decode()}"


def _drawn(steps: list[tuple[Box, list[Box]]]) -> bytes:
    svg = Element("svg", {"font-family": "Arial, sans-serif", "font-size": "13.5"})
    _add(svg, "rect", width="100%", height="100%", fill="#fff")
    _add(svg, "rect", x=_LEFT, y=10, width=_RIGHT + _BOX - _LEFT, height=32, rx=8, fill="#ffc000")
    _heading(
        svg,
        "Identification of studies via databases and registers",
        x=(_LEFT + _RIGHT + _BOX) / 2,
        y=31,
    )
    tops, above = [56], None
    for step, leaving in steps:
        top, middle = tops[-1], _LEFT + _BOX / 2
        if above:
            _arrow(svg, f"M{middle} {above}V{top}", middle, top, turn=90)
        above, bottom = _box(svg, step, _LEFT, top), top
        for box in leaving:
            level, start = bottom + _PADDING + _LINE / 2, top + _PADDING + _LINE / 2
            line = f"M{_LEFT + _BOX} {start}H{(_LEFT + _BOX + _RIGHT) / 2}V{level}H{_RIGHT}"
            _arrow(svg, line, _RIGHT, level, turn=0)
            bottom = _box(svg, box, _RIGHT, bottom) + _PADDING
        tops.append(max(above, bottom - _PADDING, top + 110 * (len(tops) == 1)) + _GAP)
    for name, top, end in ("Identification", tops[0], tops[1]), ("Screening", tops[1], tops[-1]):
        _add(svg, "rect", x=10, y=top, width=30, height=end - _GAP - top, rx=8, fill="#9dc3e6")
        _heading(svg, name, transform=f"translate(30 {(top + end - _GAP) / 2}) rotate(-90)")
    height = tops[-1] - _GAP + 10
    svg.attrib |= {"width": str(_WIDTH), "height": str(height), "viewBox": f"0 0 {_WIDTH} {height}"}
    svg.set("xmlns", "http://www.w3.org/2000/svg")
    return ElementTree.tostring(svg, encoding="unicode").encode()


def _box(svg: Element, box: Box, x: int, top: int) -> int:
    """Returns where it ends."""
    parts = list(box.parts.items())
    if len(parts) > _MOST_PARTS:
        parts[_MOST_PARTS:] = [("All others", sum(count for _, count in parts[_MOST_PARTS:]))]
    lines = [(line, True) for line in _lines(box.title, box.total)]
    lines += [(line, False) for part in parts for line in _lines(*part)]
    height = len(lines) * _LINE + 2 * _PADDING
    _add(svg, "rect", x=x, y=top, width=_BOX, height=height, fill="#fff", stroke="#000")
    for number, (line, is_title) in enumerate(lines, 1):
        left, base = x + _PADDING * (2 - is_title), top + _PADDING + number * _LINE - 5
        _add(svg, "text", x=left, y=base, font_weight="bold" if is_title else "normal").text = line
    return top + height


def _lines(name: str, count: int) -> list[str]:
    return wrap(f"{printable(name)[:200]} (n\u00a0=\u00a0{count:,})", _CHARACTERS)


def _arrow(svg: Element, line: str, x: float, y: float, turn: int) -> None:
    _add(svg, "path", d=line, fill="none", stroke="#000")
    _add(svg, "path", d="M0 0L-9 -4V4Z", transform=f"translate({x} {y}) rotate({turn})")


def _heading(svg: Element, text: str, **place: object) -> None:
    _add(svg, "text", text_anchor="middle", font_weight="bold", **place).text = text


def _add(svg: Element, tag: str, **attributes: object) -> Element:
    return SubElement(svg, tag, {n.replace("_", "-"): str(one) for n, one in attributes.items()})
