"""`adaicl disconnect`: leave a project as we found it."""

from collections.abc import Iterator

from adaicl_backend.commands.terminal import progress_bars
from adaicl_backend.project.restore import restore
from adaicl_backend.storage.store import Store
from adaicl_backend.studio.client import Studio


def disconnect(studio: Studio, store: Store, project_id: int, force: bool) -> Iterator[str]:
    """Say each thing done. Safe to run again after a failure, and with the backend running."""
    project = studio.project(project_id)
    store.identify(project_id, project.created_at.isoformat())
    if connection := studio.our_connection(project_id):
        # The title and the address find our rows and webhook again if this run is cut short.
        store.mark_connected(project_id, project.created_at.isoformat(), connection.title)
        store.remember_webhook(project_id, connection.webhook_url)
        studio.delete_connection(connection)
    store.mark_disconnected(project_id)
    if connection:
        yield f"Removed the connection '{connection.title}'."
    with progress_bars() as progress:
        yield from restore(studio, store, project_id, force, progress)
