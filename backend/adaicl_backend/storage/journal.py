"""What only we know about a project: how tasks were served, its history and its goal."""

import json
from collections.abc import Iterable
from typing import Any, NamedTuple

from adaicl_backend.storage.chat_log import ChatLog
from adaicl_backend.storage.store import Store
from adaicl_core.records.records import Serving, Way
from adaicl_core.review.reviewing import Review

_SERVING = ", ".join(Serving._fields)


class Milestone(NamedTuple):
    """One point of the learning curve."""

    labels: int
    confidence: float | None
    accuracy: float | None
    low: float | None
    high: float | None


class Journal:
    """One project's records in the store."""

    def __init__(self, store: Store, project_id: int) -> None:
        self._store, self._project_id = store, project_id
        self._read, self._write = store.records.read, store.records.write

    @property
    def _id(self) -> int:
        return self._store.key(self._project_id)

    def chat_log(self) -> ChatLog:
        return ChatLog(self._store, self._project_id)

    def servings(self) -> list[Serving]:
        """Oldest first."""
        query = f"SELECT {_SERVING} FROM servings WHERE project = ? ORDER BY rowid"
        return [Serving(task, Way(way), *rest) for task, way, *rest in self._read(query, self._id)]

    def add_servings(self, servings: Iterable[Serving]) -> None:
        slots = ", ?" * len(Serving._fields)
        query = f"INSERT OR REPLACE INTO servings (project, {_SERVING}) VALUES (?{slots})"
        for serving in servings:
            self._write(query, self._id, *serving)

    def renumber_servings(self, old: int, new: int) -> None:
        query = "UPDATE OR IGNORE servings SET task = ? WHERE project = ? AND task = ?"
        self._write(query, new, self._id, old)

    def note(self, name: str) -> Any:
        """A JSON value that was kept under this name, or None."""
        query = "SELECT json FROM notes WHERE project = ? AND name = ?"
        return next((json.loads(row[0]) for row in self._read(query, self._id, name)), None)

    def set_note(self, name: str, value: object) -> None:
        if (text := json.dumps(value)) != json.dumps(self.note(name)):
            self._write("INSERT OR REPLACE INTO notes VALUES (?, ?, ?)", self._id, name, text)

    def history(self) -> list[Milestone]:
        query = f"SELECT {', '.join(Milestone._fields)} FROM history WHERE project = ? ORDER BY 1"
        return [Milestone(*row) for row in self._read(query, self._id)]

    def add_milestone(self, found: Review) -> None:
        """Deleted labels take their milestones with them."""
        estimate = found.estimate[:3] if found.estimate else (None,) * 3
        with self._store.records.transaction():
            query = "DELETE FROM history WHERE project = ? AND labels >= ?"
            self._write(query, self._id, found.labels)
            query = "INSERT INTO history VALUES (?, ?, ?, ?, ?, ?)"
            self._write(query, self._id, found.labels, found.confidence, *estimate)

    def target(self, setting: float) -> float:
        """One set on the dashboard holds until the project's `setting` changes."""
        query = "SELECT target FROM targets WHERE project = ? AND setting = ?"
        return float(next((row[0] for row in self._read(query, self._id, setting)), setting))

    def set_target(self, target: float, setting: float) -> None:
        self._write("INSERT OR REPLACE INTO targets VALUES (?, ?, ?)", self._id, target, setting)
