"""What the user says of a new project, in flags or on the first page, and what is still missing."""

from dataclasses import dataclass
from typing import Literal, Self

from pydantic import BaseModel

from adaicl_backend.errors import AdaICLError
from adaicl_backend.importing.labels import names_its_makers
from adaicl_backend.instance.columns import LabelColumn, label_columns, text_columns
from adaicl_backend.instance.table import FileTable
from adaicl_backend.json_type import Json
from adaicl_backend.labeling import parse_config
from adaicl_backend.project.sync.own_labels import names_model
from adaicl_backend.strings import first_few, folded, matching
from adaicl_backend.tables import labelled

Maker = Literal["people", "model", "unknown"]
_COLUMNS_NAMED = 20  # in a message


class ProjectChoices(BaseModel):
    """Anything may be left empty."""

    text: list[str] = []
    labels: dict[str, str] = {}  # each with its description
    question: str = ""
    config: str = ""  # in place of the labels and the question
    find: str = ""
    count: bool = False
    makers: dict[str, Maker] = {}  # of the columns that hold labels

    def made_by(self, maker: Maker) -> list[str]:
        return [name for name, one in self.makers.items() if one == maker]

    @property
    def extra_params(self) -> Json:
        """Those that were chosen."""
        job = {"find": self.find, "count": self.count} if self.find or self.count else {}
        return job | ({"opinions": self.made_by("model")} if self.made_by("model") else {})

    def fit(self, earlier: Self) -> bool:
        """Whether these ask for the same project. Its job and its models' columns can change."""
        pairs = zip(self._form(), earlier._form(), strict=True)
        return all(given == then for given, then in pairs if given)

    def _form(self) -> list[object]:
        names = self.text, self.labels, self.made_by("people")
        return [*(set(map(folded, one)) for one in names), self.question, self.config]


@dataclass(frozen=True)
class Proposal:
    """The user's choices, filled in from the table as far as it tells."""

    table: FileTable
    asked: ProjectChoices  # only what the user said
    choices: ProjectChoices
    columns: list[LabelColumn]
    missing: list[str]  # what only the user can settle


def shown_by(choices: ProjectChoices) -> list[str]:
    """The columns that hold the texts, as far as the user has named them."""
    if choices.config and not choices.text:
        return labelled.text_columns(parse_config(choices.config))
    return choices.text


def propose(
    table: FileTable, given: ProjectChoices, label_column: str = "", made_by: Maker | None = None
) -> Proposal:
    """`made_by` is about `label_column`, or else about the column that plainly holds labels."""
    text = [_column(table, name, table.columns) for name in given.text]
    answers, missing = list(given.labels), []
    if given.config:
        form = parse_config(given.config)
        answers = [form.driver.control.name, *form.driver.class_names]
        shown = [matching(name, table.columns) or name for name in shown_by(given)]
    else:
        shown = text = list(dict.fromkeys(text)) or [
            name for name in text_columns(table) if not matching(name, given.makers)
        ]
        if not given.text and (len(text) != 1 or table.is_header_guessed):
            missing.append("which columns hold the text (--text)")

    columns = {one.name: one for one in label_columns(table, shown, answers)}
    makers = _makers(table, given, columns, label_column, made_by)
    for name in [*makers, *filter(None, [label_column])]:
        name = _column(table, name, [*table.columns, *columns])
        columns[name] = LabelColumn(name, columns[name].values if name in columns else [], True)
    if unsettled := [
        one.name for one in columns.values() if one.is_likely and one.name not in makers
    ]:
        missing.append(f"who made the labels in '{unsettled[0]}' (--made-by, --opinion)")

    labels = given.labels
    if not (labels or given.config):
        labels = dict.fromkeys(_labels_in(list(columns.values()), makers), "")
        if not any(columns[name].values for name, one in makers.items() if one == "people"):
            missing.append("the labels (--labels)")
    asked = given.model_copy(update={"makers": makers})
    choices = asked.model_copy(update={"text": text, "labels": labels})
    return Proposal(table, asked, choices, list(columns.values()), missing)


def _labels_in(columns: list[LabelColumn], makers: dict[str, Maker]) -> list[str]:
    """People's, if known. Or else the first column's, and more from one that has them all."""
    likely = [one for one in columns if one.is_likely and one.values]
    if peoples := [one for one in likely if makers.get(one.name) == "people"]:
        return peoples[0].values
    first = set(map(folded, likely[0].values if likely else ()))
    covering = (one.values for one in likely if first <= set(map(folded, one.values)))
    return max(covering, key=len, default=[])


def _makers(
    table: FileTable,
    given: ProjectChoices,
    columns: dict[str, LabelColumn],
    label_column: str,
    made_by: Maker | None,
) -> dict[str, Maker]:
    names = list(dict.fromkeys([*table.columns, *columns]))
    makers = {_column(table, name, names): maker for name, maker in given.makers.items()}
    likely = [one.name for one in columns.values() if one.is_likely and one.name not in makers]
    if label_column and made_by:
        makers[_column(table, label_column, names)] = made_by
    elif made_by == "people":
        plain = [name for name in likely if not names_model(name)]
        if len(plain) != 1:
            raise AdaICLError("Name the column that holds people's labels with --label-column.")
        makers[plain[0]] = made_by
    elif made_by:
        makers |= dict.fromkeys(likely, made_by)
    elif "label" in likely and names_its_makers(table.file, None):
        makers["label"] = "people"
    return makers


def _column(table: FileTable, name: str, columns: list[str]) -> str:
    if (found := matching(name, dict.fromkeys(columns))) is None:
        listed = first_few([repr(one[:40]) for one in table.columns], _COLUMNS_NAMED)
        raise AdaICLError(f"{table.name} has no column '{name}' (it has: {listed})")
    return found
