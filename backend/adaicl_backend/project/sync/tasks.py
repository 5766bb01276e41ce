"""A project's tasks as Label Studio listed them, and the text of each."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from adaicl_backend.bibliography.paper import databases_in
from adaicl_backend.labeling import Form
from adaicl_backend.studio.ownership import is_queue_row
from adaicl_backend.studio.records import ProjectInfo, StudioPrediction, Task
from adaicl_core.records.tasks import Tasks
from adaicl_core.types import Item

_UNLISTED = (
    "Label Studio fails when it lists this task, so it has no text here. Half an emoji in its "
    "data or in an annotation does that. Replace the task, or delete it"
)


@dataclass(frozen=True, eq=False)
class Listing:
    """The project's tasks as they were fetched from `started_at` on."""

    project: ProjectInfo
    tasks: list[Task]
    started_at: float
    title: str  # of our connection, which queue rows carry as their model version
    titles: list[str]  # every title that we have had in the project
    is_whole: bool = True  # false while a long first listing is under way

    def rows(self) -> list[StudioPrediction]:
        found = (row for task in self.tasks for row in task.predictions)
        return [row for row in found if is_queue_row(row, self.titles)]


class Texts(Tasks):
    """The tasks, with their data and what is wrong with it."""

    def __init__(
        self, form: Form | None = None, tasks: Iterable[Task] = (), is_whole: bool = True
    ) -> None:
        tasks = sorted(tasks, key=lambda task: task.id)
        read = [_read(form, task) if form else (None, None) for task in tasks]
        item_of = {task.id: item for task, (item, _) in zip(tasks, read, strict=True)}
        super().__init__(item_of, is_whole, _overlap(tasks))
        self.data = {task.id: task.data for task in tasks}
        self.unlisted = [task.id for task in tasks if task.is_incomplete]
        self.notes = {
            task.id: _UNLISTED if task.is_incomplete else note
            for task, (_, note) in zip(tasks, read, strict=True)
            if note
        }
        self.copied_or_empty = [
            task.id
            for task in tasks
            if not task.is_incomplete  # Label Studio could not serve it either
            and (not (item := self.item_of[task.id]) or len(self.tasks_of[item]) > 1)
        ]
        self.fingerprint = hash(tuple(self.item_of.items()))

    def are_of(self, tasks: Collection[Task]) -> bool:
        data = {task.id: task.data for task in tasks}
        return self.is_whole and (self.data, self.overlap) == (data, _overlap(tasks))


def _overlap(tasks: Iterable[Task]) -> dict[int, int]:
    return {task.id: task.overlap for task in tasks if task.overlap > 1}


def _read(form: Form, task: Task) -> tuple[Item | None, str | None]:
    """A task whose answer was imported counts even if the editor cannot show it."""
    is_answered = any(not one.was_cancelled for one in task.annotations)
    item, note = form.read_item(task.data) if is_answered else form.read_task(task.data)
    return item, None if item and databases_in(task.data) else note  # many papers have no abstract
