"""Each class's share of a project, as a whole or by a column of its tasks."""

import json
from collections import defaultdict
from itertools import islice
from typing import Any

from adaicl_backend.errors import AdaICLError
from adaicl_backend.json_type import Json
from adaicl_backend.project.learning.snapshot import Snapshot
from adaicl_backend.strings import matching

MOST_GROUPS = 50
_ROWS_SEEN = 1000
_NO_VALUE = "(none)"


def shares_by(now: Snapshot, column: str) -> dict[str, Json]:
    """For each value of a column of the task data, its `tasks` and their `shares`."""
    review = now.study.review
    item_of = (review.records.replies.tasks if review else now.texts).item_of
    found = groups({task: row for task, row in now.texts.data.items() if item_of.get(task)}, column)
    if not (review and review.shares):
        return {}
    return {
        name: {"tasks": len(own), "shares": review.shares_of(own)} for name, own in found.items()
    }


def columns_to_count_by(now: Snapshot) -> list[str]:
    """Those with a few values that recur. Any other would put single tasks into a report."""
    rows = [row for row in islice(now.texts.data.values(), _ROWS_SEEN) if isinstance(row, dict)]
    texts = {
        text.strip()
        for item in islice(now.texts.item_of.values(), _ROWS_SEEN)
        for text in item or ()
    }
    values = defaultdict[str, set[str]](set)
    for name, value in (cell for row in rows for cell in row.items()):
        if len(values[name]) <= MOST_GROUPS:
            values[name].add(_shown(value))
    most = min(MOST_GROUPS, len(rows) // 2) if now.labeling.class_names else 0
    return [name for name, own in values.items() if len(own) <= most and not own & texts]


def groups(rows: dict[int, Any], column: str) -> dict[str, list[int]]:
    """The rows that have each value of the column, which may be named in any letter case."""
    known = list({name: None for row in rows.values() if isinstance(row, dict) for name in row})
    if (spelled := matching(column, known)) is None:
        raise AdaICLError(f"There is no column '{column}'. The columns are: {', '.join(known)}.")
    found = defaultdict[str, list[int]](list)
    for number, row in rows.items():
        found[_shown(row.get(spelled) if isinstance(row, dict) else None)].append(number)
    if len(found) > MOST_GROUPS:
        raise AdaICLError(
            f"The column '{spelled}' has {len(found):,} different values. Classes can be counted "
            f"by one with at most {MOST_GROUPS}."
        )
    # Whole numbers come first, in their own order.
    return dict(sorted(found.items(), key=lambda one: (_number(one[0]), one[0])))


def _shown(value: Any) -> str:
    """Label Studio reads a CSV column of years with a gap in it as 2020.0."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    text = value.strip() if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return text if text and value is not None else _NO_VALUE


def _number(text: str) -> float:
    return float(text) if text.isdecimal() else float("inf")
