"""Leave a project as we found it, once its connection is gone."""

from collections.abc import Iterator
from contextlib import suppress

from adaicl_backend.project.queue.removal import remove_predictions
from adaicl_backend.project.sync.project_settings import restore_settings
from adaicl_backend.storage.store import Store
from adaicl_backend.studio.client import NotFoundError, Studio
from adaicl_core.progress import Progress, silent


def restore(
    studio: Studio, store: Store, project_id: int, force: bool = False, progress: Progress = silent
) -> Iterator[str]:
    """Says each thing done. Safe to run again after a failure."""
    project = studio.project(project_id)
    if not (record := store.identify(project_id, project.created_at.isoformat())):
        yield f"Project {project_id} is not connected to AdaICL; nothing was changed."
        return
    # First, since a connection that is added again meanwhile would share this webhook.
    for webhook in studio.webhooks(project_id, record.webhook_url) if record.webhook_url else ():
        with suppress(NotFoundError):
            studio.delete_webhook(webhook)
        yield "Removed the webhook."
    yield from restore_settings(studio, store, project, record)
    yield from remove_predictions(studio, project_id, record.titles, force, progress)
