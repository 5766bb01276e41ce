"""Every write of a queue row goes through here.

A row is moved or retired, and not replaced: the Data Manager's editor can have one open, and a
submit fails if its prediction is gone. `cleanup.py` has it deleted once it is long out of use.
"""

import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

from adaicl_backend.project.sync.tasks import Listing
from adaicl_backend.studio.bulk_import import import_predictions, prediction
from adaicl_backend.studio.client import NotFoundError, Studio
from adaicl_backend.studio.ownership import RETIRED
from adaicl_backend.studio.records import StudioPrediction
from adaicl_core.progress import Progress


@dataclass(frozen=True)
class _Row:
    """A queue row, as far as we know it."""

    id: int
    score: float | None  # None for a row that orders nothing, such as one under an old title
    written_at: float = 0.0


class QueueRows:
    """Our rows in one project, at most one for each task. Safe to share between threads."""

    def __init__(self, studio: Studio) -> None:
        self._studio = studio
        self._rows: dict[int, _Row] = {}
        self._title, self._listed_at = "", 0.0
        self._writing = threading.Lock()

    def scores(self) -> dict[int, float]:
        rows = self._rows.copy().items()
        return {task: row.score for task, row in rows if row.score is not None}

    def id_of(self, task: int) -> int | None:
        return row.id if (row := self._rows.get(task)) else None

    def adopt(self, listing: Listing) -> None:
        """Believe the listing, except about rows written since it began; retire doubles."""
        with self._writing:
            if listing.started_at < self._listed_at:
                return
            rows = {
                task: row if listing.title == self._title else _Row(row.id, None)
                for task, row in self._rows.items()
                if row.written_at >= listing.started_at
            }
            doubles = []
            for found in sorted(listing.rows(), key=lambda row: row.model_version != listing.title):
                score = found.score if found.model_version == listing.title else None
                is_double = rows.setdefault(found.task, _Row(found.id, score)).id != found.id
                if is_double and found.model_version == listing.title:
                    doubles.append(found.id)
            self._rows, self._title, self._listed_at = rows, listing.title, listing.started_at
        for row_id in doubles:
            with suppress(NotFoundError):
                self._studio.update_queue_row(row_id, RETIRED, None)

    def write(self, task: int, score: float) -> None:
        with self._writing:
            self._write(task, score)

    def write_many(self, listing: Listing, scores: Mapping[int, float], progress: Progress) -> None:
        """A row that is written after `listing` began keeps its score, which is the newer one.

        New rows are imported in bulk, so their ids are unknown until the next `adopt`.
        """
        new = [prediction(t, listing.title, scores[t], []) for t in scores if t not in self._rows]
        moved = [task for task in scores if task in self._rows]
        for task in progress(moved, "Moving queue rows"):
            with self._writing, suppress(NotFoundError):
                if (row := self._rows.get(task)) and row.written_at < listing.started_at:
                    self._write(task, scores[task])
        new = [row for row in new if row["task"] not in self._rows]
        import_predictions(self._studio, listing.project.id, new, progress)

    def retire(self, task: int, score: float) -> None:
        """Take the task's row out of the queue, unless it has moved from `score`."""
        with self._writing, suppress(NotFoundError):
            if (row := self._rows.get(task)) and row.score == score:
                self._studio.update_queue_row(row.id, RETIRED, None)
                self._rows[task] = _Row(row.id, None, time.monotonic())

    def delete(self, found: StudioPrediction, listed_at: float) -> None:
        """Any prediction of ours, unless it is a row that has been written since it was listed."""
        with self._writing, suppress(NotFoundError):
            if (row := self._rows.get(found.task)) and row.id == found.id:
                if row.written_at >= listed_at:
                    return
                self._rows[found.task] = _Row(row.id, None, time.monotonic())
            self._studio.delete_prediction(found.id)

    def _write(self, task: int, score: float) -> None:
        row_id = None
        if row := self._rows.get(task):
            with suppress(NotFoundError):  # someone deleted it
                self._studio.update_queue_row(row.id, self._title, score)
                row_id = row.id
        if row_id is None:
            row_id = self._studio.create_queue_row(task, self._title, score)
        self._rows[task] = _Row(row_id, score, time.monotonic())
