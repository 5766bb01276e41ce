"""A config can name a task's field only in ASCII letters and digits. Any other column that it
shows is copied to a field whose name spells the column's."""

import re

from adaicl_backend.bibliography.paper import RECORDS, SHOWN
from adaicl_backend.json_type import Json

_PREFIX = "adaicl_"


def variable_for(column: str) -> str:
    if re.fullmatch(r"[A-Za-z]\w*", column, re.ASCII) and not column.startswith(_PREFIX):
        return column
    return _PREFIX + re.sub("[^A-Za-z0-9]", lambda found: f"_{ord(found[0]):x}_", column)


def column_for(variable: str) -> str:
    spelt = variable.removeprefix(_PREFIX)
    column = re.sub("_([0-9a-f]{1,5})_", lambda found: chr(int(found[1], 16)), spelt)
    return column if variable_for(column) == variable else variable


def without_copies(data: Json) -> Json:
    """And without the other fields that a task has only for our use."""
    copies = {n for n in data if n.startswith(_PREFIX) and n != column_for(n) in data}
    copies |= {RECORDS, SHOWN}
    return {name: cell for name, cell in data.items() if name not in copies}
