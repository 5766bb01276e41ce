"""`adaicl import`: say what a user's labels would change in a project, and then make it so."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

import typer
from filelock import FileLock

from adaicl_backend.cli import reading
from adaicl_backend.cli.options import LARGEST_ID, PROJECT_HELP
from adaicl_backend.cli.reach import project_in_reach
from adaicl_backend.cli.saving import saving_to
from adaicl_backend.cli.terminal import progress_bars
from adaicl_backend.errors import AdaICLError
from adaicl_backend.importing.labels import names_its_makers, offered, sign_of_model
from adaicl_backend.importing.plan import ImportPlan, Planner
from adaicl_backend.project.sync.fetch import Fetched, fetch
from adaicl_backend.settings import Settings
from adaicl_backend.storage.store import Store
from adaicl_backend.studio.client import Studio
from adaicl_backend.tables.labelled import answer_names
from adaicl_backend.tables.options import NO_OPTIONS, FileOptions
from adaicl_backend.tables.records import Record
from adaicl_backend.tables.rows import LabelledRecords

_TASKS_AT_ONCE = 1000
_NOT_IMPORTED = (
    "Nothing was imported. A model's labels cannot be imported, because annotations count as "
    "people's answers in every figure."
)


@dataclass(frozen=True)
class ImportRequest:
    """The command's arguments."""

    file: Path | None = None  # None takes the tasks' own data
    label_column: str | None = None
    id_column: str | None = None
    made_by: str | None = None  # "people" or "model"
    options: FileOptions = NO_OPTIONS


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
    studio = Studio(settings)
    fetched = partial(fetch, settings, studio, Store(settings.data_dir), project_id)
    project = fetched()
    labels = read_labels(project, request)
    plan = make_plan(project, labels, request)
    yield from labels.notes
    yield from describe(plan)
    if not (plan.annotations or plan.tasks):
        yield "There is nothing to import."
        return
    if not (request.made_by or names_its_makers(labels, request.label_column)):
        yield from check_makers(labels, request.label_column, may_ask)
    if may_ask and not _ask("Import them?", default=False):
        raise AdaICLError("Nothing was imported. Answer y, or give --yes.")
    # Imports take turns, so that each sees what the other has added.
    lock = settings.data_dir / f"import-{project_id}.lock"
    with saving_to(lock), FileLock(lock):
        report = _write(studio, project_id, plan, project, fetched)
    yield report


def read_labels(project: Fetched, request: ImportRequest) -> LabelledRecords:
    if request.file:
        names = answer_names(project.form, request.label_column)
        return LabelledRecords.read(request.file, names, request.options)
    tasks = sorted(project.tasks, key=lambda task: task.id)
    if not tasks:
        raise AdaICLError("The project has no tasks.")
    records = [Record(f"task {t.id}", t.data if isinstance(t.data, dict) else {}) for t in tasks]
    return LabelledRecords("The tasks' data", records, request.options.no_label)


def make_plan(project: Fetched, labels: LabelledRecords, request: ImportRequest) -> ImportPlan:
    planner, rows = Planner(project), offered(labels, project.form, request.label_column)
    if not request.file:
        return planner.by_task(rows)
    if request.id_column:
        return planner.by_id(request.file, rows, request.id_column)
    return planner.by_text(request.file, rows)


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
    yield f"{len(plan.annotations):,} task(s) will get a label."
    if plan.tasks:
        yield f"{len(plan.tasks):,} row(s) match no task, and will be added with their labels."
    for reason, places in plan.left.items():
        yield f"{len(places):,} row(s) {reason}. The first is {places[0]}."
    for name in sorted(plan.unanswered):
        yield f"Where a row does not answer '{name}', that will count as the answer 'none'."


def _write(
    studio: Studio,
    project_id: int,
    plan: ImportPlan,
    before: Fetched,
    fetched: Callable[[], Fetched],
) -> str:
    """`before` is the project as it was when the plan was made."""
    known = {one.id for task in before.tasks for one in task.annotations}
    labelled, new = 0, plan.tasks
    with progress_bars() as progress:
        for task in progress(list(plan.annotations), "Labelling tasks"):
            if known.issuperset(studio.annotation_ids(task)):
                studio.create_annotation(task, plan.annotations[task])
                labelled += 1
        if new:
            now, old = fetched(), {task.id for task in before.tasks}
            since = Planner(now._replace(tasks=[one for one in now.tasks if one.id not in old]))
            new = [task for task in new if not since.has_text_of(task)]
        for start in progress(range(0, len(new), _TASKS_AT_ONCE), "Adding tasks"):
            studio.import_tasks(project_id, new[start : start + _TASKS_AT_ONCE])
    late = len(plan.annotations) - labelled + len(plan.tasks) - len(new)
    note = f" {late:,} task(s) were answered or added meanwhile, and were left alone." * bool(late)
    return f"Labelled {labelled:,} task(s), and added {len(new):,}.{note}"
