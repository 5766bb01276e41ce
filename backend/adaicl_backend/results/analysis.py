"""A project's regression and its trend, for the command, the dashboard and the report."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from adaicl_backend.analysis.covariates import Covariates, column_names
from adaicl_backend.analysis.formula import Formula, formula_for, parse_formula
from adaicl_backend.errors import AdaICLError
from adaicl_backend.json_type import Json
from adaicl_backend.project.learning.snapshot import Snapshot
from adaicl_backend.strings import matching
from adaicl_backend.tables.variables import without_copies
from adaicl_core.analysis.regression import Audited, Coefficient
from adaicl_core.review.audits import LEAST_AUDITS
from adaicl_core.review.reviewing import Review
from adaicl_core.review.words import counted

_LINE_POINTS, _MOST_DOTS, _MOST_TRENDS = 11, 8, 6


class SharePoint(NamedTuple):
    """A class's share at one value of a column, with its 95% interval."""

    place: float  # from 0 at the column's least value to 1 at its greatest
    share: float
    low: float
    high: float


class Trend(NamedTuple):
    """A class's share along a column of numbers."""

    column: str
    least: float
    most: float
    line: list[SharePoint]  # as fitted, with the other terms at their means
    dots: list[SharePoint]  # in ranges of the column, which no formula shapes
    is_adjusted: bool  # whether the formula has other columns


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


def check_formula(now: Snapshot, text: str) -> None:
    """It needs no model, so a mistake costs no reading."""
    rows = _rows(now)
    formula = parse_formula(text, now.labeling, column_names(rows))
    Covariates(formula, rows).regression(formula.outcome, is_logistic=False)


def analysis(now: Snapshot, text: str, is_logistic: bool, has_trend: bool = True) -> Analysis:
    rows = _rows(now)
    formula = parse_formula(text, now.labeling, column_names(rows))
    return _analysis(now, formula, Covariates(formula, rows), is_logistic, has_trend)


def trends(now: Snapshot, column: str | None) -> list[Analysis]:
    """The largest classes' lines, if the column holds numbers and the audits allow."""
    with suppress(AdaICLError):
        if not (column and (shares := _review(now).shares)):
            return []
        rows = _rows(now)
        column = matching(column, column_names(rows)) or column
        largest = sorted(shares, key=lambda name: -shares[name].share)[:_MOST_TRENDS]
        formulas = [formula_for(now.labeling, name, column) for name in shares if name in largest]
        if (covariates := Covariates(formulas[0], rows)).numbers:
            return [_analysis(now, formula, covariates, False, True) for formula in formulas]
    return []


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


def _analysis(
    now: Snapshot, formula: Formula, covariates: Covariates, is_logistic: bool, has_trend: bool
) -> Analysis:
    regression, review = covariates.regression(formula.outcome, is_logistic), _review(now)
    audited, outcome = Audited(review, regression), now.labeling.class_names[formula.outcome]
    found = Analysis(
        formula=formula.text,
        outcome=outcome,
        model="logistic" if is_logistic else "linear",
        tasks=len(covariates.tasks),
        left_out=covariates.left_out,
        audits=int(np.isin([one.task for one in review.designs.audits], covariates.tasks).sum()),
        coefficients=audited.coefficients(),
        notes=[],
    )
    found.notes.extend(_notes(found, formula.columns, review.confidence is None))
    varied = [name for name, values in covariates.numbers.items() if np.ptp(values)]
    if not (has_trend and varied):
        return found
    column, values = varied[0], covariates.numbers[varied[0]]
    line = _line(audited, covariates, column, is_logistic)
    dots = _dots(review, covariates, column, outcome)
    is_adjusted = len(formula.columns) > 1
    return found._replace(trend=Trend(column, values.min(), values.max(), line, dots, is_adjusted))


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


def _line(
    audited: Audited, covariates: Covariates, column: str, is_logistic: bool
) -> list[SharePoint]:
    """A point that the formula has no value for, such as 1 / 0, is passed over."""
    values, means, line = covariates.numbers[column], {}, []
    for place in np.linspace(0, 1, _LINE_POINTS).tolist():
        with suppress(AdaICLError):
            means[place] = covariates.mean_at(column, values.min() + place * np.ptp(values))
    found = audited.combined(np.array([*means.values()])) if means else []
    for place, (value, low, high) in zip(means, found, strict=True):
        if value is not None:
            ends = [value, -np.inf if low is None else low, np.inf if high is None else high]
            line.append(SharePoint(place, *(expit(ends) if is_logistic else ends)))
    return line


def _dots(review: Review, covariates: Covariates, column: str, outcome: str) -> list[SharePoint]:
    """Each range has about as many tasks, and its dot stands at their mean."""
    values = covariates.numbers[column][covariates.cells]
    if len(ends := np.unique(places := (values - values.min()) / np.ptp(values))) > _MOST_DOTS:
        ends = np.quantile(places, np.arange(1, _MOST_DOTS + 1) / _MOST_DOTS)
    ranges = np.searchsorted(ends, places)
    return [
        SharePoint(places[own].mean(), *review.shares_of(covariates.tasks[own].tolist())[outcome])
        for own in (ranges == number for number in np.unique(ranges))
    ]
