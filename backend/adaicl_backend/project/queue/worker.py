"""Keep Label Studio's queue equal to the learner's ranking."""

from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Protocol

from adaicl_backend.errors import Faults
from adaicl_backend.project.learning.ranking import TaskOrder
from adaicl_backend.project.learning.snapshot import Snapshot
from adaicl_backend.project.queue.plan import in_order, plan_writes
from adaicl_backend.project.queue.rows import QueueRows
from adaicl_backend.project.sync.project_settings import take_over
from adaicl_backend.project.sync.tasks import Listing
from adaicl_backend.runtime.services import Services
from adaicl_backend.runtime.worker import Worker
from adaicl_core.learning.pool import Pool


class Ranker(Protocol):
    """What the queue needs of a session."""

    @property
    def snapshot(self) -> Snapshot: ...

    def draw_due_audit(self) -> None: ...

    def ranking(self) -> TaskOrder: ...


@dataclass(frozen=True)
class Published:
    """The queue as it stands in Label Studio, and how many labelled tasks it reflects."""

    queue: list[int] = field(default_factory=list)
    labelled: int = 0


class QueueWorker(Worker):
    """Ranks and writes. A request's future ends as soon as the head of the queue is written."""

    job = "writing the queue"

    def __init__(
        self,
        services: Services,
        faults: Faults,
        ranker: Callable[[], Ranker | None],
        on_ranked: Callable[[], object],
        on_failure: Callable[[], object],
    ) -> None:
        super().__init__(faults)
        self._services, self.ranker = services, ranker
        self._on_ranked, self._on_failure = on_ranked, on_failure
        self.rows = QueueRows(services.studio)
        self.listing: Listing | None = None
        self._adopted: Listing | None = None
        self.published = Published()
        self.complete_for: Pool | None = None  # the last pool whose queue was written in full

    def follow(self, listing: Listing | None) -> None:
        """Nothing is written without a listing, which tells the rows that are there already."""
        self.listing = listing
        self.request()

    def may_write(self) -> bool:
        """`adaicl disconnect` runs in another process, and tells us through the store."""
        record = (listing := self.listing) and self._services.store.project(listing.project.id)
        return bool(record and record.connected)

    def _work(self, turn: Future[None]) -> None:
        if not ((listing := self.listing) and (ranker := self.ranker())):
            return
        ranker.draw_due_audit()
        ranking = ranker.ranking()
        if not ranking.pool and ranking.best:
            return  # not embedded yet
        if is_new := listing is not self._adopted:
            self._adopted = listing
            self.rows.adopt(listing)
        plan = plan_writes(self.rows.scores(), ranking)
        for write in plan.urgent:
            if not self.may_write():
                return
            self.rows.write(*write)
        if is_new and ranker.snapshot.settings.manage_project and self.may_write():
            take_over(self._services.studio, self._services.store, listing.project, listing.title)
        self._show(ranking)
        turn.set_result(None)
        self._on_ranked()

        for number, write in enumerate(plan.later):
            self._services.right_of_way.give_way(unless=self._requested)
            if (self._requested.is_set() and number >= plan.owed) or not self.may_write():
                return
            self.rows.write(*write)
            self._show(ranking)
        self.complete_for = ranking.pool

    def _after_failure(self) -> None:
        self._on_failure()  # a task may be gone, or a row written without our knowing

    def _show(self, ranking: TaskOrder) -> None:
        self.published = Published(in_order(self.rows.scores(), ranking.closed), ranking.labelled)
