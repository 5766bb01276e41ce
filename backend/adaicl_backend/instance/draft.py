"""Turn a table and the user's choices into a labeling config and tasks, or say what is wrong."""

import json
from dataclasses import dataclass
from itertools import islice
from xml.etree import ElementTree

from adaicl_backend import limits
from adaicl_backend.errors import AdaICLError
from adaicl_backend.importing.labels import Offered, offered
from adaicl_backend.instance.choices import ProjectChoices
from adaicl_backend.instance.table import FileTable
from adaicl_backend.json_type import Json
from adaicl_backend.labeling import Form, Guidance, parse_config
from adaicl_backend.labeling.literals import choice_attributes, literal
from adaicl_backend.strings import first_few, folded, well_formed
from adaicl_backend.tables.cells import answer_in
from adaicl_backend.tables.columns import free_names
from adaicl_backend.tables.conventions import spelled
from adaicl_backend.tables.json_files import as_json
from adaicl_backend.tables.layout import Layout
from adaicl_backend.tables.variables import variable_for
from adaicl_core.review.words import counted

_LABELS_NAMED = 20  # in a message


@dataclass(frozen=True)
class ProjectDraft:
    """All that Label Studio will be sent."""

    table: FileTable
    choices: ProjectChoices
    config: str
    tasks: list[Json]
    notes: list[str]  # for the user


def draft(table: FileTable, choices: ProjectChoices) -> ProjectDraft:
    config = choices.config or _config_for(choices)
    form = checked_form(config, choices.extra_params)
    layout = Layout.of(config, form)
    if choices.config and choices.text:
        layout = layout.reading_from(choices.text)
    layout.check(table.name, table.columns, ". Name the columns to show with --text.")
    if shown := set(choices.makers) & set(layout.columns.values()):
        raise AdaICLError(f"The column '{min(shown)}' cannot be both the text and a label.")

    notes = list[str]()
    tasks = [
        _task(row, number, form, layout)
        for number, row in enumerate(_rows(table, choices, form, notes), 1)
    ]
    if not any(form.read_item(task["data"])[0] for task in tasks):
        raise AdaICLError(f"{table.name} has no text in {', '.join(layout.columns.values())}.")
    if labelled := sum("annotations" in task for task in tasks):
        notes.append(f"The file gives people's answers for {counted(labelled, 'row')}.")
    return ProjectDraft(
        table, choices, config, tasks, list(dict.fromkeys(table.file.notes + notes))
    )


def checked_form(config: str, params: Json) -> Form:
    """The config's form, if it allows the job that the extra `params` ask for."""
    form = parse_config(config, Guidance(find=params.get("find", "")))
    find, names = params.get("find"), form.driver.class_names
    if (find or params.get("count")) and not names:
        raise AdaICLError("Finding and counting need a question with fixed labels.")
    if find and form.driver.class_name(find) is None:
        listed = first_few([f"'{name}'" for name in names], _LABELS_NAMED)
        raise AdaICLError(f"There is no label '{find}' to find. The labels are {listed}.")
    return form


def _config_for(choices: ProjectChoices) -> str:
    """One choice among the labels, about the texts."""
    if not choices.text:
        raise AdaICLError("Choose at least one column that holds the text.")
    if len(choices.labels) < 2:
        raise AdaICLError("Give at least two labels.")
    view, is_one = ElementTree.Element("View"), len(choices.text) == 1
    names = ["text"] if is_one else [f"text{n + 1}" for n in range(len(choices.text))]
    for name, column in zip(names, choices.text, strict=True):
        if not is_one:
            ElementTree.SubElement(view, "Header", value=literal(column))
        ElementTree.SubElement(view, "Text", name=name, value=f"${variable_for(column)}")
    if choices.question:
        ElementTree.SubElement(view, "Header", value=literal(choices.question))
    control = ElementTree.SubElement(view, "Choices", name="label", toName=names[0])
    for label, description in choices.labels.items():
        ElementTree.SubElement(control, "Choice", choice_attributes(label, description))
    ElementTree.indent(view)
    return ElementTree.tostring(view, encoding="unicode")


def described(typed: list[tuple[str, str]]) -> dict[str, str]:
    """Labels as they were typed, less the empty ones."""
    pairs = [(name.strip(), description.strip()) for name, description in typed]
    if any(description and not name for name, description in pairs):
        raise AdaICLError("A description has no label beside it.")
    seen = set[str]()
    for name in filter(None, (name for name, _ in pairs)):
        if folded(name) in seen:
            raise AdaICLError(f"The label '{name}' is given twice.")
        seen.add(folded(name))
    return {name: description for name, description in pairs if name}


def _rows(table: FileTable, choices: ProjectChoices, form: Form, notes: list[str]) -> list[Offered]:
    match choices.made_by("people"):
        case []:
            return [Offered("", row, {}, is_from_model=False) for row in table.rows]
        case [column]:
            table = _with_all_labelled(table, column, choices, notes)
            return offered(table.file, form, column)
        case _:
            raise AdaICLError("People's labels can come from only one column.")


def _with_all_labelled(
    table: FileTable, column: str, choices: ProjectChoices, notes: list[str]
) -> FileTable:
    """A sample would lose most of a file's few labels. A count needs it to stay purely random."""
    if not table.whole:
        return table
    drawn = {record.place for record in table.file.records}
    unlabelled = {"", "[]", table.file.no_label or "-1"} - set(choices.labels)
    others = (
        record
        for record in table.whole
        if record.place not in drawn and spelled(record.data.get(column)) not in unlabelled
        if not record.fault
    )
    more = list(islice(others, limits.LABELLED_BESIDE_SAMPLE + 1))
    if len(more) > limits.LABELLED_BESIDE_SAMPLE or (more and choices.count):
        notes.append("Labelled rows outside the sample are left out, so that it stays random.")
        return table
    notes += [f"Added {counted(len(more), 'labelled row')} to the sample."] * bool(more)
    return table.with_records([*table.file.records, *more])


def _beside(row: Json, layout: Layout) -> Json:
    """The row's cells, under names that the config's variables will not overwrite."""
    own = {name for name, column in layout.columns.items() if folded(name) == folded(column)}
    respelt = set(map(folded, own - row.keys()))
    names = free_names(row, layout.columns.keys() - own)
    return {names[name]: cell for name, cell in row.items() if folded(name) not in respelt}


def _task(row: Offered, number: int, form: Form, layout: Layout) -> Json:
    shown = dict.fromkeys(layout.columns, "")  # Label Studio refuses a task that lacks one
    shown |= {name: cell for name, cell in layout.variables(row.data).items() if cell is not None}
    data = json.loads(well_formed(as_json(_beside(row.data, layout) | shown)))
    for field in form.fields:
        data = field.for_editor(data)
    item, answers = form.read_item(data)[0], {}
    for labeling in form.labelings:
        own = row.rows.get(labeling.control.name)
        if item and own and (answer := answer_in(own, labeling, item)) is not None:
            answers[labeling.control.name] = answer
    if not (item and form.driver.control.name in answers):
        return {"data": data}
    # Label Studio keeps the id as `import_id`. Unless told, it makes this ground truth.
    annotation = {"id": number, "ground_truth": False, "result": form.result(answers, item)}
    return {"data": data, "annotations": [annotation]}
