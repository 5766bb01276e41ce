"""`adaicl disconnect`: leave a project as we found it."""

from typing import Annotated

import typer

from adaicl_backend.cli.options import ProjectId
from adaicl_backend.cli.reach import project_in_reach
from adaicl_backend.cli.terminal import progress_bars
from adaicl_backend.project.restore import restore
from adaicl_backend.settings import Settings
from adaicl_backend.storage.store import Store
from adaicl_backend.studio.client import Studio


def run(
    project: ProjectId = None,
    force: Annotated[
        bool, typer.Option("--force", help="Also remove suggestions that someone may have open.")
    ] = False,
) -> None:
    """Safe to run again after a failure, and with the backend running."""
    with project_in_reach(project) as (settings, project):
        _disconnect(settings, project, force)


def _disconnect(settings: Settings, project: int, force: bool) -> None:
    studio, store = Studio(settings), Store(settings.data_dir)
    created_at = studio.project(project).created_at.isoformat()
    store.identify(project, created_at)
    if connection := studio.our_connection(project):
        # The title and the address find our rows and webhook again if this run is cut short.
        store.mark_connected(project, created_at, connection.title)
        store.remember_webhook(project, connection.webhook_url)
        studio.delete_connection(connection)
    store.mark_disconnected(project)
    if connection:
        print(f"Removed the connection '{connection.title}'.")
    with progress_bars() as progress:
        for line in restore(studio, store, project, force, progress):
            print(line)
