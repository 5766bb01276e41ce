"""How a file's rows become items. A tuned model keeps one, to read new files the same way."""

import re
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from pydantic import BaseModel

from adaicl_backend.datasets.files import Row
from adaicl_backend.errors import AdaICLError
from adaicl_backend.json_type import Json
from adaicl_backend.labeling import Form, Guidance, parse_config
from adaicl_backend.labeling.controls.control import folded
from adaicl_core.types import Item


class Layout(BaseModel):
    config: str
    control: str
    columns: dict[str, str]  # for each variable that the config reads

    @classmethod
    def of(cls, config: str, form: Form) -> "Layout":
        roots = {_root(name): _root(name) for field in form.fields for name in field.paths}
        return cls(config=config, control=form.driver.control.name, columns=roots)

    @cached_property
    def form(self) -> Form:
        return parse_config(self.config, Guidance(self.control))

    def items(self, path: Path, rows: Sequence[Row], form: Form | None = None) -> list[Item | None]:
        """None for a row with no text."""
        present = {_root(folded(name)) for row in rows for name in row.data}
        for column in self.columns.values():
            if not present & {_root(folded(column)), "$undefined$"}:
                found = ", ".join(rows[0].data)
                raise AdaICLError(f"{path} has no column '{column}' (it has: {found})")
        return [(form or self.form).read_item(self._data(row))[0] for row in rows]

    def _data(self, row: Row) -> Json:
        cells = {folded(name): value for name, value in row.data.items()} | row.data
        spelled = ((name, c if c in cells else folded(c)) for name, c in self.columns.items())
        return row.data | {name: cells[column] for name, column in spelled if column in cells}


def _root(variable: str) -> str:
    return re.split(r"[.\[]", variable)[0]
