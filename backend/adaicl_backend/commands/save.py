"""`adaicl save`: read a project as the server would, and keep its labeller."""

from collections.abc import Iterator
from pathlib import Path

from adaicl_backend.commands.offline import OfflineProject
from adaicl_backend.commands.saving import check_folder, saving_to
from adaicl_backend.commands.terminal import progress_bars
from adaicl_backend.predicting.save import labeller_files
from adaicl_backend.settings import Settings
from adaicl_core.saved import write_folder


def save_labeller(settings: Settings, project_id: int, out: Path) -> Iterator[str]:
    """Say each thing done."""
    check_folder(out)
    project = OfflineProject(settings, project_id)
    with progress_bars() as progress:
        yield from project.read(progress)
    files, message = labeller_files(project.session)
    with saving_to(out):
        write_folder(out, files)
    yield f"Saved the labeller to {out}, with its figures in README.md. {message}"
    yield f"Label a file with: adaicl predict {out} FILE --out labelled.csv"
