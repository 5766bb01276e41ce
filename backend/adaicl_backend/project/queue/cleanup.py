"""Remove our old rows from a project, so that they do not pile up.

A submit fails if the prediction that it started from is gone, and deleting one that an annotation
cites would change that annotation. Nothing says which are open in an editor, so a row goes only
when nobody can have opened it for a while, and never if it is cited.
"""

from collections.abc import Callable, Collection, Iterator
from concurrent.futures import Future
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import pairwise

from adaicl_backend.errors import Faults
from adaicl_backend.project.learning.ranking import reserve
from adaicl_backend.project.queue.plan import surplus
from adaicl_backend.project.queue.worker import QueueWorker, Ranker
from adaicl_backend.project.sync.tasks import Listing
from adaicl_backend.runtime.services import Services
from adaicl_backend.runtime.worker import Worker
from adaicl_backend.studio.ownership import RETIRED, is_queue_row, is_suggestion
from adaicl_backend.studio.records import StudioPrediction, Task

_LOCKED_FOR = 24  # times the usual wait, which then is as long as Label Studio locks a task
_WRITES_A_TURN = 5


def outdated(
    task: Task, titles: Collection[str], now: datetime, wait: timedelta
) -> Iterator[StudioPrediction]:
    """The task's predictions that are ours and of no more use."""
    cited = {annotation.parent_prediction for annotation in task.annotations}
    answered_at = max((annotation.updated_at for annotation in task.annotations), default=now)
    is_finished = task.is_labeled and now - answered_at > wait
    suggestions = sorted(filter(is_suggestion, task.predictions), key=lambda row: row.id)
    pairs = pairwise(suggestions)
    replaced = {old.id for old, new in pairs if now - new.created_at > _LOCKED_FOR * wait}
    for row in task.predictions:
        is_ours = is_suggestion(row) or is_queue_row(row, titles)
        is_useless = is_finished or row.model_version == RETIRED or row.id in replaced
        if is_ours and is_useless and row.id not in cited and now - row.updated_at > wait:
            yield row


class CleanupWorker(Worker):
    """Works through the queue's latest listing, and starts over when there is a newer one."""

    job = "removing old rows"

    def __init__(self, queue: QueueWorker, services: Services, faults: Faults) -> None:
        super().__init__(faults)
        self._queue, self._services = queue, services

    def _work(self, turn: Future[None]) -> None:
        ranker, listing = self._queue.ranker(), self._queue.listing
        for number, write in enumerate(self._writes(ranker, listing) if ranker and listing else ()):
            if number % _WRITES_A_TURN == 0:
                self._services.right_of_way.give_way()
            if self._requested.is_set() or not self._queue.may_write():
                return
            write()

    def _writes(self, ranker: Ranker, listing: Listing) -> Iterator[Callable[[], None]]:
        rows, snapshot = self._queue.rows, ranker.snapshot
        scores = rows.scores()
        taken = snapshot.study.replies.closed | snapshot.study.items_in_hand().keys()
        for task in surplus(scores, taken, reserve(snapshot)):
            yield partial(rows.retire, task, scores[task])
        now, wait = datetime.now(UTC), timedelta(seconds=self._services.settings.tidy_seconds)
        for listed in (task for task in listing.tasks if task.predictions):
            for row in outdated(listed, listing.titles, now, wait):
                # A webhook may have brought an annotation since the listing.
                annotations = ranker.snapshot.answers.annotations
                if all(one.parent_prediction != row.id for one in annotations):
                    yield partial(rows.delete, row, listing.started_at)
