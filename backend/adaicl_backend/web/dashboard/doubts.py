"""The most doubtful labels, and those that a user has confirmed."""

from collections.abc import Iterator
from typing import NamedTuple

from flask import request
from flask.typing import ResponseReturnValue

from adaicl_backend.json_type import Json
from adaicl_backend.project.learning.snapshot import Snapshot
from adaicl_backend.project.session import Session
from adaicl_backend.web.dashboard.rows import said
from adaicl_backend.web.dashboard.site import Site, back
from adaicl_core.review.doubts import Doubt

_CONFIRMED = "confirmed labels"  # a note in the store: each task's answer then, oldest first
_LISTED, _IN_PLACE, _EARLIER = 10, 5, 100


class DoubtRow(NamedTuple):
    """One label in the list."""

    task: int
    text: str
    label: str
    rival: str
    is_confirmed: bool


def register(site: Site) -> None:
    @site.post("/confirm")
    def confirm(project_id: int) -> ResponseReturnValue:
        """Take a task off the list for as long as its label stays, or with `undo`, put it back."""
        session, task = site.session(project_id), request.form.get("task", -1, type=int)
        confirmed = session.journal.note(_CONFIRMED) or {}
        confirmed.pop(str(task), None)
        if "undo" not in request.form and (answer := _answer(session.snapshot, task)):
            confirmed[str(task)] = answer
        session.journal.set_note(_CONFIRMED, confirmed)
        return back(project_id, "review", f"doubt-{task}")  # its button, which so keeps the focus


def values(site: Site, session: Session) -> Json:
    """What doubts.html has as `doubts`. The latest confirmed rows stay where they were."""
    now, noted = session.snapshot, session.journal.note(_CONFIRMED) or {}
    confirmed = [int(task) for task, then in noted.items() if _is_still(now, int(task), then)]
    task_of = {now.texts.item_of[task]: task for task in confirmed}
    rows, earlier, waiting = list[DoubtRow](), dict[int, DoubtRow](), 0
    for doubt, task in _standing(now):
        if doubt.item in task_of:
            task = task_of[doubt.item]
        elif (waiting := waiting + 1) > _LISTED:
            continue
        words = (said(now, one, doubt.item) for one in (doubt.label, doubt.rival))
        row = DoubtRow(task, " ".join(doubt.item), next(words), next(words), doubt.item in task_of)
        if row.is_confirmed and task not in confirmed[-_IN_PLACE:]:
            earlier[task] = row
        else:
            rows.append(row)
    shown = [earlier[task] for task in reversed(confirmed) if task in earlier][:_EARLIER]
    return {"rows": rows, "earlier": shown, "waiting": waiting}


def _standing(now: Snapshot) -> Iterator[tuple[Doubt, int]]:
    """Each doubt whose label has not changed since the review, with the task that has it."""
    replies, review = now.study.replies, now.study.review
    task_of = {now.texts.item_of.get(task): task for task in replies.labels}
    for doubt in review.doubts if review else ():
        if replies.item_labels.get(doubt.item) == doubt.label and doubt.item not in replies.secret:
            yield doubt, task_of[doubt.item]


def _answer(now: Snapshot, task: int) -> str | None:
    """In words, since a label's number changes with the config."""
    item, answer = now.texts.item_of.get(task), now.study.replies.labels.get(task)
    return said(now, answer, item) if item and answer is not None else None


def _is_still(now: Snapshot, task: int, then: str) -> bool:
    """Its classes may have been renamed or merged since."""
    if (answer := _answer(now, task)) is None or answer == then:
        return answer is not None
    names = {now.labeling.class_name(one) for one in (then, *then.split(", "))} - {None}
    return names in ({answer}, set(answer.split(", ")))
