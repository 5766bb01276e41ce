"""The one long job that a project's page may have under way, and how far it has come."""

import logging
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar

from adaicl_backend.errors import AdaICLError
from adaicl_backend.runtime.right_of_way import RightOfWay
from adaicl_core.models.checkpoints import at_checkpoints

log = logging.getLogger(__name__)

Step = TypeVar("Step")


@dataclass
class Job:
    """An upload or an export that is running or has ended."""

    message: str = "Starting"
    share: float | None = 0.0  # None once it has ended
    failed: bool = False

    def progress(self, steps: Sequence[Step], description: str, /) -> Iterator[Step]:
        for done, step in enumerate(steps):
            self.message, self.share = description, done / len(steps)
            yield step


class Jobs:
    """Each project's latest job."""

    def __init__(self, right_of_way: RightOfWay) -> None:
        self.latest: dict[int, Job] = {}
        self._right_of_way, self._lock = right_of_way, threading.Lock()

    def begin(self, project_id: int) -> Job:
        with self._lock:
            if (other := self.latest.get(project_id)) and other.share is not None:
                raise AdaICLError("Another export of this project is under way. Wait for its end.")
            job = self.latest[project_id] = Job()
            return job

    @contextmanager
    def running(self, job: Job) -> Iterator[None]:
        """Annotators go first. A failure is shown on the page, and raised again."""
        try:
            with at_checkpoints(self._right_of_way.give_way):
                yield
        except GeneratorExit:
            job.message = "The download was cancelled."
            raise
        except Exception as error:
            expected = isinstance(error, AdaICLError)
            job.message = str(error) if expected else "The export failed. The log says why."
            job.failed = True
            log.error("An export failed: %s", error, exc_info=not expected)
            raise
        finally:
            job.share = None
