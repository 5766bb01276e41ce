"""A project as it stands now, read as the server would, for a command."""

from typing import NamedTuple

from adaicl_backend.labeling import Form, parse_config
from adaicl_backend.settings import ProjectSettings, Settings
from adaicl_backend.storage.store import Store
from adaicl_backend.studio.client import Studio
from adaicl_backend.studio.ownership import is_queue_row
from adaicl_backend.studio.records import Task


class Fetched(NamedTuple):
    """A project's settings, form and tasks."""

    settings: ProjectSettings
    form: Form
    tasks: list[Task]
    queue_rows: frozenset[int]


def fetch(
    settings: Settings, studio: Studio, store: Store, project_id: int, control: str | None = None
) -> Fetched:
    project, connection = studio.project(project_id), studio.saved_connection(project_id)
    own = settings.for_project(connection.extra_params if connection else None)
    own = own.model_copy(update={"control": control, "find": ""} if control else {})
    form = parse_config(project.label_config or "", own.guidance(project.expert_instruction))
    tasks, record = list(studio.tasks(project_id)), store.project(project_id)
    titles = [*(record.titles if record else ()), *([connection.title] if connection else ())]
    rows = (row for task in tasks for row in task.predictions if is_queue_row(row, titles))
    return Fetched(own, form, tasks, frozenset(row.id for row in rows))
