"""`adaicl save`: read a project as the server would, and keep its labeller."""

from pathlib import Path
from typing import Annotated

import typer

from adaicl_backend.cli.offline import OfflineProject
from adaicl_backend.cli.options import ProjectId
from adaicl_backend.cli.reach import project_in_reach
from adaicl_backend.cli.saving import check_folder, saving_to
from adaicl_backend.cli.terminal import progress_bars
from adaicl_backend.predicting.save import labeller_files
from adaicl_core.saved import write_folder


def run(
    out: Annotated[Path, typer.Option(help="A new folder for the labeller.")],
    project: ProjectId = None,
) -> None:
    check_folder(out)
    with project_in_reach(project) as (settings, project):
        found = OfflineProject(settings, project)
        with progress_bars() as progress:
            found.read(progress)
    files, message = labeller_files(found.session)
    with saving_to(out):
        write_folder(out, files)
    print(f"Saved the labeller to {out}, with its figures in README.md. {message}")
    print(f"Label a file with: adaicl predict {out} FILE --out labelled.csv")
