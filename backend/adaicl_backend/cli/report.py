"""`adaicl report`: one page with a project's figures and how they were made."""

from pathlib import Path
from typing import Annotated

import typer

from adaicl_backend.cli.offline import OfflineProject
from adaicl_backend.cli.options import FORMULA_HELP, Logistic, MaxError, ProjectId, check_logistic
from adaicl_backend.cli.reach import project_in_reach
from adaicl_backend.cli.saving import check_file, save
from adaicl_backend.cli.terminal import progress_bars
from adaicl_backend.project.quality.counts import groups
from adaicl_backend.results.analysis import check_formula
from adaicl_backend.results.report import report_page


def run(
    project: ProjectId = None,
    out: Annotated[Path, typer.Option(help="The page to write.")] = Path("report.html"),
    by: Annotated[str | None, typer.Option(help="A column to count the classes by.")] = None,
    max_error: MaxError = None,
    formula: Annotated[str, typer.Option(help=FORMULA_HELP)] = "",
    logistic: Logistic = False,
) -> None:
    check_logistic(logistic, formula)
    check_file(out, (".html", ".htm"))
    with project_in_reach(project) as (settings, project):
        found = OfflineProject(settings, project)
        if by:
            groups(found.session.snapshot.texts.data, by)  # so that a wrong name costs no reading
        if formula:
            check_formula(found.session.snapshot, formula, logistic)
        with progress_bars() as progress:
            found.read(progress)
        title = found.services.studio.project(project).title or f"Project {project}"
    save(out, [report_page(found.session, title, by, max_error, formula, logistic)])
    print(f"Wrote the report to {out}.")
