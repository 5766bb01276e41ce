"""A project's regression and its trends, for the command, the dashboard and the report."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from adaicl_backend.analysis.covariates import Covariates, column_names
from adaicl_backend.analysis.formula import formula_by, parse_formula
from adaicl_backend.analysis.trend import Trend, first_axis
from adaicl_backend.errors import AdaICLError
from adaicl_backend.json_type import Json
from adaicl_backend.project.learning.snapshot import Snapshot
from adaicl_backend.strings import matching
from adaicl_backend.tables.variables import without_copies
from adaicl_core.analysis.regression import Audited, Coefficient
from adaicl_core.review.audits import LEAST_AUDITS
from adaicl_core.review.reviewing import Review
from adaicl_core.review.words import counted

_MOST_TRENDS = 6


class Analysis(NamedTuple):
    """docs/analyse.md explains each field, as `adaicl analyse --json` gives it."""

    formula: str
    outcome: str
    model: str
    tasks: int
    left_out: int
    audits: int
    coefficients: dict[str, Coefficient]
    notes: list[str]
    trend: Trend | None = None


def check_formula(now: Snapshot, text: str, is_logistic: bool) -> None:
    """It needs no model, so a mistake costs no reading."""
    rows = _rows(now)
    formula = parse_formula(text, now.labeling, column_names(rows))
    Covariates(formula, rows).regression(formula.outcome, is_logistic)


def analysis(now: Snapshot, text: str, is_logistic: bool, has_trend: bool = True) -> Analysis:
    rows = _rows(now)
    formula = parse_formula(text, now.labeling, column_names(rows))
    covariates, review = Covariates(formula, rows), _review(now)
    audited = Audited(review, covariates.regression(formula.outcome, is_logistic))
    axis = first_axis(review, covariates) if has_trend else None
    found = Analysis(
        formula=formula.text,
        outcome=now.labeling.class_names[formula.outcome],
        model="logistic" if is_logistic else "linear",
        tasks=len(covariates.tasks),
        left_out=covariates.left_out,
        audits=int(np.isin([one.task for one in review.designs.audits], covariates.tasks).sum()),
        coefficients=audited.coefficients(),
        notes=[],
        trend=axis.trend(audited) if axis else None,
    )
    return found._replace(notes=_notes(found, formula.columns, review.confidence is None))


def trends(now: Snapshot, column: str | None) -> dict[str, tuple[Coefficient, Trend]]:
    """The largest classes' slopes and lines, if the column holds numbers and the audits allow."""
    found = {}
    with suppress(AdaICLError):
        if not (column and (shares := (review := _review(now)).shares)):
            return {}
        rows = _rows(now)
        covariates = Covariates(formula_by(matching(column, column_names(rows)) or column), rows)
        if not (axis := first_axis(review, covariates)):
            return {}
        largest = sorted(shares, key=lambda name: -shares[name].share)[:_MOST_TRENDS]
        regression = covariates.regression(0, is_logistic=False)
        for outcome, name in enumerate(shares):
            if name in largest:
                audited = Audited(review, replace(regression, outcome=outcome))
                _, slope = audited.coefficients().values()
                found[name] = slope, axis.trend(audited)
    return found


def _rows(now: Snapshot) -> dict[int, Json]:
    """The tasks with a text. The review may be a moment older than the listing."""
    review = now.study.review
    item_of = (review.records.replies.tasks if review else now.texts).item_of
    return {task: without_copies(row) for task, row in now.texts.data.items() if item_of.get(task)}


def _review(now: Snapshot) -> Review:
    review = now.study.review
    audits = len(review.designs.audits) if review else 0
    if not (review and (audits >= LEAST_AUDITS or review.confidence is None)):
        raise AdaICLError(
            f"A regression needs {LEAST_AUDITS} audits, and the project has {audits or 'none'}. "
            "Change its job to “Count each class”, and label more tasks."
        )
    return review


def _notes(found: Analysis, columns: Sequence[str], is_complete: bool) -> list[str]:
    unit = "log-odds" if found.model == "logistic" else "share"
    basis = (
        "People have seen every task, so the intervals allow only for answers that are unclear."
        if is_complete
        else f"The intervals rest on {counted(found.audits, 'audit')}."
    )
    notes = [
        f"Each coefficient is a change in the {unit} of “{found.outcome}”, as people's labels on "
        f"all {counted(found.tasks, 'task')} would give it. {basis} They say nothing of texts "
        "outside this project."
    ]
    if found.left_out:
        count = counted(found.left_out, "task")
        notes.append(f"That leaves out {count} with no value for {' or '.join(columns)}.")
    if any(None in one for one in found.coefficients.values()):
        notes.append(
            "A coefficient has no finite value or bound where a group's tasks may all have the "
            "class, or all lack it. A linear regression has no such gap."
        )
    return notes
