"""One control's learner, kept in step with the project's tasks and labels."""

import threading
import time
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import chain, filterfalse, islice

from adaicl_backend.labeling import Labeling
from adaicl_backend.project.mirror import Answers, Change, Texts
from adaicl_backend.settings import ProjectSettings
from adaicl_backend.studio.records import Task
from adaicl_core.learner import Learner
from adaicl_core.models import Role
from adaicl_core.pool import Pool
from adaicl_core.reader import Reader
from adaicl_core.selection import STRATEGIES
from adaicl_core.types import Answer, Item, Reading

_LOCK_SECONDS = 24 * 3600  # how long Label Studio keeps a served task for its annotator
_OUTAGE, _LARGEST_RESERVE = timedelta(minutes=3), 500


@dataclass(frozen=True)
class Ranking:
    """Where each task that still needs an answer belongs. Tasks in hand are left out."""

    best: list[int]  # the most useful first, as many as the reserve
    spare: list[int]  # nothing to learn from: copies, and tasks with no text
    skipped: set[int]
    closed: set[int]  # answered or skipped
    in_hand: set[int]
    labelled: int  # how many labelled tasks it reflects
    pool: Pool | None


class Study:
    """Hold `lock` to use more than one part of it. No model runs under the lock."""

    def __init__(self, labeling: Labeling, settings: ProjectSettings, reader: Reader) -> None:
        self.labeling, self.settings, self.reader = labeling, settings, reader
        self.lock = threading.RLock()
        self.texts = Texts()
        self.answers = Answers(labeling, self.texts)
        self.readings: dict[Item, Reading] = {}
        self.unreadable: dict[Item, str] = {}  # with the model's complaint
        self.illiterate: set[Role] = set()  # the models that do not know the pool's script
        self.sought: list[Item] = []  # added to the working set for being hard, oldest first
        self.learner: Learner | None = None
        self.revision = 0  # grows when the labels, the pool or the tasks in hand change
        self._served_at: dict[int, float] = {}
        self._taught_from: dict[Item, Reading] = {}

    def replace_tasks(
        self,
        texts: Texts,
        tasks: Iterable[Task],
        since: Iterable[Change],
        queue_rows: Collection[int],
    ) -> None:
        """Take in a listing of the project, and the changes that came while it was fetched."""
        annotations = [entry for task in tasks for entry in task.annotations]
        with self.lock:
            deleted = self.answers.deleted - {entry.id for entry in annotations}
            answers = Answers(self.labeling, texts, annotations, queue_rows, deleted)
            for change in since:
                answers = answers.after(change)
            self.texts, self.answers = texts, answers
            self._teach()

    def apply(self, change: Change) -> None:
        with self.lock:
            self.answers = self.answers.after(change)
            self._teach()

    def add_readings(self, readings: dict[Item, Reading]) -> None:
        with self.lock:
            self.readings |= readings
            self._teach()

    def use_pool(self, pool: Pool | None) -> None:
        learner = Learner(pool, STRATEGIES[self.settings.strategy], self.settings) if pool else None
        if learner:
            learner.rank(1)  # builds the strategy's graph, which is too slow to do under the lock
        with self.lock:
            self.learner = learner
            self.revision += 1
            self._teach()

    def mark_served(self, task_id: int) -> None:
        with self.lock:
            self._served_at.pop(task_id, None)
            self._served_at[task_id] = time.monotonic()
            self.revision += 1

    def in_hand(self) -> dict[int, Item]:
        """The tasks that someone was served and has not answered, oldest first."""
        with self.lock:
            expired = time.monotonic() - _LOCK_SECONDS
            items = ((task, self.texts.item_of.get(task)) for task in self._served_at)
            return {task: item for task, item in items if item and self._served_at[task] > expired}

    def labels(self) -> dict[Item, Answer]:
        """Each labelled item's latest label, oldest first."""
        with self.lock:
            found = ((self.texts.item_of.get(t), label) for t, label in self.answers.labels.items())
            return {item: label for item, label in found if item}

    def learner_now(self) -> Learner | None:
        """A copy, to use without the lock."""
        with self.lock:
            return self.learner.copy() if self.learner else None

    def reach(self) -> tuple[bool, int]:
        """Whether the learner's pool has been read beyond its embeddings, and its size."""
        learner = self.learner
        return (learner.pool.uses_model, len(learner.pool)) if learner else (False, 0)

    def knowledge(self) -> object:
        """All that a suggestion depends on."""
        with self.lock:
            return self.labeling.task, self.reach(), sorted(self.answers.labels.items())

    def head(self, count: int) -> list[Item]:
        with self.lock:
            return self.best_items(self.learner, count) if self.learner else []

    def best_items(self, learner: Learner, count: int) -> list[Item]:
        """What `learner` values most among the items that can still be served."""
        with self.lock:
            item_of, tasks_of = self.texts.item_of, self.texts.tasks_of
            gone = [item for item in learner.pool.items if item not in tasks_of]
            skipped = [item for task in self.answers.skipped if (item := item_of.get(task))]
            closed = [
                item
                for task in self.answers.submitted
                if (item := item_of.get(task)) and self.answers.answered.issuperset(tasks_of[item])
            ]
            taught = learner.labels
            in_hand = [item for item in self.in_hand().values() if item not in taught]
        return learner.rank(count, gone + skipped + closed, in_hand)

    def reserve(self) -> int:
        """The setting, or as many tasks as the team would answer during a short outage.

        With us down, Label Studio says "There are no tasks" when the last rows are all locked.
        """
        since = datetime.now(UTC) - _OUTAGE
        recent = sum(entry.updated_at > since for entry in self.answers.annotations)
        return max(self.settings.reserve, min(recent, _LARGEST_RESERVE))

    def ranking(self) -> Ranking:
        with self.lock:
            learner, answers, texts = self.learner, self.answers, self.texts
            in_hand, labels = self.in_hand(), self.labels()
            passed = {*labels, *self.unreadable, *map(texts.item_of.get, answers.skipped)}
            waiting = set(in_hand.values())

            def open_task(item: Item | None) -> int | None:
                """The one task that stands for the item in the queue."""
                if not item or item in passed or item in waiting:
                    return None
                return next((t for t in texts.tasks_of[item] if t not in answers.answered), None)

            ranked = self.best_items(learner, self.settings.reserve) if learner else []
            # Items that the learner did not rank follow, so that the reserve can always be filled.
            unranked = filterfalse(set(ranked).__contains__, texts.tasks_of)
            found = (task for task in map(open_task, chain(ranked, unranked)) if task is not None)
            unreadable = (task for item in self.unreadable for task in texts.tasks_of.get(item, ()))
            spare = [
                task
                for task in sorted({*texts.copied_or_empty, *unreadable})
                if not (task in in_hand or task in answers.answered)
                and task != open_task(texts.item_of[task])
            ]
            untaught = labels.keys() - (learner.labels if learner else ()) - self.unreadable.keys()
            return Ranking(
                best=list(islice(found, self.reserve())),
                spare=spare,
                skipped={task for task in answers.skipped if task in texts.item_of},
                closed=answers.answered,
                in_hand=set(in_hand),
                labelled=sum(
                    task in texts.item_of and texts.item_of[task] not in untaught
                    for task in answers.labels
                ),
                pool=learner.pool if learner else None,
            )

    def _teach(self) -> None:
        """Bring the learner's labels up to date. One not embedded yet waits until it is."""
        for task in self._served_at.keys() & self.answers.answered:
            del self._served_at[task]
            self.revision += 1
        if not (learner := self.learner):
            return
        taught, labels = learner.labels, self.labels()
        for item in taught.keys() - labels.keys():
            learner.forget(item)
            self.revision += 1
        for item, label in labels.items():
            reading = self.readings.get(item)
            if not reading or (taught.get(item) == label and not self._is_better(item, reading)):
                continue
            if learner.can_learn_from(whole := learner.pool.completed(reading)):
                learner.teach(item, whole, label)
                self._taught_from[item] = reading
                self.revision += 1

    def _is_better(self, item: Item, reading: Reading) -> bool:
        """Whether the model has read the item, or read it again, since it was taught."""
        uses_model = bool(self.learner and self.learner.pool.uses_model)
        taught = self._taught_from[item]
        is_renewed = taught.is_outdated and not reading.is_outdated
        return uses_model and bool(reading.scores) and (is_renewed or not taught.scores)
