"""A project as it stands now, read as the server would, for a command."""

from typing import NamedTuple

from adaicl_backend.errors import AdaICLError
from adaicl_backend.labeling import Form, parse_config
from adaicl_backend.settings import ProjectSettings, Settings
from adaicl_backend.storage.store import Store
from adaicl_backend.studio.client import Studio
from adaicl_backend.studio.ownership import is_queue_row, is_suggestion
from adaicl_backend.studio.records import Task


class Fetched(NamedTuple):
    """A project's settings, form and tasks."""

    settings: ProjectSettings
    form: Form
    tasks: list[Task]
    queue_rows: frozenset[int]


def fetch(
    settings: Settings,
    studio: Studio,
    store: Store,
    project_id: int,
    control: str | None = None,
    needs_records: bool = False,
) -> Fetched:
    """With `needs_records`, refuses a project that was served from another data folder."""
    project, connection = studio.project(project_id), studio.saved_connection(project_id)
    own = settings.for_project(connection.extra_params if connection else None)
    own = own.model_copy(update={"control": control, "find": ""} if control else {})
    form = parse_config(project.label_config or "", own.guidance(project.expert_instruction))
    tasks = list(studio.tasks(project_id))
    record = store.identify(project_id, project.created_at.isoformat())
    was_served = connection or any(is_suggestion(row) for task in tasks for row in task.predictions)
    if needs_records and was_served and not record:
        raise AdaICLError(
            f"AdaICL has served project {project_id}, but {settings.data_dir} has no records of "
            "it, such as its audits. Set ADAICL_DATA_DIR to the backend's data folder. If that is "
            "lost, start the backend with this one and connect the project."
        )
    titles = [*(record.titles if record else ()), *([connection.title] if connection else ())]
    rows = (row for task in tasks for row in task.predictions if is_queue_row(row, titles))
    return Fetched(own, form, tasks, frozenset(row.id for row in rows))
