"""`adaicl import`: say what a user's labels would change in a project, and then make it so."""

from collections.abc import Callable, Iterator
from pathlib import Path

from adaicl_backend.commands.terminal import progress_bars
from adaicl_backend.errors import AdaICLError
from adaicl_backend.importing.labels import answer_names, offered
from adaicl_backend.importing.plan import ImportPlan, Planner
from adaicl_backend.project.sync.fetch import Fetched, fetch
from adaicl_backend.settings import Settings
from adaicl_backend.storage.store import Store
from adaicl_backend.studio.client import Studio
from adaicl_backend.tables.records import Record
from adaicl_backend.tables.rows import read_records

_TASKS_AT_ONCE = 1000


def import_labels(
    settings: Settings,
    project_id: int,
    file: Path | None,
    label_column: str | None,
    id_column: str | None,
    ask: Callable[[], bool] | None,
) -> Iterator[str]:
    """Say the plan, and then what was done. With no `ask`, it goes ahead."""
    if not (file or label_column):
        raise AdaICLError("Give a FILE, or --label-column to take labels from the tasks' own data.")
    if id_column and not file:
        raise AdaICLError("--id-column matches a file's rows to tasks. Give a FILE too.")
    studio = Studio(settings)
    project = fetch(settings, studio, Store(settings.data_dir), project_id)
    plan = make_plan(project, file, label_column, id_column)
    yield from describe(plan)
    if not (plan.annotations or plan.tasks):
        yield "There is nothing to import."
        return
    if ask and not ask():
        raise AdaICLError("Nothing was imported. Answer y, or give --yes.")
    known = {one.id for task in project.tasks for one in task.annotations}
    yield _write(studio, project_id, plan, known)


def make_plan(
    project: Fetched, file: Path | None, label_column: str | None, id_column: str | None
) -> ImportPlan:
    form, planner = project.form, Planner(project)
    if not file:
        tasks = sorted(project.tasks, key=lambda task: task.id)
        records = [
            Record(f"task {t.id}", t.data if isinstance(t.data, dict) else {}) for t in tasks
        ]
        if not records:
            raise AdaICLError("The project has no tasks.")
        return planner.by_task(offered("The tasks' data", records, form, label_column))
    rows = offered(file, read_records(file, answer_names(form, label_column)), form, label_column)
    return planner.by_id(file, rows, id_column) if id_column else planner.by_text(file, rows)


def describe(plan: ImportPlan) -> Iterator[str]:
    yield f"{len(plan.annotations):,} task(s) will get a label."
    if plan.tasks:
        yield f"{len(plan.tasks):,} row(s) match no task, and will be added with their labels."
    for reason, places in plan.left.items():
        yield f"{len(places):,} row(s) {reason}. The first is {places[0]}."
    for name in sorted(plan.unanswered):
        yield f"Where a row does not answer '{name}', that will count as the answer 'none'."


def _write(studio: Studio, project_id: int, plan: ImportPlan, known: set[int]) -> str:
    """`known` are the annotations that there were when the plan was made."""
    labelled, starts = 0, range(0, len(plan.tasks), _TASKS_AT_ONCE)
    with progress_bars() as progress:
        for task in progress(list(plan.annotations), "Labelling tasks"):
            if known.issuperset(studio.annotation_ids(task)):
                studio.create_annotation(task, plan.annotations[task])
                labelled += 1
        for start in progress(starts, "Adding tasks"):
            studio.import_tasks(project_id, plan.tasks[start : start + _TASKS_AT_ONCE])
    late = len(plan.annotations) - labelled
    note = f" {late:,} task(s) were answered meanwhile, and were left alone." * bool(late)
    return f"Labelled {labelled:,} task(s), and added {len(plan.tasks):,}.{note}"
