"""How a file's rows become items. A saved model keeps one, to read new files the same way."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from xml.etree import ElementTree

from pydantic import BaseModel

from adaicl_backend.errors import AdaICLError
from adaicl_backend.json_type import Json
from adaicl_backend.labeling import Form, Guidance, parse_config
from adaicl_backend.labeling.fields import root_of
from adaicl_backend.strings import folded
from adaicl_backend.tables.json_files import readable
from adaicl_backend.tables.rows import Row
from adaicl_backend.tables.variables import column_for
from adaicl_core.types import Item


class Layout(BaseModel):
    """A labeling config, and the columns that its fields are read from."""

    config: str
    control: str
    columns: dict[str, str]  # for each variable that the config reads

    @classmethod
    def of(cls, config: str, form: Form) -> "Layout":
        names = (root_of(name) for field in form.fields for name in field.paths)
        roots = {name: column_for(name) for name in names}
        return cls(config=config, control=form.driver.control.name, columns=roots)

    @classmethod
    def for_labels(cls, columns: Sequence[str], labels: Sequence[str]) -> "Layout":
        """One choice of these labels, about the texts in these columns."""
        view, variables = ElementTree.Element("View"), {}
        for number, column in enumerate(columns):
            ElementTree.SubElement(view, "Text", name=column, value=f"$column{number}")
            variables[f"column{number}"] = column
        choices = ElementTree.SubElement(view, "Choices", name="label", toName=columns[0])
        for label in labels:
            ElementTree.SubElement(choices, "Choice", value=label)
        config = ElementTree.tostring(view, encoding="unicode")
        return cls(config=config, control="label", columns=variables)

    @cached_property
    def form(self) -> Form:
        """A folder that was saved before a task's own choices were read has no such field."""
        form = parse_config(self.config, Guidance(self.control))
        known = (one for one in form.fields if root_of(one.paths[0]) in self.columns)
        return replace(form, fields=tuple(known))

    def reading_from(self, columns: Sequence[str]) -> "Layout":
        """The same, for a file that calls the columns otherwise."""
        if len(columns) != len(self.columns):
            own = ", ".join(self.columns.values())
            raise AdaICLError(f"Give --field once for each of these, in this order: {own}")
        return self.model_copy(update={"columns": dict(zip(self.columns, columns, strict=True))})

    def missing(self, names: Collection[str]) -> str | None:
        """The first column that is needed and is not among `names`."""
        present = {root_of(folded(name)) for name in names}
        needed = self.columns.values()
        return next((c for c in needed if not present & {root_of(folded(c)), "$undefined$"}), None)

    def check(self, source: object, names: Collection[str], fix: str = "") -> None:
        if column := self.missing(names):
            found = ", ".join(names) or "no other"
            raise AdaICLError(f"{source} has no column '{column}' (it has: {found}){fix}")

    def items(self, path: Path, rows: Sequence[Row], form: Form | None = None) -> list[Item | None]:
        self.check(path, dict.fromkeys(name for row in rows for name in row.data))
        return [self.item(row.data, form) for row in rows]

    def item(self, row: Json, form: Form | None = None) -> Item | None:
        """None for a row with no text."""
        return (form or self.form).read_item(row | self.variables(row))[0]

    def variables(self, row: Json) -> Json:
        """The row's cells under the names that the config has for them."""
        cells = row
        if not all(column in row for column in self.columns.values()):
            cells = {folded(name): value for name, value in row.items()} | row
        spelled = ((name, c if c in cells else folded(c)) for name, c in self.columns.items())
        found = ((name, cells[column]) for name, column in spelled if column in cells)
        return {name: readable(cell) for name, cell in found}
