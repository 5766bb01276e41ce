"""Rows of a file in a random order, for people to label blind, and the sheet that holds them.

The sheet has each text once, and its ids say how it was drawn. So it can be sorted, cut short or
filled in by several people, and no other record of the draw is needed.
"""

import random
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import count
from pathlib import Path
from typing import NamedTuple

from adaicl_backend.errors import AdaICLError
from adaicl_backend.json_type import Json
from adaicl_backend.labeling import Labeling
from adaicl_backend.strings import folded, matching
from adaicl_backend.tables.cells import answer_in
from adaicl_backend.tables.columns import TEXT, Columns, columns_of, free_names
from adaicl_backend.tables.layout import Layout
from adaicl_backend.tables.options import FileOptions
from adaicl_backend.tables.records import Record
from adaicl_backend.tables.rows import Cell, LabelledRecords, Row
from adaicl_core.text.fingerprint import fingerprint
from adaicl_core.types import Answer, Item

MOST_ROWS = 10_000
NO_FIT = "other"  # the answer for a text that none of the classes fits
_ID, _LABEL = "id", "label"
_AS_WRITTEN = FileOptions(no_label="")  # only an empty cell is no answer
_ID_FORM = re.compile(r"a(\d{1,9})-(\d{1,9})-[0-9a-f]{6}")  # the seed, the place and the text


class Drawn(NamedTuple):
    """A row, with the id that its text has in the sheet."""

    id: str
    item: Item
    record: Record


class Sheet(NamedTuple):
    """What people have filled in."""

    path: Path
    seed: int
    rows: Mapping[str, Row]  # by id, with the answers of all lines that have it

    @classmethod
    def read(cls, path: Path) -> "Sheet":
        given, seeds, places = defaultdict[str, list[Cell]](list), set[int](), dict[str, str]()
        for row in LabelledRecords.read(path, [_LABEL], _AS_WRITTEN).rows([_LABEL], None, ()):
            if {"confidence", "unfamiliar"} <= row.data.keys():
                raise AdaICLError(f"{path} holds the labels of adaicl predict, and not people's.")
            name = folded(str(row.data.get(matching(_ID, row.data) or _ID)))
            if parts := _ID_FORM.fullmatch(name):
                seeds.add(int(parts[1]))
                given[name] += row.answers
                places[name] = row.place
            elif row.answers:
                raise AdaICLError(
                    f"{row.place} lacks the id that adaicl audit gave it. Only rows that it drew "
                    "can be audits."
                )
        if len(seeds) != 1:
            raise AdaICLError(f"{path} must hold the rows of one draw by adaicl audit --out.")
        return cls(path, seeds.pop(), {n: Row(places[n], {}, own) for n, own in given.items()})

    @property
    def size(self) -> int:
        return max(map(_place, self.rows))

    def check(self, drawn: Iterable[Drawn]) -> None:
        known = {one.id for one in drawn}
        if stray := next((row for name, row in self.rows.items() if name not in known), None):
            raise AdaICLError(
                f"{stray.place} was not drawn from this input. Give the same files and flags as "
                "then, or draw anew if the rows have changed."
            )

    def reached(self, drawn: Sequence[Drawn]) -> Sequence[Drawn]:
        """The rows up to the last text that has an answer. One before it with none was skipped."""
        answered = (name for name, row in self.rows.items() if row.answers)
        return first_texts(drawn, max(map(_place, answered), default=0))

    def answer(self, one: Drawn, labeling: Labeling) -> Answer | None:
        """None if there is none, or its annotators are tied. It may be `NO_FIT`."""
        if not (row := self.rows.get(one.id)):
            return None
        if labeling.class_names and not labeling.class_name(NO_FIT):
            fitting = [cell for cell in row.answers if folded(str(cell.value)) != NO_FIT]
            if (lead := len(row.answers) - 2 * len(fitting)) >= 0:
                return NO_FIT if lead else None
            row = Row(row.place, row.data, fitting)
        return answer_in(row, labeling, one.item)


def draw(
    records: Iterable[Record], size: int, item_of: Callable[[Record], Item | None], seed: int
) -> list[Drawn]:
    """Up to `MOST_ROWS` of `size` rows, less those with no text. Any start of it is a fair draw."""
    order = dict.fromkeys(random.Random(seed).sample(range(size), min(size, MOST_ROWS)))
    held, places = {at: one for at, one in enumerate(records) if at in order}, dict[Item, int]()
    drawn = []
    for record in map(held.__getitem__, order):
        if item := item_of(record):
            place = places.setdefault(item, len(places) + 1)
            drawn.append(Drawn(f"a{seed}-{place:04}-{fingerprint(item)[:6]}", item, record))
    return drawn


def first_texts(drawn: Sequence[Drawn], texts: int) -> Sequence[Drawn]:
    """The rows before the first one of a further text."""
    return drawn[: next((at for at, one in enumerate(drawn) if _place(one.id) > texts), None)]


def sheet_table(
    drawn: Iterable[Drawn], layout: Layout, earlier: Sheet | None
) -> tuple[Columns, list[Json]]:
    """Nothing but the texts, since any other column could hint at the answer."""
    names, rows = free_names(layout.columns.values(), {_ID, _LABEL}), list[Json]()
    for one in {one.id: one for one in drawn}.values():
        cells = layout.variables(one.record.data)
        own = {names[column]: cells.get(name) for name, column in layout.columns.items()}
        rows += ({_ID: one.id} | own | {_LABEL: label} for label in _given(earlier, one.id))
    return columns_of(rows) | {_LABEL: TEXT}, rows


def unused_sheet() -> Path:
    paths = (Path(f"audit{f'-{number}' * (number > 1)}.xlsx") for number in count(1))
    return next(path for path in paths if not path.exists())


def _given(sheet: Sheet | None, name: str) -> Iterator[object]:
    answers = row.answers if sheet and (row := sheet.rows.get(name)) else []
    yield from [cell.value for cell in answers] or [None]


def _place(name: str) -> int:
    return int(name.split("-")[1])
