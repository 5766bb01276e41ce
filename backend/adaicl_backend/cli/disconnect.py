"""`adaicl disconnect`: leave a project as we found it."""

from typing import Annotated

import typer

from adaicl_backend.cli.options import ProjectId
from adaicl_backend.cli.reach import project_in_reach
from adaicl_backend.cli.terminal import progress_bars
from adaicl_backend.codebook.changer import held_answers
from adaicl_backend.errors import AdaICLError
from adaicl_backend.project.restore import restore
from adaicl_backend.storage.journal import Journal
from adaicl_backend.storage.store import Store
from adaicl_backend.studio.client import Studio
from adaicl_core.review.words import counted

_FORCE_HELP = (
    "Also remove suggestions that someone may have open, and go on despite reopened tasks."
)


def run(
    project: ProjectId = None,
    force: Annotated[bool, typer.Option("--force", help=_FORCE_HELP)] = False,
) -> None:
    """Safe to run again after a failure, and with the backend running."""
    with project_in_reach(project) as (settings, project):
        disconnect(Studio(settings), Store(settings.data_dir), project, force)


def disconnect(studio: Studio, store: Store, project: int, force: bool) -> None:
    created_at = studio.project(project).created_at.isoformat()
    store.identify(project, created_at)
    if connection := studio.our_connection(project):
        if not force and (held := held_answers(studio, Journal(store, project), project)):
            raise AdaICLError(
                f"A change of classes has taken {counted(len(held), 'answer')} out of Label "
                "Studio, and only the data folder has a copy. Answer the reopened tasks first, or "
                "undo the change on the Codebook page. --force disconnects all the same."
            )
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
