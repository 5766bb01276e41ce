"""Read a project back from Label Studio, at start, on a hint and on a timer.

Events can be lost, and imported annotations send none, so only this gives the truth.
"""

import logging
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import Protocol

from adaicl_backend.errors import Faults
from adaicl_backend.project.sync.connection import ConnectionCheck
from adaicl_backend.project.sync.task_cache import TaskCache
from adaicl_backend.project.sync.tasks import Listing
from adaicl_backend.runtime.services import Services
from adaicl_backend.runtime.worker import Worker
from adaicl_backend.studio.client import NotFoundError
from adaicl_backend.studio.records import Connection, ProjectInfo

log = logging.getLogger(__name__)

_LOOK_AGAIN_SECONDS = 0.3  # the first /setup comes before Label Studio has saved the connection
_CONNECTING_SECONDS = 10  # how long after a call a project may take to show our connection
_RETRY_SECONDS, _PATIENCE_SECONDS = 3, 3600


class Listener(Protocol):
    """Takes in what a sync finds."""

    def on_connected(self, project: ProjectInfo, connection: Connection) -> None:
        """A listing is about to begin. Raises if the project's config or params are refused."""

    def on_listed(self, listing: Listing) -> None: ...

    def on_disconnected(self, was_removed: bool) -> None:
        """`was_removed` is true if the project is still there, and no AdaICL has taken it over."""


class SyncWorker(Worker):
    """Stops by itself when the project is not connected to us and `may_leave` agrees."""

    job = "reading the project"

    def __init__(
        self,
        project_id: int,
        services: Services,
        faults: Faults,
        listener: Listener,
        may_leave: Callable[[float], bool],
    ) -> None:
        """`may_leave` is given the seconds for which the project must not have called."""
        super().__init__(faults)
        self._id, self._services = project_id, services
        self._listener, self._may_leave = listener, may_leave
        self._tasks = TaskCache(services.studio, project_id, services.right_of_way.give_way)
        self._rest: float = _LOOK_AGAIN_SECONDS
        self.check = ConnectionCheck(services)
        self.project: ProjectInfo | None = None

    def _work(self, turn: Future[None]) -> None:
        studio = self._services.studio
        try:
            project = studio.project(self._id)
            if self.project and self.project.maximum_annotations != project.maximum_annotations:
                self._tasks.distrust()
            self.project = project
            connection = self.check.connection(project)
        except NotFoundError:
            self._leave(was_removed=False)
            return
        if connection:
            self._list(project, connection)
            self._rest = self._services.settings.sync_seconds
        else:
            self._leave(self._was_connected() and not studio.saved_connection(self._id))

    def _after_failure(self) -> None:
        self._rest = _RETRY_SECONDS
        if not self._was_connected() and self._may_leave(_PATIENCE_SECONDS):
            self.stop()

    def _was_connected(self) -> bool:
        record = self._services.store.project(self._id)
        return bool(record and record.connected)

    def _leave(self, was_removed: bool) -> None:
        self._listener.on_disconnected(was_removed)
        self._services.store.mark_disconnected(self._id)  # last, so that a failure is tried again
        self._rest = min(2 * self._rest, _RETRY_SECONDS)
        if self._may_leave(_CONNECTING_SECONDS):
            self.stop()

    def _list(self, project: ProjectInfo, connection: Connection) -> None:
        self._listener.on_connected(project, connection)
        started_at, record = time.monotonic(), self._services.store.project(self._id)
        titles = record.titles if record else []
        for part, (tasks, is_whole) in enumerate(self._tasks.refresh()):
            if part:  # the last part's queue may have changed the project's settings
                project = self._services.studio.project(self._id)
            listing = Listing(project, tasks, started_at, connection.title, titles, is_whole)
            self._listener.on_listed(listing)
        log.debug("Project %d: read back in %.2f s", self._id, time.monotonic() - started_at)
