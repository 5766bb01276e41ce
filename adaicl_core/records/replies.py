"""What people and programs have said to the tasks, and which label follows from it."""

import enum
from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from adaicl_core.records.tasks import Tasks
from adaicl_core.types import Answer, Item


class Author(enum.StrEnum):
    """Who made a reply. A model's is never a label."""

    PERSON = "person"
    IMPORT = "import"  # of people's labels
    MODEL = "model"


class Stance(enum.StrEnum):
    """What a reply does."""

    ANSWERED = "answered"
    SKIPPED = "skipped"
    BLANK = "blank"  # it was submitted, and leaves this question open
    MISFIT = "misfit"  # its answer is none of today's codebook


class Possible(NamedTuple):
    """The classes that a text surely has under today's codebook, and all that it may have."""

    surely: frozenset[int]
    maybe: frozenset[int]


class Reply(NamedTuple):
    """One annotation, as one question sees it."""

    number: int  # higher for one that was made later, however often it is changed
    task: int
    stance: Stance
    label: Answer | None = None
    author: Author = Author.PERSON
    annotator: Hashable = 0
    is_ground_truth: bool = False
    saw_suggestion: bool = False
    codebook: tuple[str, ...] | None = None  # the classes at that time; None if not recorded
    first_codebook: tuple[str, ...] | None = None  # if so, the earliest that is
    split: Possible | None = None  # for a misfit whose class has been split since
    is_reopened: bool = False  # it was taken off its task, so that the task is served again

    @property
    def is_an_answer(self) -> bool:
        """Whether people gave an answer, though it may not fit today's codebook."""
        return self.author is not Author.MODEL and self.stance in (Stance.ANSWERED, Stance.MISFIT)


@dataclass(frozen=True, eq=False)
class Replies:
    """The replies to some tasks, from the one that was changed longest ago."""

    tasks: Tasks = field(default_factory=Tasks)
    every: Sequence[Reply] = ()

    @cached_property
    def given(self) -> dict[int, list[Reply]]:
        """Each person's latest answer to each task, from the task last answered longest ago."""
        found: dict[int, list[Reply]] = {}
        for reply in self.every:
            if reply.stance is Stance.ANSWERED and reply.author is not Author.MODEL:
                earlier = found.pop(reply.task, ())
                found[reply.task] = [*(one for one in earlier if _stands(one, reply)), reply]
        return found

    def standing(self, task: int) -> list[Reply]:
        """The answers given, and those that wait to be given again since a split."""
        return self.awaiting_split.get(task, []) + self.given.get(task, [])

    @cached_property
    def on_split_texts(self) -> dict[Item, list[Reply]]:
        """All that stand, for each text that has such an answer."""
        items = filter(None, map(self.tasks.item_of.get, self.awaiting_split))
        tasks_of = self.tasks.tasks_of
        return {i: [one for t in tasks_of[i] for one in self.standing(t)] for i in set(items)}

    @cached_property
    def labels(self) -> dict[int, Answer]:
        """By task, in the same order. A tie is no label."""
        found = ((task, _label(self.standing(task))) for task in self.given)
        return {task: label for task, label in found if label is not None}

    @cached_property
    def item_labels(self) -> dict[Item, Answer]:
        item_of = self.tasks.item_of
        return {item: label for task, label in self.labels.items() if (item := item_of.get(task))}

    @cached_property
    def disputed(self) -> dict[int, Counter[Answer]]:
        """The answers of each task on which people differ, unless a ground truth settles it."""
        return {
            task: counts
            for task, given in self.given.items()
            if len(counts := Counter(one.label for one in given)) > 1
            and not any(one.is_ground_truth for one in given)
        }

    @cached_property
    def awaiting_second(self) -> set[int]:
        """The tasks that have an answer, need another person's, and have no ground truth."""
        return {
            task
            for task, given in self.given.items()
            if len(given) < self.tasks.overlap.get(task, 1)
            and not any(one.is_ground_truth for one in given)
        }

    @cached_property
    def secret(self) -> set[Item]:
        """Their texts. No page may hint at those answers, since the next person reads it too."""
        return set(filter(None, map(self.tasks.item_of.get, self.awaiting_second)))

    @cached_property
    def by_model(self) -> dict[int, Answer]:
        """The tasks whose only answer is a prediction that was accepted in bulk."""
        own = (one for one in self.every if one.author is Author.MODEL and one.label is not None)
        return {one.task: one.label for one in own if one.task not in self.given}

    @cached_property
    def unresolved(self) -> set[int]:
        """The tasks that people have answered, with a tie or with no label of today's."""
        return {reply.task for reply in self.every if reply.is_an_answer} - self.labels.keys()

    @cached_property
    def closed(self) -> set[int]:
        """The tasks with any reply that was not reopened. They are not served again."""
        return {reply.task for reply in self.every if not reply.is_reopened}

    @cached_property
    def reopened(self) -> dict[int, Item]:
        """The tasks that people have answered, and are asked to answer again."""
        own = (one.task for one in self.every if one.is_reopened and one.author is not Author.MODEL)
        found = ((task, self.tasks.item_of.get(task)) for task in own if task not in self.closed)
        return {task: item for task, item in found if item}

    @cached_property
    def submitted(self) -> set[int]:
        return {reply.task for reply in self.every if reply.stance is not Stance.SKIPPED}

    @cached_property
    def skipped(self) -> set[int]:
        return self.closed - self.submitted

    @cached_property
    def left_at(self) -> dict[Item, int]:
        """The number of the first reply that a person gave to each text."""
        found, item_of = dict[Item, int](), self.tasks.item_of
        for reply in self.every:
            if reply.author is not Author.MODEL and (item := item_of.get(reply.task)):
                found[item] = min(reply.number, found.get(item, reply.number))
        return found

    @cached_property
    def undecided(self) -> set[Item]:
        """The texts that people have seen and left with no label. They could be of any class."""
        return self.left_at.keys() - self.item_labels.keys()

    @cached_property
    def newest(self) -> int:
        return max((reply.number for reply in self.every), default=0)

    @cached_property
    def awaiting_split(self) -> dict[int, list[Reply]]:
        """People's answers whose class has been split since, by task."""
        found: dict[int, list[Reply]] = {}
        for reply in self.every:
            if reply.split and reply.author is not Author.MODEL:
                found.setdefault(reply.task, []).append(reply)
        return found


def settled(given: Sequence[tuple[Answer, bool]]) -> Answer | None:
    """One task's label, from each answer and whether it is ground truth, oldest first.

    The latest ground truth wins, and else the answer given most often. A tie gives None.
    """
    if truths := [answer for answer, is_ground_truth in given if is_ground_truth]:
        return truths[-1]
    (first, most), *others = Counter(answer for answer, _ in given).most_common(2)
    return None if others and others[0][1] == most else first


def _label(given: Sequence[Reply]) -> Answer | None:
    if len(given) == 1:
        return given[0].label
    return settled([(reply.label, reply.is_ground_truth) for reply in given])


def _stands(earlier: Reply, later: Reply) -> bool:
    is_another = (earlier.annotator, earlier.author) != (later.annotator, later.author)
    return is_another or earlier.is_ground_truth
