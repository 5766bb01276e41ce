"""`adaicl import`: say what a user's labels would change in a project, and then make it so."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

import typer

from adaicl_backend.cli import reading
from adaicl_backend.cli.options import LARGEST_ID, PROJECT_HELP
from adaicl_backend.cli.reach import project_in_reach
from adaicl_backend.cli.saving import saving_to
from adaicl_backend.cli.terminal import progress_bars
from adaicl_backend.errors import AdaICLError
from adaicl_backend.importing.labels import names_its_makers, sign_of_model
from adaicl_backend.importing.plan import ImportPlan
from adaicl_backend.importing.run import (
    ImportRequest,
    import_lock,
    make_plan,
    read_labels,
    write_plan,
)
from adaicl_backend.project.learning.columns import makers
from adaicl_backend.project.sync.fetch import fetch
from adaicl_backend.settings import Settings
from adaicl_backend.storage.journal import Journal
from adaicl_backend.storage.store import Store
from adaicl_backend.strings import matching
from adaicl_backend.studio.client import Studio
from adaicl_backend.tables.options import FileOptions
from adaicl_backend.tables.rows import LabelledRecords

_NOT_IMPORTED = (
    "Nothing was imported. A model's labels cannot be imported, because annotations count as "
    'people\'s answers in every figure. To learn from them, add the extra param {"opinions": '
    '["COLUMN"]} for the field of the tasks that holds them.'
)


def run(
    project: Annotated[str | None, typer.Argument(help=PROJECT_HELP)] = None,
    file: Annotated[
        Path | None, typer.Argument(help="A labelled file. Default: the tasks' own data.")
    ] = None,
    label_column: Annotated[
        str | None, typer.Option(help="The answer's column. Default: label.")
    ] = None,
    id_column: Annotated[
        str | None, typer.Option(help="Match rows to tasks by this column. Default: by text.")
    ] = None,
    made_by: Annotated[
        Literal["people", "model"] | None,
        typer.Option(help="Who made the labels. Only people's are imported. Default: ask."),
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask before writing.")] = False,
    encoding: reading.Encoding = None,
    separator: reading.Separator = None,
    quotes: reading.Quotes = None,
    header_row: reading.HeaderRow = None,
    no_label: reading.NoLabel = None,
) -> None:
    if project and not (file or project.isdecimal()):  # the only argument is the file
        file, project = Path(project), None
    if project and not (re.fullmatch("[0-9]{1,19}", project) and 0 < int(project) <= LARGEST_ID):
        raise typer.BadParameter("PROJECT must be a project's number")
    options = FileOptions(encoding, separator, quotes, header_row, no_label)
    request = ImportRequest(file, label_column, id_column, made_by, options)
    with project_in_reach(int(project) if project else None) as (settings, project_id):
        for line in import_labels(settings, project_id, request, may_ask=not yes):
            print(line, flush=True)


def import_labels(
    settings: Settings, project_id: int, request: ImportRequest, may_ask: bool
) -> Iterator[str]:
    """Say the plan, and then what was done."""
    if not (request.file or request.label_column):
        raise AdaICLError("Give a FILE, or --label-column to take labels from the tasks' own data.")
    if request.id_column and not request.file:
        raise AdaICLError("--id-column matches a file's rows to tasks. Give a FILE too.")
    if request.made_by == "model":
        raise AdaICLError(_NOT_IMPORTED)
    studio, store = Studio(settings), Store(settings.data_dir)
    fetched = partial(fetch, settings, studio, store, project_id)
    project = fetched()
    known = makers(project.settings, Journal(store, project_id))
    column = matching(request.label_column or "label", known)
    if column and known[column] == "model" and not (request.made_by or request.file):
        raise AdaICLError(f"This project has '{column}' as a model's answers. {_NOT_IMPORTED}")
    labels = read_labels(project, request)
    plan = make_plan(project, labels, request)
    yield from labels.notes
    yield from describe(plan)
    if not (plan.annotations or plan.decisions or plan.tasks):
        yield "There is nothing to import."
        return
    if not (request.made_by or names_its_makers(labels, request.label_column)):
        yield from check_makers(labels, request.label_column, may_ask)
    if may_ask and not _ask("Import them?", default=False):
        raise AdaICLError("Nothing was imported. Answer y, or give --yes.")
    lock = import_lock(settings, project_id)
    with saving_to(lock.lock_file), lock, progress_bars() as progress:
        report = write_plan(studio, project_id, plan, project, fetched, progress)
    yield report


def check_makers(labels: LabelledRecords, label_column: str | None, may_ask: bool) -> Iterator[str]:
    """Ask who made the labels. A script goes on, unless something points to a model."""
    if sign := sign_of_model(labels, label_column):
        yield f"Going by {sign}, a model may have made these labels."
    question = "Did people make these labels, and no chatbot or other model?"
    are_peoples = _ask(question, default=None) if may_ask else None if sign else True
    if are_peoples is None:
        raise AdaICLError(f"{_NOT_IMPORTED} If people made these, give --made-by people.")
    if not are_peoples:
        raise AdaICLError(_NOT_IMPORTED)
    yield "The labels will count as people's answers."


def _ask(question: str, default: bool | None) -> bool | None:
    """None when nobody is at the terminal."""
    try:
        return typer.confirm(question, default)
    except typer.Abort:
        return None


def describe(plan: ImportPlan) -> Iterator[str]:
    yield f"{len(plan.annotations) + len(plan.decisions):,} task(s) will get a label."
    if plan.tasks:
        yield f"{len(plan.tasks):,} row(s) match no task, and will be added with their labels."
    for reason, places in plan.left.items():
        yield f"{len(places):,} row(s) {reason}. The first is {places[0]}."
    for name in sorted(plan.unanswered):
        yield f"Where a row does not answer '{name}', that will count as the answer 'none'."
