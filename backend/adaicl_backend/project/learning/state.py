"""The one owner of a control's study."""

import threading
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from typing import Any

from adaicl_backend.labeling import Labeling
from adaicl_backend.project.learning.snapshot import Snapshot
from adaicl_backend.project.sync.annotations import Answers, Change
from adaicl_backend.project.sync.codebooks import Codebooks
from adaicl_backend.project.sync.tasks import Texts
from adaicl_backend.settings import ProjectSettings
from adaicl_backend.studio.records import Task
from adaicl_core.learning.learner import Learner
from adaicl_core.learning.pool import Pool
from adaicl_core.learning.predictor import Predictor
from adaicl_core.selection import STRATEGIES
from adaicl_core.study import Study
from adaicl_core.types import Item

_LOCK_SECONDS = 24 * 3600  # how long Label Studio keeps a served task for its annotator


class LearningState:
    """Holds the current snapshot, and replaces it when a thread hands in news or a result.

    No model runs and nothing is fitted under the lock, so slow work delays nobody else.
    """

    def __init__(self, labeling: Labeling, settings: ProjectSettings, study: Study) -> None:
        self._lock = threading.Lock()
        self._snapshot = Snapshot(labeling, settings, Answers(labeling, Texts()), study)
        self._last_fitted: Predictor | None = None
        self._fitter = ThreadPoolExecutor(max_workers=1, thread_name_prefix="fit")

    @property
    def snapshot(self) -> Snapshot:
        return self._snapshot

    def predictor_within(self, seconds: float) -> Predictor | None:
        """The current one if it can be fitted so soon, or else the last one that was."""
        predictor = self._snapshot.study.predictor
        if not predictor or predictor.learner.is_fitted or not self._last_fitted:
            return predictor
        with suppress(TimeoutError):
            self._fitter.submit(self._fit_current).result(seconds)
        return predictor if predictor.learner.is_fitted else self._last_fitted

    def change(self, event: Callable[[Study], Study]) -> None:
        with self._lock:
            self._update(event(self._snapshot.study))

    def replace_tasks(
        self,
        texts: Texts,
        tasks: Sequence[Task],
        since: Iterable[Change],
        queue_rows: frozenset[int],
        codebooks: Codebooks,
    ) -> None:
        """Take in a listing of the project, and the changes that came while it was fetched."""
        annotations = [entry for task in tasks for entry in task.annotations]
        prefills = frozenset(row.id for task in tasks for row in task.predictions if row.result)
        with self._lock:
            old = self._snapshot
            deleted = old.answers.deleted - {entry.id for entry in annotations}
            answers = Answers(
                old.labeling, texts, annotations, queue_rows, deleted, prefills, codebooks
            )
            for change in since:
                answers = answers.after(change)
            self._use_answers(answers)

    def apply(self, change: Change) -> None:
        with self._lock:
            self._use_answers(self._snapshot.answers.after(change))

    def set_supported(self, role: str, is_supported: bool) -> None:
        with self._lock:
            now = self._snapshot
            others = now.unsupported - {role}
            self._update(now.study, unsupported=others if is_supported else others | {role})

    def set_neighbours(self, items: Iterable[Item]) -> None:
        with self._lock:
            self._update(self._snapshot.study, neighbours=tuple(items))

    def use_pool(self, pool: Pool | None) -> None:
        settings = self._snapshot.settings
        learner = Learner(pool, STRATEGIES[settings.strategy], settings) if pool else None
        if learner:
            learner.rank(1)  # builds the strategy's graph, so that no annotator waits for it
        self.change(lambda study: study.with_learner(learner))

    def mark_served(self, task_id: int) -> None:
        with self._lock:
            now = self._snapshot
            served_at = {t: at for t, at in now.served_at.items() if t != task_id}
            served_at[task_id] = time.monotonic()
            self._update(now.study.with_in_hand(served_at), served_at=served_at)

    def _use_answers(self, answers: Answers) -> None:
        now, expired = self._snapshot, time.monotonic() - _LOCK_SECONDS
        study = now.study.with_replies(answers.replies)
        served_at = {t: at for t in study.in_hand if (at := now.served_at[t]) > expired}
        self._update(study.with_in_hand(served_at), answers=answers, served_at=served_at)

    def _update(self, study: Study, **changes: Any) -> None:
        old = self._snapshot.study
        before, after = ((one.learner, one.in_hand, one.goal.find) for one in (old, study))
        if old.predictor and old.predictor.learner.is_fitted:
            self._last_fitted = old.predictor
        revision = self._snapshot.revision + (before != after)
        self._snapshot = replace(self._snapshot, study=study, revision=revision, **changes)

    def _fit_current(self) -> None:
        if (predictor := self._snapshot.study.predictor) and predictor.learner.fit:
            self._last_fitted = predictor
