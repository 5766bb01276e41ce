"""`adaicl remove-blanks`: reopen the tasks that copies of our queue rows have closed."""

from adaicl_backend.cli.offline import OfflineProject
from adaicl_backend.cli.options import ProjectId
from adaicl_backend.cli.terminal import progress_bars
from adaicl_backend.project.sync.mistakes import remove_blanks
from adaicl_backend.settings import load_settings


def run(project: ProjectId) -> None:
    found = OfflineProject(load_settings(), project)
    with progress_bars() as progress:
        message = remove_blanks(found.services.studio, found.session.snapshot.answers, progress)
    print(message)
