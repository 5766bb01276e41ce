"""How each answer came about, and which answers the figures may rest on."""

import enum
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from adaicl_core.questions import Question
from adaicl_core.questions.choice import Choice
from adaicl_core.records.replies import Possible, Replies, Reply
from adaicl_core.types import Item


class Way(enum.StrEnum):
    """How a task came before an annotator."""

    STRATEGY = "strategy"
    SEARCH = "search"
    AUDIT = "audit"
    OWN_CHOICE = "own choice"  # or it was served while the backend did not run
    NOT_RECORDED = "not recorded"


class Serving(NamedTuple):
    """A task was served, or drawn as an audit. None stands for what was not recorded."""

    task: int
    way: Way
    detail: str = ""  # the strategy's name, or the class that was sought
    newest_task: int | None = None  # None for a search that ranked only a part of the tasks
    # The rest is for audits.
    labels: int = 0  # that there were
    newest_reply: int | None = None
    weight: float = 1.0  # the inverse of its chance, beside that in an even draw
    heaviest: float = 1.0  # the largest weight that the draw could have given
    chance: float | None = None


class ReplyRecord(NamedTuple):
    """One reply, with all that is known of how it came about."""

    reply: Reply
    serving: Serving
    is_disputed: bool


@dataclass(frozen=True, eq=False)
class Records:
    """All that has happened to one question, from which every figure is worked out."""

    question: Question
    names: tuple[str, ...] = ()  # today's classes, as users spell them
    replies: Replies = field(default_factory=Replies)
    servings: Sequence[Serving] = ()  # oldest first

    def each(self) -> list[ReplyRecord]:
        """A reply that has no codebook is older than the recording of servings, too."""
        served = {one.task: one for one in self.servings} | self.audits
        disputed = self.replies.disputed

        def serving(reply: Reply) -> Serving:
            way = Way.NOT_RECORDED if reply.codebook is None else Way.OWN_CHOICE
            return served.get(reply.task) or Serving(reply.task, way)

        return [ReplyRecord(one, serving(one), one.task in disputed) for one in self.replies.every]

    @cached_property
    def audits(self) -> dict[int, Serving]:
        """All that were drawn, by task, oldest first."""
        return {one.task: one for one in self.servings if one.way is Way.AUDIT}

    @property
    def audited_items(self) -> set[Item]:
        return set(filter(None, map(self.replies.tasks.item_of.get, self.audits)))

    @cached_property
    def pending_audits(self) -> dict[int, Item]:
        replies = self.replies
        found = ((t, replies.tasks.item_of.get(t)) for t in self.audits if t not in replies.closed)
        return {task: item for task, item in found if item and item not in replies.left_at}

    @cached_property
    def blind_audits(self) -> dict[int, Item]:
        """Those that still lack a label. With a suggestion, their answers would not count."""
        settled = self.replies.item_labels.keys() - self.outdated.keys()
        found = ((task, self.replies.tasks.item_of.get(task)) for task in self.audits)
        return {task: item for task, item in found if item and item not in settled}

    @cached_property
    def counted_audits(self) -> list[Serving]:
        """Those that people have met under today's codebook and with no suggestion.

        A skipped one counts too. After a new class, all up to the last that is outdated are left
        out, since people update the answers that change and not a random few.
        """
        replies, counted = self.replies, list[Serving]()
        for task, audit in self.audits.items():
            if (item := replies.tasks.item_of.get(task)) and item in replies.left_at:
                if item in self.outdated:
                    counted.clear()
                elif not any(one.saw_suggestion for one in replies.standing(task)):
                    counted.append(audit)
        return counted

    @cached_property
    def outdated(self) -> dict[Item, frozenset[int]]:
        """The texts that were answered only before some classes came, with those classes."""
        item_of, found, current = self.replies.tasks.item_of, dict[Item, frozenset[int]](), set()
        known = [
            one.first_codebook if one.codebook is None else one.codebook
            for one in self.replies.every
        ]
        later = {
            codebook: frozenset(at for at, name in enumerate(self.names) if name not in codebook)
            for codebook in set(known)
            if codebook is not None
        }
        for reply, codebook in zip(self.replies.every, known, strict=True):
            if reply.is_an_answer and (item := item_of.get(reply.task)):
                if codebook is not None and later[codebook]:
                    found[item] = later[codebook]
                else:
                    current.add(item)
        return {item: classes for item, classes in found.items() if item not in current}

    def possible(self, task: int) -> Possible:
        """For a question with classes. An answer says nothing of a class that came later."""
        question, replies, item = self.question, self.replies, self.replies.tasks.item_of[task]
        assert isinstance(question, Choice)
        assert item
        later = self.outdated.get(item, frozenset())
        if (label := replies.labels.get(task, replies.item_labels.get(item))) is None:
            given = replies.on_split_texts.get(item, [])
            if not (split := [one.split for one in given if one.split]) or len(split) < len(given):
                return Possible(frozenset(), frozenset(range(len(self.names))))
            surely = frozenset.intersection(*(one.surely for one in split))
            maybe = frozenset[int]().union(*(one.maybe for one in split))
        else:
            surely = maybe = frozenset(question.classes_of(label))
        return Possible(frozenset() if later else surely, maybe | later)

    def screened(self, name: str, since_task: int) -> list[Item]:
        """The texts served as that class's likeliest since a task was added, oldest first."""
        own = (one for one in self.servings if (one.way, one.detail) == (Way.SEARCH, name))
        tasks = (
            one.task for one in own if one.newest_task is not None and one.newest_task >= since_task
        )
        return list(dict.fromkeys(filter(None, map(self.replies.tasks.item_of.get, tasks))))
