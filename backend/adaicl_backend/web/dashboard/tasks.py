"""The pages of the queue, with the map, and of one task."""

import time
from collections.abc import Iterator
from functools import partial
from http import HTTPStatus

from flask import abort, request
from flask.typing import ResponseReturnValue

from adaicl_backend.json_type import Json
from adaicl_backend.project.queue.plan import HEAD
from adaicl_backend.project.session import Session
from adaicl_backend.web.dashboard.rows import TaskRow, said, task_row
from adaicl_backend.web.dashboard.site import Site
from adaicl_backend.web.dashboard.text_map import text_map
from adaicl_core.review.reasons import reasons
from adaicl_core.types import NO_PREDICTION, Prediction

_QUEUE_SHOWN, _NEAREST = 10, 5
_AUDIT = "An audit: drawn at random, to check the suggestions."
_BLIND = "Its suggestion stays hidden until it is answered."
_READING_SECONDS = 5


def register(site: Site) -> None:
    @site.get("/queue")
    def queue(project_id: int) -> ResponseReturnValue:
        def values(session: Session) -> Json:
            queued = site.project(project_id).queue.published.queue[:_QUEUE_SHOWN]
            points = [] if _is_blind(session) else text_map(session, queued)
            return {"queue": list(_queue(session, queued)), "map": points}

        return site.page("queue.html", project_id, values)

    @site.get("/tasks")
    def find_task(project_id: int) -> ResponseReturnValue:
        return task(project_id, request.args.get("id", -1, type=int))

    @site.get("/tasks/<int:task>")
    def task(project_id: int, task: int) -> ResponseReturnValue:
        if task not in site.session(project_id).snapshot.texts.item_of:
            abort(HTTPStatus.NOT_FOUND, f"Project {project_id} has no task with that id.")
        return site.page("task.html", project_id, partial(_task, task))


def _is_blind(session: Session) -> bool:
    """Screeners who have turned the suggestions off do not want to meet them here."""
    return not session.settings.prefill and bool(session.study.goal.find)


def _task(task: int, session: Session) -> Json:
    snapshot, control = session.snapshot, session.driver
    item, predictor = snapshot.texts.item_of[task], snapshot.study.predictor
    fields = zip(snapshot.labeling.question.wording.fields, item or (), strict=False)
    view: Json = {"task": task, "fields": list(fields), "note": snapshot.texts.notes.get(task)}
    if not item:
        return view
    replies = snapshot.study.replies
    if item in replies.secret:
        return view | {"note": "Its answer stays hidden until it has a second one."}
    if _is_blind(session) and item not in replies.item_labels:
        return view | {"note": _BLIND}
    view["label"] = said(snapshot, replies.labels.get(task), item)
    if item in session.audits.blind().values():
        return view | {"note": f"{_AUDIT} {_BLIND}"}
    if not predictor or item in snapshot.study.unreadable:
        return view | {
            "note": snapshot.study.unreadable.get(item, "The models have not read it yet.")
        }
    others, deadline = (
        predictor.without({item, *replies.secret}),
        time.monotonic() + _READING_SECONDS,
    )
    guess, _ = control.guess(others, item, deadline, deadline)
    reading = control.reader.cached([item]).get(item) or control.reading(item)
    examples = others.learner.nearest_examples(
        item, reading, max(snapshot.settings.examples, _NEAREST)
    )
    if guess.label is not None:
        view["passage"] = others.learner.fit.deciding_passage(reading, guess.label)
    return view | {
        "suggestion": task_row(snapshot, item, guess),
        "examples": [
            task_row(snapshot, shown, Prediction(label, 1))
            for shown, label in examples
            if shown in snapshot.texts.tasks_of
        ],
        "prompt": control.prompt(item, examples[: snapshot.settings.examples]),
    }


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
            guess = found.guess(item) if found and not _is_blind(session) else NO_PREDICTION
            reason = why.get(item, "Queued earlier, in case the backend stops.")
            note = "Someone has it open." if task in in_hand else reason
            yield task_row(snapshot, item, guess, note)._replace(task=task)
