"""`adaicl remove-blanks`: reopen the tasks that copies of our queue rows have closed."""

from adaicl_backend.cli.offline import OfflineProject
from adaicl_backend.cli.options import ProjectId
from adaicl_backend.cli.reach import project_in_reach
from adaicl_backend.cli.terminal import progress_bars
from adaicl_backend.project.sync.mistakes import remove_blanks


def run(project: ProjectId = None) -> None:
    with project_in_reach(project) as (settings, project):
        found = OfflineProject(settings, project)
        with progress_bars() as progress:
            message = remove_blanks(found.services.studio, found.session.snapshot.answers, progress)
        print(message)
