"""What only we know about a project's progress: its audits, its history and its target."""

from typing import NamedTuple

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
    """One project's audits, history and target in the store."""

    def __init__(self, store: Store, project_id: int) -> None:
        self._read, self._write, self._id = store.records.read, store.records.write, project_id

    def audits(self) -> dict[int, int]:
        """Each task drawn, oldest first, and how many labels there were then."""
        query = "SELECT task, labels FROM audits WHERE project = ? ORDER BY rowid"
        return dict(self._read(query, self._id))

    def add_audit(self, task: int, labels: int) -> None:
        self._write("INSERT OR IGNORE INTO audits VALUES (?, ?, ?)", self._id, task, labels)

    def history(self) -> list[Milestone]:
        query = f"SELECT {', '.join(Milestone._fields)} FROM history WHERE project = ? ORDER BY 1"
        return [Milestone(*row) for row in self._read(query, self._id)]

    def add_milestone(self, found: Review) -> None:
        """Deleted labels take their milestones with them."""
        self._write("DELETE FROM history WHERE project = ? AND labels >= ?", self._id, found.labels)
        estimate = found.estimate[:3] if found.estimate else (None,) * 3
        query = "INSERT OR REPLACE INTO history VALUES (?, ?, ?, ?, ?, ?)"
        self._write(query, self._id, found.labels, found.confidence, *estimate)

    def target(self, setting: float) -> float:
        """One set on the dashboard holds until the project's `setting` changes."""
        query = "SELECT target FROM targets WHERE project = ? AND setting = ?"
        return float(next((row[0] for row in self._read(query, self._id, setting)), setting))

    def set_target(self, target: float, setting: float) -> None:
        self._write("INSERT OR REPLACE INTO targets VALUES (?, ?, ?)", self._id, target, setting)
