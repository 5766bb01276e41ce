"""`adaicl report`: one page with a project's figures and how they were made."""

from collections.abc import Iterator
from pathlib import Path

from adaicl_backend.commands.offline import OfflineProject
from adaicl_backend.commands.saving import check_file, save
from adaicl_backend.commands.terminal import progress_bars
from adaicl_backend.errors import AdaICLError
from adaicl_backend.project.quality.counts import groups
from adaicl_backend.results.report import report_page
from adaicl_backend.settings import Settings


def report(
    settings: Settings, project_id: int, out: Path, by: str | None, max_error: float | None
) -> Iterator[str]:
    """Say each thing done."""
    if out.suffix.lower() not in (".html", ".htm"):
        raise AdaICLError(f"The file {out} must end in .html")
    check_file(out)
    project = OfflineProject(settings, project_id)
    if by:
        groups(project.session.snapshot.texts.data, by)  # so that a wrong name costs no reading
    with progress_bars() as progress:
        yield from project.read(progress)
    title = project.services.studio.project(project_id).title or f"Project {project_id}"
    save(out, [report_page(project.session, title, by, max_error)])
    yield f"Wrote the report to {out}."
