"""One page with a project's figures, plots, codebook and methods. It needs no other file."""

from dataclasses import replace
from datetime import UTC, datetime
from importlib.metadata import version

from jinja2 import Environment, StrictUndefined

from adaicl_backend.json_type import Json
from adaicl_backend.project.learning.snapshot import Snapshot
from adaicl_backend.project.quality.counts import shares_by
from adaicl_backend.project.session import Session
from adaicl_backend.results.acceptance import acceptance_note
from adaicl_backend.results.analysis import analysis, trends
from adaicl_backend.results.labels import check_can_accept, check_ready
from adaicl_backend.results.rendering import GLOBALS, TEMPLATES
from adaicl_backend.screening.figures import screening_figures
from adaicl_core.study import Study

_PACKAGES = ("torch", "transformers")


def report_page(
    session: Session,
    title: str,
    by: str | None,
    max_error: float | None,
    formula: str = "",
    is_logistic: bool = False,
) -> bytes:
    """`by` is a column to count by. `max_error` replaces the project's own."""
    now = session.snapshot
    check_ready(session.driver, now)
    if max_error:
        check_can_accept(session)
    now = replace(now, study=now.study.reviewed(max_error))
    found = now.study.results()
    page = Environment(loader=TEMPLATES, autoescape=True, undefined=StrictUndefined)
    page.globals.update(GLOBALS)
    text = page.get_template("report.html").render(
        figures_of(session, now, by),
        title=title,
        date=f"{datetime.now(UTC):%Y-%m-%d}",
        results=found,
        trends=trends(now, by),
        regression=analysis(now, formula, is_logistic) if formula else None,
        warnings=session.warnings() + found.cautions,
        acceptance=acceptance_note(found),
        codebook=codebook_of(now),
        screening=screening_figures(session, now),
        tools=_tools(now.study),
    )
    return text.encode(errors="replace")


def figures_of(session: Session, now: Snapshot, by: str | None) -> Json:
    """What findings.html needs beside the `results`."""
    return {
        "metric": now.labeling.question.metric,
        "history": session.journal.history(),
        "rewordings": session.reviewer.history.rewordings(),
        "by": by,
        "groups": shares_by(now, by) if by else {},
    }


def codebook_of(now: Snapshot) -> Json:
    question, names = now.labeling.question, now.labeling.class_names
    replies = now.study.replies
    given = [one for task, one in replies.labels.items() if task not in replies.awaiting_second]
    counts = dict(question.tally(given))
    options = question.options
    labels = [
        (name, one.description, counts.get(one.name, 0))
        for name, one in zip(names, options, strict=False)
    ]
    return {
        "question": question.wording.question or question.default_question,
        "instructions": question.wording.instructions,
        "labels": labels or [(name, "", count) for name, count in counts.items()],
    }


def _tools(study: Study) -> Json:
    pool, predictor, sources = study.pool, study.predictor, study.bulk.reader.sources
    used = (source for name, source in sources.items() if pool and name in pool.sources)
    tuned = predictor.tuned if predictor and predictor.judgement().weight else None
    return {
        "version": version("adaicl-label-studio"),
        "packages": [f"{name} {version(name)}" for name in _PACKAGES],
        "models": list({f"the {one.role} {one.model.name}": None for one in used if one.model}),
        "tuned": tuned.weights.base_model if tuned else None,
        "pool": len(pool or ()),
    }
