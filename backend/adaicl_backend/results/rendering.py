"""The templates that the dashboard and the report share, and a table's way from HTML to CSV."""

import math
from base64 import b64encode
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any

from jinja2 import PackageLoader
from selectolax.lexbor import LexborHTMLParser, LexborNode

from adaicl_backend.results.flow_diagram import flow_boxes, svg_address
from adaicl_backend.tables.columns import TEXT
from adaicl_backend.tables.writing import encoded
from adaicl_core.analysis.wording import written
from adaicl_core.review.audits import LABELS_BEFORE_AUDITS, LEAST_AUDITS
from adaicl_core.review.words import counted, exact_percent, percent, quoted

TEMPLATES = PackageLoader("adaicl_backend.results")
_STEPS, _MOST_TICKS = [one * 10.0**power for power in range(-2, 9) for one in (1, 2, 5)], 6


def csv_address(headings: Sequence[str], body: str) -> str:
    """A table's rows as a file that is its own address, so that it needs no server.

    A cell gives its text, or the values of its `data` elements. A column with no heading is left
    out.
    """
    tree = LexborHTMLParser(f"<table>{body}</table>".encode(errors="replace"))
    names = [
        f"{one} ({at + 1})" if one in headings[:at] else one for at, one in enumerate(headings)
    ]
    rows = [
        {
            name: value
            for heading, cell, unique in zip(headings, row.css("th, td"), names, strict=False)
            if heading
            for name, value in _values(unique, cell)
        }
        for row in tree.css("tr")
    ]
    # The fullest row first, so that an interval's ends stand beside its estimate.
    columns = {name: TEXT for row in sorted(rows, key=len, reverse=True) for name in row}
    return f"data:text/csv;base64,{b64encode(b''.join(encoded('csv', columns, rows))).decode()}"


def _values(heading: str, cell: LexborNode) -> Iterator[tuple[str, str | None]]:
    if not (found := cell.css("data")):
        yield heading, " ".join(cell.text().split())
    for one in found:
        part = one.attributes.get("data-part")
        yield f"{heading}, {part}" if part else heading, one.attributes["value"]


def ticks(most: float, are_shares: bool) -> list[float]:
    """Round numbers for an axis that begins at 0."""
    step = next(one for one in _STEPS if most / one <= _MOST_TICKS and (are_shares or one >= 1))
    return [at * step for at in range(int(most / step + 1e-9) + 1)]


def ticks_between(least: float, most: float) -> list[tuple[float, str]]:
    """Round numbers for any axis: each one's place from 0 to 1, and its text."""
    power = 10.0 ** math.floor(math.log10((most - least) / _MOST_TICKS))
    step = next(power * one for one in (1, 2, 5, 10) if (most - least) / power <= one * _MOST_TICKS)
    found = (at * step for at in range(math.ceil(least / step), math.floor(most / step) + 1))
    return [((one - least) / (most - least), f"{one:.10g}") for one in found]


def pairs(rows: Iterable[Any], x: str, y: str) -> list[tuple[float, float]]:
    return [(getattr(row, x), getattr(row, y)) for row in rows]


def rises(counts: Sequence[int]) -> list[tuple[int, int]]:
    """Where a running count goes up, and to what."""
    return [(at, new) for at, (old, new) in enumerate(pairwise([0, *counts]), 1) if new != old]


def stairs(points: Sequence[tuple[float, float]], end: float) -> list[tuple[float, float]]:
    """The corners of a line that begins at zero, and steps up at each point."""
    found = [(0.0, 0.0)]
    for x, y in points:
        found += [(x, found[-1][1]), (x, y)]
    return [*found, (end, found[-1][1])]


_FUNCTIONS = (
    csv_address,
    svg_address,
    flow_boxes,
    ticks,
    ticks_between,
    pairs,
    rises,
    stairs,
    counted,
    exact_percent,
    quoted,
    written,
)
GLOBALS = {one.__name__: one for one in _FUNCTIONS} | {
    "as_percent": percent,
    "least_audits": LEAST_AUDITS,
    "labels_before_audits": LABELS_BEFORE_AUDITS,
}
