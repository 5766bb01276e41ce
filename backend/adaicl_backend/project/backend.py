"""The running backend: its models, its background threads and the projects it follows."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from adaicl_backend.errors import AdaICLError, Faults
from adaicl_backend.project.project import Project
from adaicl_backend.project.status import Status
from adaicl_backend.runtime.services import Services
from adaicl_backend.runtime.warming import warm_up
from adaicl_backend.studio.client import NotFoundError

log = logging.getLogger(__name__)

_RETRY_SECONDS, _PRUNE_SECONDS, _FINISH_SECONDS = 5, 3600, 30
_MOST_STRANGERS = 100  # projects that have called, and are not known to have connected us


class Backend:
    """Every project that has called this process, by id."""

    def __init__(self, services: Services) -> None:
        self.services = services
        self._projects: dict[int, Project] = {}
        self._refusals: dict[int, str] = {}
        self._lock = threading.Lock()
        self._faults = Faults("Start-up")
        self._has_left = threading.Event()  # a project, which may have been deleted

    def start(self) -> None:
        """Return at once; the routes answer while the models load."""
        scheduler = self.services.scheduler
        for project_id in self.services.store.connected_projects():
            self.follow(project_id)
        for name, work in {
            "load": lambda: self.services.models.load(scheduler.wake),
            "warm": lambda: warm_up(self.services.settings),
            "read": lambda: scheduler.run(lambda: list(self._projects.copy().values())),
            "find": self._find_projects,
            "store": self.services.store.watch,
            "prune": self._keep_pruning,
        }.items():
            threading.Thread(target=work, name=name, daemon=True).start()

    def finish(self, tell: Callable[[str], object] = log.info) -> None:
        """Before a stop, wait for the chat model's replies that are being paid for."""
        workers = [project.chat for project in self._projects.copy().values()]
        give_up_at = time.monotonic() + _FINISH_SECONDS
        for worker in workers:
            worker.stop()
        for worker in workers:
            worker.wait_for_replies(max(give_up_at - time.monotonic(), 0), tell)

    def follow(self, project_id: int) -> Project:
        """Nothing is written to a project until Label Studio confirms that it is connected."""
        with self._lock:
            self._refusals.pop(project_id, None)
            if project_id not in self._projects:
                known = self.services.store.connected_projects()
                if (
                    project_id not in known
                    and len(self._projects.keys() - known) >= _MOST_STRANGERS
                ):
                    raise AdaICLError("Too many projects are connecting at once. Try again shortly")
                project = Project(project_id, self.services, partial(self._leave, project_id))
                self._projects[project_id] = project
                project.start()
            self._projects[project_id].last_called_at = time.monotonic()
            return self._projects[project_id]

    def followed(self, project_id: int) -> Project | None:
        return self._projects.get(project_id)

    def project_ids(self) -> list[int]:
        """Those followed and those refused."""
        return sorted({*self._projects.copy(), *self._refusals.copy()})

    def errors(self) -> list[str]:
        """Those that are no one project's."""
        own = self._faults.messages() + self.services.store.faults.messages()
        return own + self.services.model_failures()

    def refuse(self, project_id: int, reason: str) -> None:
        if self._refusals.get(project_id) != reason:
            log.error("Project %d: refused: %s", project_id, reason)
        with self._lock:
            self._refusals[project_id] = reason
            if len(self._refusals) > _MOST_STRANGERS:
                del self._refusals[next(iter(self._refusals))]

    def status(self, project_id: int) -> Status | None:
        if project := self._projects.get(project_id):
            return project.status()
        reasons = [self._refusals.get(project_id), *self._faults.messages()]
        reason = next(filter(None, reasons), None)
        return Status("error", reason) if reason else None

    def _leave(self, project_id: int, silent_seconds: float) -> bool:
        with self._lock:
            if time.monotonic() - self._projects[project_id].last_called_at < silent_seconds:
                return False
            del self._projects[project_id]
            self._has_left.set()
            return True

    def _keep_pruning(self) -> None:
        """The cache can hold written answers, which must not outlast their project."""
        while True:
            self._has_left.clear()
            with suppress(AdaICLError):  # the other threads report that Label Studio is away
                self.services.store.cache.prune([one.id for one in self.services.studio.projects()])
            self._has_left.wait(_PRUNE_SECONDS)

    def _find_projects(self) -> None:
        """Find our projects even with an empty store: listing a project's backends calls them."""
        studio = self.services.studio
        while True:
            try:
                for project in studio.projects():
                    with suppress(NotFoundError):  # deleted meanwhile
                        if project.id not in self._projects and studio.saved_connection(project.id):
                            studio.connections(project.id)
            except Exception as error:
                self._faults.report("reaching Label Studio", error)
                time.sleep(_RETRY_SECONDS)
            else:
                self._faults.clear("reaching Label Studio")
                return
