"""The short list of labels to review, and those that a user has confirmed."""

from flask import request
from flask.typing import ResponseReturnValue

from adaicl_backend.json_type import Json
from adaicl_backend.project.learning.snapshot import Snapshot
from adaicl_backend.project.session import Session
from adaicl_backend.web.dashboard.rows import said, task_row
from adaicl_backend.web.dashboard.site import Site, back
from adaicl_core.review.reviewing import Doubt

_CONFIRMED = "confirmed labels"  # a note in the store: each task's answer then
_LISTED = 5


def register(site: Site) -> None:
    @site.post("/confirm")
    def confirm(project_id: int) -> ResponseReturnValue:
        """Take a task off the list, for as long as its label stays."""
        _confirm(site.session(project_id), request.form.get("task", -1, type=int))
        return back(project_id, "review")


def values(site: Site, session: Session) -> Json:
    """What doubts.html has as `doubts`."""
    now, found = session.snapshot, _to_review(session)
    return {"rows": [task_row(now, d.item, d.guess, said(now, d.label, d.item)) for d in found]}


def _to_review(session: Session) -> list[Doubt]:
    """The most contradicted first."""
    now, found = session.snapshot, session.study.review
    confirmed = session.journal.note(_CONFIRMED) or {}

    def is_open(doubt: Doubt) -> bool:
        tasks = now.texts.tasks_of.get(doubt.item, [])
        is_confirmed = any(confirmed.get(str(task), "") == _answer(now, task) for task in tasks)
        return (
            bool(tasks)
            and now.study.replies.item_labels.get(doubt.item) == doubt.label
            and not is_confirmed
        )

    strong = (one for one in (found.doubts if found else ()) if one.is_strong())
    return list(filter(is_open, strong))[:_LISTED]


def _confirm(session: Session, task: int) -> None:
    if answer := _answer(session.snapshot, task):
        confirmed = session.journal.note(_CONFIRMED) or {}
        session.journal.set_note(_CONFIRMED, confirmed | {str(task): answer})


def _answer(now: Snapshot, task: int) -> str | None:
    """In words, since a label's number changes with the config."""
    item, answer = now.texts.item_of.get(task), now.study.replies.labels.get(task)
    return now.labeling.control.say(answer, item) if item and answer is not None else None
