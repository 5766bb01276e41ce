"""One page with a project's figures, plots, codebook and methods. It needs no other file."""

from datetime import UTC, datetime
from importlib.metadata import version

from jinja2 import Environment, PackageLoader, StrictUndefined

from adaicl_backend.json_type import Json
from adaicl_backend.project.learning.snapshot import Snapshot
from adaicl_backend.project.results import results, shares_by
from adaicl_backend.project.session import Session
from adaicl_backend.results import report_plots
from adaicl_backend.results.acceptance import acceptance_note
from adaicl_backend.results.labels import check_can_accept, check_ready
from adaicl_backend.settings import Settings
from adaicl_core.models import Role
from adaicl_core.review.audits import LEAST_AUDITS

TEMPLATES = PackageLoader("adaicl_backend.results")  # the dashboard shares the tables
_PACKAGES = ("torch", "transformers")


def report_page(
    session: Session, settings: Settings, title: str, by: str | None, max_error: float | None
) -> bytes:
    """`by` is a column to count by. `max_error` replaces the project's own."""
    now, goal = session.snapshot, session.goal
    check_ready(session.driver, now)
    if max_error:
        check_can_accept(session)
    figures = session.estimate.work_out(now, max_error or goal.max_error)
    found, search = results(session, figures), session.search_progress(figures)
    audits = len(figures.review.audits) if figures else 0
    has_shares = bool(
        figures and found.shares and (audits >= LEAST_AUDITS or not figures.review.rest)
    )
    changes = [one["labels"] for one in found.rewordings]
    page = Environment(loader=TEMPLATES, autoescape=True, undefined=StrictUndefined)
    text = page.get_template("report.html").render(
        title=title,
        date=f"{datetime.now(UTC):%Y-%m-%d}",
        results=found,
        metric=now.labeling.question.metric,
        warnings=session.warnings(),
        audits=audits,
        least_audits=LEAST_AUDITS,
        has_shares=has_shares,
        by=by,
        groups=shares_by(now, figures, by) if by else {},
        acceptance=acceptance_note(figures) if figures else "",
        plots={
            "shares": report_plots.shares(found.shares) if found.shares and has_shares else None,
            "search": report_plots.search(search.curve) if search and search.found else None,
            "learning": report_plots.learning(session.journal.history(), changes),
        },
        codebook=_codebook(now),
        methods=_methods(session, settings),
    )
    return text.encode(errors="replace")


def _codebook(now: Snapshot) -> Json:
    task, names = now.labeling.question, now.labeling.class_names
    counts, options = dict(task.tally(list(now.answers.labels.values()))), task.options
    labels = [
        (name, one.description, counts.get(one.name, 0))
        for name, one in zip(names, options, strict=False)
    ]
    return {
        "question": task.wording.question or task.default_question,
        "instructions": task.wording.instructions,
        "labels": labels or [(name, "", count) for name, count in counts.items()],
    }


def _methods(session: Session, settings: Settings) -> Json:
    now, answers = session.snapshot, session.snapshot.answers
    readers = {Role.LANGUAGE_MODEL: settings.model, Role.ENCODER: settings.encoder}
    people = {one.annotator for one in answers.annotations if one.task in answers.labels}
    is_tuned = now.learner and now.learner.tuned and now.learner.verdict().weight
    return {
        "version": version("adaicl-label-studio"),
        "packages": [f"{name} {version(name)}" for name in _PACKAGES],
        "embedder": settings.embedder,
        "model": readers[now.first_reader] if now.first_reader else None,
        "tuned": settings.encoder if is_tuned else None,
        "strategy": now.settings.strategy,
        "prefill": now.settings.prefill,
        "tasks": len(now.texts.item_of),
        "without_text": sum(not item for item in now.texts.item_of.values()),
        "pool": len(now.pool or ()),
        "texts": len(now.texts.tasks_of),
        "labelled": len(answers.labels),
        "annotators": len(people),
        "disputed": len(answers.disputed),
        "accepted": len(answers.accepted),
        "drawn": len(session.audits.drawn()),
    }
