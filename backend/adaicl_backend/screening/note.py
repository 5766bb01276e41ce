"""What the store keeps of a review. Its papers and decisions are in Label Studio."""

from collections.abc import Container, Mapping
from typing import Self

from pydantic import BaseModel

from adaicl_backend.screening.choices import ReviewChoices
from adaicl_backend.storage.journal import Journal
from adaicl_backend.studio.records import Annotation, Task

_NOTE = "review"


class Pair(BaseModel):
    """Two tasks that may be one paper."""

    first: int
    second: int
    reason: str
    is_different: bool = False


class Merge(BaseModel):
    """A task that the user has merged into another, with all that is needed to undo that."""

    kept: int
    removed: Task
    copies: list[int] = []  # the annotations that the kept one got
    replaced: list[Annotation] = []  # those that it lost
    unsettled: list[int] = []  # those that had settled its conflict


class Sought(BaseModel):
    """A paper that the user knew to be relevant, and the tasks that may be it."""

    name: str
    tasks: list[int]
    is_held_back: bool


class ReviewNote(BaseModel):
    """Only a project that `adaicl start` made from references has one."""

    choices: ReviewChoices = ReviewChoices()
    identified: dict[str, int] = {}  # records by source, with those whose task was deleted
    pairs: list[Pair] = []
    merges: list[Merge] = []
    sought: list[Sought] = []

    @classmethod
    def load(cls, journal: Journal) -> Self | None:
        return cls.model_validate(saved) if (saved := journal.note(_NOTE)) else None

    def save(self, journal: Journal) -> None:
        journal.set_note(_NOTE, self.model_dump(mode="json"))

    @property
    def has_questions(self) -> bool:
        """Whether a pair is not settled, or a known paper was not found."""
        pairs = (one for one in self.pairs if not one.is_different)
        is_open = any(self.task_now(one.first) != self.task_now(one.second) for one in pairs)
        return is_open or any(len(one.tasks) != 1 for one in self.sought)

    def task_now(self, task: int) -> int:
        """The task that holds the paper today."""
        for merge in self.merges:
            task = merge.kept if task == merge.removed.id else task
        return task

    def pairs_now(self, tasks: Container[int]) -> list[Pair]:
        """Under their papers' ids of today. A merge that was cut short is still a pair."""
        found = dict[frozenset[int], Pair]()
        for pair in sorted(self.pairs, key=lambda one: not one.is_different):
            first, second = (
                t if t in tasks else self.task_now(t) for t in (pair.first, pair.second)
            )
            if first != second and first in tasks and second in tasks:
                moved = pair.model_copy(update={"first": first, "second": second})
                found.setdefault(frozenset((first, second)), moved)
        return list(found.values())

    def renumber(self, old: int, new: int, annotations: Mapping[int, int]) -> None:
        """A task that is made again gets a new id, and so do its `annotations`."""

        def now(task: int) -> int:
            return new if task == old else task

        for pair in self.pairs:
            pair.first, pair.second = now(pair.first), now(pair.second)
        for merge in self.merges:
            merge.kept = now(merge.kept)
            merge.copies = [annotations.get(one, one) for one in merge.copies]
            merge.unsettled = [annotations.get(one, one) for one in merge.unsettled]
        for one in self.sought:
            one.tasks = list(map(now, one.tasks))
