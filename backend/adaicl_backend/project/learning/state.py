"""The one owner of a control's learner."""

import threading
import time
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from typing import Any

from adaicl_backend.labeling import Labeling
from adaicl_backend.project.learning.snapshot import Snapshot
from adaicl_backend.project.sync.annotations import Answers, Change
from adaicl_backend.project.sync.tasks import Texts
from adaicl_backend.settings import ProjectSettings
from adaicl_backend.studio.records import Task
from adaicl_core.learning.learner import Learner
from adaicl_core.learning.pool import Pool
from adaicl_core.learning.tuned_scores import TunedScores
from adaicl_core.models import Role
from adaicl_core.selection import STRATEGIES
from adaicl_core.types import Answer, Item, Reading


class LearningState:
    """Holds the current snapshot, and replaces it when a thread hands in news or a result.

    No model runs and nothing is fitted under the lock, so slow work delays nobody else.
    """

    def __init__(self, labeling: Labeling, settings: ProjectSettings) -> None:
        self._lock = threading.Lock()
        self._snapshot = Snapshot(labeling, settings, Answers(labeling, Texts()))
        self._taught_from: dict[Item, Reading] = {}
        self._last_fitted: Learner | None = None
        self._fitter = ThreadPoolExecutor(max_workers=1, thread_name_prefix="fit")

    @property
    def snapshot(self) -> Snapshot:
        return self._snapshot

    def learner_within(self, seconds: float) -> Learner | None:
        """The current learner if it can be fitted so soon, or else the last one that was."""
        learner = self._snapshot.learner
        if not learner or learner.is_fitted or not self._last_fitted:
            return learner
        with suppress(TimeoutError):
            self._fitter.submit(self._fit_current).result(seconds)
        return learner if learner.is_fitted else self._last_fitted

    def replace_tasks(
        self,
        texts: Texts,
        tasks: Sequence[Task],
        since: Iterable[Change],
        queue_rows: frozenset[int],
    ) -> None:
        """Take in a listing of the project, and the changes that came while it was fetched."""
        annotations = [entry for task in tasks for entry in task.annotations]
        prefills = frozenset(row.id for task in tasks for row in task.predictions if row.result)
        with self._lock:
            old = self._snapshot
            deleted = old.answers.deleted - {entry.id for entry in annotations}
            answers = Answers(old.labeling, texts, annotations, queue_rows, deleted, prefills)
            for change in since:
                answers = answers.after(change)
            self._use_answers(answers)

    def apply(self, change: Change) -> None:
        with self._lock:
            self._use_answers(self._snapshot.answers.after(change))

    def add_readings(
        self, readings: Mapping[Item, Reading], unreadable: Mapping[Item, str] | None = None
    ) -> None:
        with self._lock:
            old = self._snapshot
            failed = {**old.unreadable, **(unreadable or {})}
            self._update(readings={**old.readings, **readings}, unreadable=failed)

    def set_supported(self, role: Role, is_supported: bool) -> None:
        with self._lock:
            others = self._snapshot.unsupported - {role}
            self._update(unsupported=others if is_supported else others | {role})

    def set_neighbours(self, items: Iterable[Item]) -> None:
        with self._lock:
            self._update(neighbours=tuple(items))

    def set_sought(self, label: int | None) -> None:
        with self._lock:
            self._update(sought=label)

    def set_accepted(self, items: frozenset[Item]) -> None:
        with self._lock:
            self._update(accepted=items)

    def use_pool(self, pool: Pool | None) -> None:
        settings = self._snapshot.settings
        learner = Learner(pool, STRATEGIES[settings.strategy], settings) if pool else None
        if learner:
            learner.rank(1)  # builds the strategy's graph, so that no annotator waits for it
        with self._lock:
            self._update(learner=learner)

    def use_tuned(self, tuned: TunedScores | None) -> None:
        with self._lock:
            self._update(tuned=tuned)

    def mark_served(self, task_id: int) -> None:
        with self._lock:
            others = {t: at for t, at in self._snapshot.served_at.items() if t != task_id}
            self._update(served_at=others | {task_id: time.monotonic()})

    def _use_answers(self, answers: Answers) -> None:
        item_of = answers.texts.item_of
        labels = {item: one for task, one in answers.labels.items() if (item := item_of.get(task))}
        served_at = {
            task: at
            for task, at in self._snapshot.served_at.items()
            if task in item_of and task not in answers.answered
        }
        self._update(answers=answers, labels=labels, served_at=served_at)

    def _update(self, **changes: Any) -> None:
        old = self._snapshot
        new = replace(old, **changes)
        learner = self._taught(new.learner, new) if new.learner else None
        if learner and learner.tuned is not new.tuned:
            learner = learner.with_tuned(new.tuned)
        is_news = learner is not old.learner or new.served_at != old.served_at
        is_news |= new.sought != old.sought
        if old.learner and old.learner.is_fitted:
            self._last_fitted = old.learner
        self._snapshot = replace(new, learner=learner, revision=old.revision + is_news)

    def _taught(self, learner: Learner, known: Snapshot) -> Learner:
        """`learner`, or a copy whose labels are up to date. A label waits until it is embedded."""
        taught, due = learner.labels, dict[Item, tuple[Reading, Answer]]()
        for item, label in known.labels.items():
            reading = known.readings.get(item)
            is_current = taught.get(item) == label
            if not reading or (is_current and not self._is_better(item, reading, learner.pool)):
                continue
            if learner.can_learn_from(whole := learner.pool.completed(reading)):
                due[item], self._taught_from[item] = (whole, label), reading
        gone = taught.keys() - known.labels.keys()
        if due or gone:
            learner = learner.without(gone)
            for item, (reading, label) in due.items():
                learner.teach(item, reading, label)
        return learner

    def _is_better(self, item: Item, reading: Reading, pool: Pool) -> bool:
        """Whether the model has read the item, or read it again, since it was taught."""
        taught = self._taught_from[item]
        is_renewed = taught.is_outdated and not reading.is_outdated
        return pool.uses_model and bool(reading.scores) and (is_renewed or not taught.scores)

    def _fit_current(self) -> None:
        if (learner := self._snapshot.learner) and learner.fit:
            self._last_fitted = learner
