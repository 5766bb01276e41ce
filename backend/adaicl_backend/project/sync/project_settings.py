"""Change the two project settings that the queue needs, and put them back."""

import logging
from collections.abc import Iterator

from adaicl_backend.storage.store import ProjectRecord, Store
from adaicl_backend.studio.client import Studio
from adaicl_backend.studio.records import SCORE_ORDERED, ProjectInfo

log = logging.getLogger(__name__)


def take_over(studio: Studio, store: Store, project: ProjectInfo, title: str) -> None:
    found = {"sampling": project.sampling or "", "model_version": project.model_version or ""}
    needed = {"sampling": SCORE_ORDERED, "model_version": title}
    changes = {name: value for name, value in needed.items() if found[name] != value}
    record = store.project(project.id)
    if not changes or not record:
        return
    # Remembered first, so that a crash in between cannot lose them. The earliest value stays.
    before = {name: found[name] for name in changes} | record.settings_before
    store.remember_settings(project.id, before)
    studio.update_project(project.id, changes)
    for name, value in changes.items():
        log.info(
            "Project %d: changed %s from '%s' to '%s'; `adaicl disconnect %d` restores it",
            *(project.id, name, found[name], value, project.id),
        )


def restore_settings(
    studio: Studio, store: Store, project: ProjectInfo, record: ProjectRecord
) -> Iterator[str]:
    """Says each thing done."""
    restored = _earlier_values(project, record)
    version = restored.get("model_version")
    if version and not _has_version(studio, project.id, version):
        restored["model_version"] = ""  # Label Studio refuses a version whose predictions are gone
    for name, value in restored.items():
        if value != (getattr(project, name) or ""):
            studio.update_project(project.id, {name: value})
            yield f"Restored {name} to '{value}'."
    store.remember_settings(project.id, {})
    if project.sampling == SCORE_ORDERED and "sampling" not in restored:
        yield (
            f"Left sampling at '{SCORE_ORDERED}': this store has no earlier value. "
            "Choose one under Settings > General."
        )


def _earlier_values(project: ProjectInfo, record: ProjectRecord) -> dict[str, str]:
    """The values from before us, for the settings that nobody else has changed since."""
    before, restored = record.settings_before, {}
    if project.sampling == SCORE_ORDERED and "sampling" in before:
        restored["sampling"] = before["sampling"]
    # Label Studio usually clears the version with the connection, but not always.
    if not project.model_version or project.model_version in record.titles:
        restored["model_version"] = before.get("model_version", "")
    return restored


def _has_version(studio: Studio, project_id: int, version: str) -> bool:
    predictions = (row for task in studio.tasks(project_id) for row in task.predictions)
    return any(row.model_version == version for row in predictions)
