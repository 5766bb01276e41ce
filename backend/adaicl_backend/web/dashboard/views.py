"""What the pages show of a project and of a task."""

import time
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from adaicl_backend.json_type import Json
from adaicl_backend.project.learning.snapshot import Snapshot
from adaicl_backend.project.quality.counts import shares_by, short_columns
from adaicl_backend.project.queue.plan import HEAD
from adaicl_backend.project.session import Session
from adaicl_backend.project.status import Status
from adaicl_backend.results.acceptance import acceptance_note
from adaicl_backend.web.dashboard.doubts import to_review
from adaicl_core.review.reasons import reasons
from adaicl_core.types import NO_PREDICTION, Answer, Item, Prediction

QUEUE_SHOWN, _LISTED, _NEAREST = 10, 100, 5
EXPORT_FORM = "export form"  # a note in the store: the last export's options
_AUDIT = "An audit: drawn at random, to check the suggestions."
_READING_SECONDS = 5
_ROWS_FOR_COLUMNS = 1000


class TaskRow(NamedTuple):
    """One task in a table on a page."""

    task: int
    text: str
    answer: str = ""
    confidence: float | None = None
    note: str = ""


def said(snapshot: Snapshot, answer: Answer | None, item: Item) -> str:
    return "" if answer is None else snapshot.labeling.control.say(answer, item)


def project_view(session: Session, status: Status, by: str | None) -> Json:
    """`by` is a column to count the classes by."""
    snapshot, found = session.snapshot, session.study.review
    task = snapshot.labeling.question
    doubts = [
        _row(snapshot, doubt.item, doubt.guess, note=said(snapshot, doubt.label, doubt.item))
        for doubt in to_review(session)
    ]
    return {
        "metric": task.metric,
        "review": found,
        "reading": session.driver.pool_reader.progress(),
        "classes": task.tally(list(snapshot.study.replies.labels.values())),
        "queue": list(_queue(session, status.queue[:QUEUE_SHOWN])),
        "doubts": doubts,
        "disputes": list(_disputes(snapshot))[:_LISTED],
        "undecided": [_undecided(snapshot, task) for task in status.undecided[:_LISTED]],
        "settings": session.settings,
        "names": snapshot.labeling.class_names,
        "acceptance": acceptance_note(status),
        "columns": short_columns(islice(snapshot.texts.data.values(), _ROWS_FOR_COLUMNS)),
        "by": by,
        "export": session.journal.note(EXPORT_FORM) or {},
        "groups": shares_by(snapshot, by) if by else {},
    }


def task_view(session: Session, task: int) -> Json:
    snapshot, control = session.snapshot, session.driver
    item, predictor = snapshot.texts.item_of[task], snapshot.study.predictor
    fields = zip(snapshot.labeling.question.wording.fields, item or (), strict=False)
    view: Json = {"task": task, "fields": list(fields), "note": snapshot.texts.notes.get(task)}
    if not item:
        return view
    view["label"] = said(snapshot, snapshot.study.replies.labels.get(task), item)
    if item in session.audits.blind().values():
        return view | {"note": f"{_AUDIT} Its suggestion stays hidden until it is answered."}
    if not predictor or item in snapshot.study.unreadable:
        return view | {
            "note": snapshot.study.unreadable.get(item, "The models have not read it yet.")
        }
    others, deadline = predictor.without([item]), time.monotonic() + _READING_SECONDS
    guess, _ = control.guess(others, item, deadline, deadline)
    reading = control.reader.cached([item]).get(item) or control.reading(item)
    examples = others.learner.nearest_examples(
        item, reading, max(snapshot.settings.examples, _NEAREST)
    )
    if guess.label is not None:
        view["passage"] = others.learner.fit.deciding_passage(reading, guess.label)
    return view | {
        "suggestion": _row(snapshot, item, guess),
        "examples": [
            _row(snapshot, shown, Prediction(label, 1))
            for shown, label in examples
            if shown in snapshot.texts.tasks_of
        ],
        "prompt": control.prompt(item, examples[: snapshot.settings.examples]),
    }


def _row(snapshot: Snapshot, item: Item, guess: Prediction, note: str = "") -> TaskRow:
    tasks = snapshot.texts.tasks_of.get(item, [0])
    task = next((task for task in tasks if task in snapshot.study.replies.labels), tasks[0])
    confidence = None if guess.label is None else guess.confidence
    return TaskRow(task, " ".join(item), said(snapshot, guess.label, item), confidence, note)


def _queue(session: Session, queue: list[int]) -> Iterator[TaskRow]:
    snapshot, found, audits = session.snapshot, session.study.review, session.audits.pending()
    learner = snapshot.study.learner
    in_hand = snapshot.study.items_in_hand()
    item_of = snapshot.texts.item_of
    items = {task: item for task in queue if (item := item_of.get(task))}
    ranked = [item for task, item in items.items() if task not in in_hand][:HEAD]
    if sought := session.study.goal.find:
        why = dict.fromkeys(ranked, f"Among the likeliest to be “{sought}”.")
    else:
        why = reasons(learner, ranked, snapshot.settings.strategy) if learner else {}
    for task in queue:
        if not (item := items.get(task)):
            yield TaskRow(task, "", note="It has no text.")
        elif task in audits:
            yield TaskRow(task, " ".join(item), note=_AUDIT)
        else:
            guess = found.guess(item) if found else NO_PREDICTION
            reason = why.get(item, "Queued earlier, in case the backend stops.")
            note = "Someone has it open." if task in in_hand else reason
            yield _row(snapshot, item, guess, note)._replace(task=task)


def _undecided(snapshot: Snapshot, task: int) -> TaskRow:
    records, item = snapshot.study.records, snapshot.texts.item_of.get(task) or ()
    why = (
        "Its answer is older than a class" if item in records.outdated else "It has no clear label"
    )
    why = "It was skipped" if task in records.replies.skipped else why
    return TaskRow(
        task, " ".join(item), note=why + ", and it is an audit" * (task in records.audits) + "."
    )


def _disputes(snapshot: Snapshot) -> Iterator[TaskRow]:
    replies = snapshot.study.replies
    for task, counts in replies.disputed.items():
        if item := replies.tasks.item_of.get(task):
            given = "; ".join(
                f"{said(snapshot, one, item)} ({n})" for one, n in counts.most_common()
            )
            yield TaskRow(
                task, " ".join(item), said(snapshot, replies.labels.get(task), item), note=given
            )
