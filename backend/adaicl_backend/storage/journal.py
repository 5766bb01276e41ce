"""What only we know about a project's progress: its audits, its history and its goal."""

import json
from typing import Any, NamedTuple

from adaicl_backend.storage.store import Store
from adaicl_core.review import Review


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

    def audits(self) -> dict[int, int]:
        """Each task drawn, oldest first, and how many labels there were then."""
        query = "SELECT task, labels FROM audits WHERE project = ? ORDER BY rowid"
        return dict(self._read(query, self._id))

    def audit_weights(self) -> dict[int, float]:
        """In the same order. Audits from before format 4 were drawn evenly, and weigh 1."""
        query = """SELECT task, coalesce(weight, 1.0) FROM audits LEFT JOIN audit_weights
                   USING (project, task) WHERE project = ? ORDER BY audits.rowid"""
        return dict(self._read(query, self._id))

    def newest_at_audits(self) -> dict[int, int]:
        """For each audit, the project's newest task when it was drawn, if that is known."""
        query = "SELECT task, newest_task FROM audit_weights WHERE project = ? AND newest_task"
        return dict(self._read(query, self._id))

    def add_audit(
        self, task: int, labels: int, weight: float = 1.0, newest_task: int | None = None
    ) -> None:
        query = "INSERT OR REPLACE INTO audit_weights VALUES (?, ?, ?, ?)"
        with self._store.records.transaction():
            self._write(query, self._id, task, weight, newest_task)
            self._write("INSERT OR IGNORE INTO audits VALUES (?, ?, ?)", self._id, task, labels)

    def screened(self, label: str, since_task: int) -> list[int]:
        """The tasks served as this label's likeliest since a task was imported, oldest first."""
        query = """SELECT task FROM screened WHERE project = ? AND label = ? AND newest_task >= ?
                   ORDER BY rowid"""
        return [row[0] for row in self._read(query, self._id, label, since_task)]

    def add_screened(self, task: int, label: str, newest_task: int) -> None:
        query = "INSERT OR REPLACE INTO screened VALUES (?, ?, ?, ?)"
        self._write(query, self._id, task, label, newest_task)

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
