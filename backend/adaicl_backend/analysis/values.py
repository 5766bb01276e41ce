"""Read a column of the tasks as numbers or as groups."""

import re
from collections.abc import Collection
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from adaicl_backend.errors import AdaICLError
from adaicl_backend.tables.columns import as_text

_MISSING = {"na", "n/a", "#n/a", "nan", "null", "none", ".", "-"}  # a group may be called so
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?", re.IGNORECASE)
_DATES = "ISO8601", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d %B %Y", "%B %d, %Y"
_FIGURES = re.compile(r"[-+$€£]?\d[\d\s.,:/%TZ+-]*")


def cell_text(cell: Any) -> str | None:
    """Label Studio reads a CSV column of years with a gap in it as 2020.0."""
    is_whole = isinstance(cell, float) and cell.is_integer()
    return (as_text(int(cell) if is_whole else cell) or "").strip() or None


def as_numbers(column: str, texts: Collection[str], is_needed: bool) -> dict[str, float] | None:
    """For each of a column's texts that is not missing. A date is a year with a fraction.

    None if they are names of groups. One stray word must not turn each year into a group.
    """
    given = [text for text in texts if text.casefold() not in _MISSING]
    if not (others := [text for text in given if not _NUMBER.fullmatch(text)]):
        return {text: float(text) for text in given}
    if len(others) == len(given) and (years := _as_years(column, given)):
        return years
    if not is_needed and sum(map(bool, map(_FIGURES.fullmatch, given))) <= len(given) / 2:
        return None
    example = next((text for text in others if not _FIGURES.fullmatch(text)), others[0])
    raise AdaICLError(
        f"The column '{column}' holds '{example[:50]}', so it is neither all numbers such as 1.5 "
        f"nor all dates such as 2019-03-20. Mend or empty such cells, or write C({column}) to "
        "compare its values as groups."
    )


def in_order(groups: Collection[str]) -> list[str]:
    """Numbers come first, in their own order."""
    return sorted(groups, key=lambda one: (float(one) if _NUMBER.fullmatch(one) else np.inf, one))


def _as_years(column: str, texts: list[str]) -> dict[str, float] | None:
    readings = []
    for form in _DATES if all(re.search(r"\d{4}", text) for text in texts) else ():
        with suppress(ValueError):
            readings.append(pd.to_datetime(texts, format=form, utc=True))
    if not readings:
        return None
    dates = readings[0]
    if not dates.equals(readings[-1]):
        raise AdaICLError(
            f"In the column '{column}', either the day or the month could come first. Write its "
            "dates as 2019-03-20."
        )
    days = dates.day_of_year - 1 + (dates - dates.normalize()) / pd.Timedelta(days=1)
    return dict(zip(texts, dates.year + days / (365 + dates.is_leap_year), strict=True))
