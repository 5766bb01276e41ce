"""`Number` and `Rating`."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self

from adaicl_backend.json_type import Json
from adaicl_backend.labeling.controls.control import Control, MisfitError
from adaicl_backend.labeling.tags import Tag, UnsupportedConfigError
from adaicl_core.questions import Number, Wording
from adaicl_core.types import Item

_STARS = 5
_LARGEST = 1e100


@dataclass(frozen=True)
class NumberControl(Control):
    """A control whose answer is a number, within its bounds if it has any."""

    low: float
    high: float
    step: float | None

    @classmethod
    def from_tag(cls, tag: Tag, shown: Sequence[Tag]) -> Self:
        def number(attribute: str, default: float) -> float:
            try:
                return float(tag.get(attribute) or default)
            except ValueError:
                return math.nan

        if tag.kind == "rating":
            low, high, step = 1.0, number("maxRating", _STARS), 1.0
        else:
            low, high, step = number("min", -math.inf), number("max", math.inf), number("step", 0)
        if not low < high:
            fix = "a maxRating above 1" if tag.kind == "rating" else "a min below its max"
            raise UnsupportedConfigError(f"The {tag} needs {fix}")
        names = tag.get("name"), tag.get("toName"), tag.kind
        return cls(*names, low, high, step if 0 < step < math.inf else None)

    def question(self, wording: Wording, descriptions: Mapping[str, str]) -> Number:
        return Number(self.low, self.high, self.step, wording=wording)

    def values(self, answer: float, item: Item) -> list[Json]:
        return [{self.kind: self.cell(answer, item)}]

    def cell(self, answer: float, item: Item) -> float:
        return int(answer) if answer % 1 == 0 else answer

    def answer(self, values: Sequence[Any], item: Item) -> float | None:
        number = self._content(values)
        if number is None:
            return None
        if type(number) not in (int, float) or not abs(number) < _LARGEST:
            raise MisfitError("answer", number, "is not a number")
        if not self.low <= number <= self.high:
            raise MisfitError("answer", number, f"is not from {self.low:g} to {self.high:g}")
        return float(number)

    def values_in(self, cell: Any) -> list[Any]:
        if isinstance(cell, str):
            # A decimal comma, unless it could be a separator of thousands.
            is_decimal = len(cell.partition(",")[2].strip()) != 3
            with suppress(ValueError):
                cell = float(cell.replace(",", ".") if is_decimal else cell)
        return [{self.kind: cell}]
