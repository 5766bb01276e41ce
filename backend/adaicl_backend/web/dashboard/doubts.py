"""The short list of labels to review, and those that a user has confirmed."""

from adaicl_backend.project.learning.snapshot import Snapshot
from adaicl_backend.project.session import Session
from adaicl_core.review.reviewing import Doubt

_CONFIRMED = "confirmed labels"  # a note in the store: each task's answer then
_LISTED = 5


def to_review(session: Session) -> list[Doubt]:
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


def confirm(session: Session, task: int) -> None:
    if answer := _answer(session.snapshot, task):
        confirmed = session.journal.note(_CONFIRMED) or {}
        session.journal.set_note(_CONFIRMED, confirmed | {str(task): answer})


def _answer(now: Snapshot, task: int) -> str | None:
    """In words, since a label's number changes with the config."""
    item, answer = now.texts.item_of.get(task), now.study.replies.labels.get(task)
    return now.labeling.control.say(answer, item) if item and answer is not None else None
