"""A task as a row of a table on a page."""

from typing import NamedTuple

from adaicl_backend.project.learning.snapshot import Snapshot
from adaicl_core.types import Answer, Item, Prediction


class TaskRow(NamedTuple):
    """One task in a table on a page."""

    task: int
    text: str
    answer: str = ""
    confidence: float | None = None
    note: str = ""


def said(snapshot: Snapshot, answer: Answer | None, item: Item) -> str:
    return "" if answer is None else snapshot.labeling.control.say(answer, item)


def task_row(snapshot: Snapshot, item: Item, guess: Prediction, note: str = "") -> TaskRow:
    tasks = snapshot.texts.tasks_of.get(item, [0])
    task = next((task for task in tasks if task in snapshot.study.replies.labels), tasks[0])
    confidence = None if guess.label is None else guess.confidence
    return TaskRow(task, " ".join(item), said(snapshot, guess.label, item), confidence, note)
