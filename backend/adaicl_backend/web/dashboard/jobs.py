"""The long jobs that a project's pages have under way, and how far they have come."""

import logging
import secrets
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TypeVar

from flask import Response, after_this_request, request

from adaicl_backend.errors import AdaICLError
from adaicl_backend.runtime.right_of_way import RightOfWay
from adaicl_core.models.checkpoints import at_checkpoints

log = logging.getLogger(__name__)

Step = TypeVar("Step")

_COOKIE = "adaicl-job"
_MOST_DOWNLOADS = 3  # of a project at once: each holds one of the server's threads


@dataclass
class Job:
    """A write to Label Studio or a download, which is running or has ended."""

    is_download: bool
    message: str = "Starting"
    share: float | None = 0.0  # None once it has ended
    failed: bool = False
    is_seen: bool = False  # how it ended
    key: str = field(default_factory=secrets.token_hex)

    def progress(self, steps: Sequence[Step], description: str, /) -> Iterator[Step]:
        for done, step in enumerate(steps):
            self.message, self.share = description, done / len(steps)
            yield step


class Jobs:
    """Each project's running jobs, and its latest. A write runs alone."""

    def __init__(self, right_of_way: RightOfWay) -> None:
        self._jobs: dict[int, list[Job]] = {}
        self._right_of_way, self._lock = right_of_way, threading.Lock()

    def begin(self, project_id: int, is_download: bool = False) -> Job:
        with self._lock:
            others = [one for one in self._jobs.get(project_id, ()) if one.share is not None]
            can_join = is_download and all(one.is_download for one in others)
            if len(others) >= (_MOST_DOWNLOADS if can_join else 1):
                raise AdaICLError("Another job of this project is under way. Wait for its end.")
            self._jobs[project_id] = [*others, job := Job(is_download)]

        @after_this_request
        def remember(reply: Response) -> Response:
            reply.set_cookie(_COOKIE, job.key, httponly=True, samesite="Strict")
            return reply

        return job

    def shown(self, project_id: int, is_refresh: bool) -> Job | None:
        """Everyone sees a running job. The browser that began it sees its end, on one page."""
        jobs, own = reversed(self._jobs.get(project_id, [])), request.cookies.get(_COOKIE)
        job = next((one for one in jobs if one.share is not None or one.key == own), None)
        if job and job.share is None:
            if job.is_seen and not is_refresh:
                job.key = ""
                return None
            job.is_seen = True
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
            job.message = str(error) if expected else "That failed. The log says why."
            job.failed = True
            log.error("A job failed: %s", error, exc_info=not expected)
            raise
        finally:
            job.share = None
