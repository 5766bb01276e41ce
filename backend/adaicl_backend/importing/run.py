"""Plan an import from a file or from the tasks' own data, and write it to Label Studio."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from filelock import BaseFileLock, FileLock

from adaicl_backend.errors import AdaICLError
from adaicl_backend.importing.decisions import plan_decisions
from adaicl_backend.importing.labels import names_its_makers, offered
from adaicl_backend.importing.plan import ImportPlan, Planner, is_review
from adaicl_backend.json_type import Json
from adaicl_backend.project.sync.fetch import Fetched
from adaicl_backend.screening.imported import close_decided
from adaicl_backend.settings import Settings
from adaicl_backend.strings import matching
from adaicl_backend.studio.client import Studio
from adaicl_backend.tables.labelled import answer_names
from adaicl_backend.tables.options import NO_OPTIONS, FileOptions
from adaicl_backend.tables.records import Record
from adaicl_backend.tables.rows import LabelledRecords
from adaicl_core.progress import Progress
from adaicl_core.review.words import counted

_TASKS_AT_ONCE = 1000


@dataclass(frozen=True)
class ImportRequest:
    """The command's arguments."""

    file: Path | None = None  # None takes the tasks' own data
    label_column: str | None = None
    id_column: str | None = None
    made_by: str | None = None  # "people" or "model"
    options: FileOptions = NO_OPTIONS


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
    if _is_about_screeners(project, labels, request):
        return plan_decisions(project.tasks, labels.records)
    planner, rows = Planner(project), offered(labels, project.form, request.label_column)
    if not request.file:
        return planner.by_task(rows)
    if request.id_column:
        return planner.by_id(request.file, rows, request.id_column)
    return planner.by_text(request.file, rows, labels.holds_references)


def _is_about_screeners(project: Fetched, labels: LabelledRecords, request: ImportRequest) -> bool:
    """A review's form can hold each screener's decision, if no column is named in their place."""
    has_own_column = matching("label", labels.answerable()) and not names_its_makers(labels, None)
    if request.label_column or request.id_column or has_own_column:
        return False
    return bool(request.file and labels.holds_references and is_review(project))


def write_plan(
    studio: Studio,
    project_id: int,
    plan: ImportPlan,
    before: Fetched,
    fetched: Callable[[], Fetched],
    progress: Progress,
) -> str:
    """`before` is the project as it was when the plan was made. Hold `import_lock` meanwhile."""
    known = {one.id for task in before.tasks for one in task.annotations}
    labelled, new = 0, plan.tasks
    answers: dict[int, list[Json]] = {t: [{"result": one}] for t, one in plan.annotations.items()}
    answers |= plan.decisions
    for task in progress(list(answers), "Labelling tasks"):
        if known.issuperset(studio.annotation_ids(task)):
            for one in answers[task]:
                studio.create_annotation(task, one["result"], one.get("ground_truth", False))
            labelled += 1
    if plan.decisions:
        close_decided(studio, fetched().tasks, progress)
    if new:
        now, old = fetched(), {task.id for task in before.tasks}
        since = Planner(now._replace(tasks=[one for one in now.tasks if one.id not in old]))
        new = [task for task in new if not since.has_text_of(task)]
    for start in progress(range(0, len(new), _TASKS_AT_ONCE), "Adding tasks"):
        studio.import_tasks(project_id, new[start : start + _TASKS_AT_ONCE])
    late = len(answers) - labelled + len(plan.tasks) - len(new)
    note = f" Left alone {counted(late, 'task')} that someone answered or added meanwhile."
    return f"Labelled {counted(labelled, 'task')}, and added {len(new):,}.{note * bool(late)}"


def import_lock(settings: Settings, project_id: int) -> BaseFileLock:
    """Imports take turns, so that each sees what the other has added."""
    return FileLock(settings.data_dir / f"import-{project_id}.lock")
