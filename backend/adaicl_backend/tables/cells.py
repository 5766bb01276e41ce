"""Read the answer in a file's row, for any kind of task."""

import json
from typing import Any

from adaicl_backend.errors import AdaICLError
from adaicl_backend.labeling import Labeling, MisfitError
from adaicl_backend.labeling.controls import Control
from adaicl_backend.tables.conventions import decoded, spelled
from adaicl_backend.tables.rows import Row
from adaicl_core.records.replies import settled
from adaicl_core.types import Answer, Item


def answer_in(row: Row, labeling: Labeling, item: Item) -> Answer | None:
    """None if nobody answered, or if the row's annotators are tied."""
    control, given = labeling.control, []
    for cell, is_ground_truth, regions in row.answers:
        if regions is not None and not labeling.is_shown(regions):
            continue
        try:
            values = _values(_decoded(cell, control), control)
            # A conditional control that has no value may not have been asked.
            answer = control.answer(values, item) if values or not labeling.conditions else None
        except MisfitError as error:
            is_code = control.label_names and spelled(cell).isdecimal()
            fix = ". If numbers stand for labels, give each Choice its number as alias."
            raise AdaICLError(f"{row.place} has {error}{fix if is_code else ''}") from None
        if answer is not None:
            given.append((answer, is_ground_truth))
    return settled(given) if given else None


def one_label(place: str, cell: Any) -> str | None:
    """Without a config, an answer can only be one label."""
    match decoded(cell):
        case []:
            return None
        case [{"choices": [name]}] | {"choices": [name]} | [name] | name if not isinstance(
            name, list | dict
        ):
            return spelled(name)
    raise AdaICLError(
        f"{place} has the answer {json.dumps(cell)[:80]}, which is not one label. "
        "Other kinds of answer need --config."
    )


def _decoded(cell: Any, control: Control) -> Any:
    """A written answer may look like a list itself."""
    value = decoded(cell)
    is_region = isinstance(value, dict) and isinstance(value.get("text"), list)
    return value if control.kind != "textarea" or is_region else cell


def _values(cell: Any, control: Control) -> list[Any]:
    """Label Studio's exports hold the regions' values as they are."""
    values = [cell] if isinstance(cell, dict) else cell
    is_list = isinstance(values, list)
    if is_list and all(isinstance(one, dict) and control.key in one for one in values):
        return list(values)
    return control.values_in(cell)
