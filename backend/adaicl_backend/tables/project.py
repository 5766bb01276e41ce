"""A Label Studio project's labels, as a labelled set."""

from adaicl_backend.project.sync.annotations import Answers
from adaicl_backend.project.sync.fetch import fetch
from adaicl_backend.project.sync.tasks import Texts
from adaicl_backend.settings import Settings
from adaicl_backend.storage.store import Store
from adaicl_backend.studio.client import Studio
from adaicl_backend.tables.labelled import Dataset
from adaicl_backend.tables.layout import Layout
from adaicl_core.simulation import Rows


def load_project(settings: Settings, project_id: int, control: str | None) -> Dataset:
    """A row is a task."""
    seen = fetch(settings, Studio(settings), Store(settings.data_dir), project_id, control)
    texts, driver = Texts(seen.form, seen.tasks), seen.form.driver
    annotations = [entry for task in seen.tasks for entry in task.annotations]
    labels = Answers(driver, texts, annotations, seen.queue_rows).replies.labels
    items = {task: item for task in labels if (item := texts.item_of.get(task))}
    rows = Rows(items, {task: labels[task] for task in items})
    return Dataset(driver.question, rows, None, [], Layout.of(seen.form.config, seen.form))
