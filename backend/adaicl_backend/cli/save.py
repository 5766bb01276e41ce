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
from adaicl_backend.predicting.save_small import check_can_be_small, small_model_files
from adaicl_core.saved import write_folder


def run(
    out: Annotated[Path, typer.Option(help="A new folder for the labeller.")],
    project: ProjectId = None,
    small: Annotated[
        bool, typer.Option("--small", help="Train one small, fast model that holds no text.")
    ] = False,
) -> None:
    check_folder(out)
    with project_in_reach(project) as (settings, project):
        found = OfflineProject(settings, project)
        if small:
            check_can_be_small(found.session)
        with progress_bars() as progress:
            found.read(progress)
    with progress_bars() as progress:
        session = found.session
        files, message = small_model_files(session, progress) if small else labeller_files(session)
    with saving_to(out):
        write_folder(out, files)
    what = "small model" if small else "labeller"
    print(f"Saved the {what} to {out}, with its figures in README.md. {message}")
    print(f"Label a file with: adaicl predict {out} FILE --out labelled.csv")
