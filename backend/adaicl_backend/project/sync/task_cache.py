"""Our copy of a project's tasks, kept up to date by asking only for what has changed."""

import time
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta

from adaicl_backend.studio.client import PAGE_SIZE, Studio
from adaicl_backend.studio.records import Task, Totals

_OVERLAP = timedelta(seconds=2)  # a change can be committed a little after its time stamp
_REST_PER_SECOND_OF_LISTING = 100  # so listing in full takes a hundredth of Label Studio's time
_GROWTH = 4  # between two looks at an unfinished first listing


class TaskCache:
    """The tasks of one project, as Label Studio last listed them."""

    def __init__(self, studio: Studio, project_id: int, before_page: Callable[[], None]) -> None:
        self._studio, self._project_id, self._before_page = studio, project_id, before_page
        self._tasks: dict[int, Task] = {}
        self._current_as_of: datetime | None = None
        self._in_full_at = 0.0
        self._totals_add_up = True

    def refresh(self) -> Iterator[tuple[list[Task], bool]]:
        """Yield the tasks and whether that is all. A long first listing shows them as it goes."""
        is_due = time.monotonic() >= self._in_full_at or len(self._tasks) <= PAGE_SIZE
        if is_due or not self._take_changes():
            yield from self._list_in_full()
        yield list(self._tasks.values()), True

    def distrust(self) -> None:
        """Tasks have changed in a way that leaves no time stamp."""
        self._in_full_at = 0.0

    def _take_changes(self) -> bool:
        """Whether that was enough. A deletion has no time stamp, and shows only in the totals."""
        assert self._current_as_of
        before, newest = self._studio.totals(self._project_id)
        since = self._current_as_of - _OVERLAP
        for task in self._studio.tasks(self._project_id, self._before_page, since):
            self._tasks[task.id] = task
        self._current_as_of = newest
        return bool(newest) and (self._adds_up(before) or not self._totals_add_up)

    def _list_in_full(self) -> Iterator[tuple[list[Task], bool]]:
        start, (before, newest) = time.monotonic(), self._studio.totals(self._project_id)
        tasks, show_at = {}, 0 if self._tasks else 2 * PAGE_SIZE
        for task in self._studio.tasks(self._project_id, self._before_page):
            tasks[task.id] = task
            if len(tasks) == show_at < before.tasks:
                show_at *= _GROWTH
                yield list(tasks.values()), False
        self._tasks, self._current_as_of = tasks, newest
        now = time.monotonic()
        self._in_full_at = now + _REST_PER_SECOND_OF_LISTING * (now - start) if newest else 0
        # Label Studio's counters can be wrong for good, and must not cause a listing each time.
        self._totals_add_up = len(tasks) <= PAGE_SIZE or self._adds_up(before)

    def _adds_up(self, before: Totals) -> bool:
        """People go on working, so ours need only lie between the totals before and after."""
        after, _ = self._studio.totals(self._project_id)
        counts = zip(before, Totals.of(self._tasks.values()), after, strict=True)
        return all(min(first, last) <= ours <= max(first, last) for first, ours, last in counts)
