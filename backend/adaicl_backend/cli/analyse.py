"""`adaicl analyse`: regress a class on the columns of a project's tasks."""

import json
import sys
from contextlib import redirect_stdout
from dataclasses import replace
from typing import Annotated

import typer
from rich.console import Console
from rich.table import Table
from rich.text import Text

from adaicl_backend.cli.offline import OfflineProject
from adaicl_backend.cli.options import FORMULA_HELP, Logistic, ProjectId
from adaicl_backend.cli.reach import project_in_reach
from adaicl_backend.cli.terminal import progress_bars
from adaicl_backend.results.analysis import Analysis, analysis, check_formula
from adaicl_backend.results.labels import check_ready
from adaicl_backend.strings import printable
from adaicl_core.analysis.wording import written


def run(
    formula: Annotated[str, typer.Option(help=FORMULA_HELP)],
    project: ProjectId = None,
    logistic: Logistic = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    with project_in_reach(project) as (settings, project):
        found = OfflineProject(settings, project)
        check_formula(found.session.snapshot, formula, logistic)
        with redirect_stdout(sys.stderr), progress_bars() as progress:  # the JSON stands alone
            found.read(progress)
    session, now = found.session, found.session.snapshot
    check_ready(session.driver, now)
    now = replace(now, study=now.study.reviewed())
    result = analysis(now, formula, logistic, has_trend=False)
    result.notes.extend(session.warnings() + now.study.results().cautions)
    if as_json:
        fields = {name: value for name, value in result._asdict().items() if name != "trend"}
        terms = {term: one._asdict() for term, one in result.coefficients.items()}
        print(json.dumps(fields | {"coefficients": terms}))
    else:
        print_analysis(result)


def print_analysis(result: Analysis) -> None:
    print(printable(f"{result.formula}, by {result.model} regression"))
    table = Table("Term", "Coefficient", "95% interval")
    table.columns[0].overflow = "fold"
    for term, one in result.coefficients.items():
        value, low, high = written(one)
        table.add_row(Text(printable(term)), value, f"{low} to {high}")  # a name is not markup
    Console().print(table)
    print(*map(printable, result.notes), sep="\n")
