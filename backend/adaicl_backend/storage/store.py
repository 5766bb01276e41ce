"""The SQLite store: a cache of readings, and the little that only we know about a project.

Label Studio holds the truth about tasks and labels, so neither is stored here.
"""

import hashlib
import json
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from adaicl_backend.errors import AdaICLError, Faults
from adaicl_backend.storage.cache import ProjectVectors, VectorFile
from adaicl_backend.storage.records import RecordsFile

_BACKUP_SECONDS = 10


@dataclass(frozen=True)
class ProjectRecord:
    """What we know about a project that is, or was, connected."""

    created_at: str  # a new Label Studio reuses project ids; this tells them apart
    connected: bool
    titles: list[str]  # every title we have had there, which our queue rows carry
    settings_before: dict[str, str]  # the project settings we changed, as we found them
    suggested_with_examples: int
    webhook_url: str | None = None  # of our webhook, which Label Studio keeps past the connection


class Store:
    """The cache and the records in a data folder. Threads and processes can share it."""

    def __init__(self, folder: Path) -> None:
        self.faults = Faults("Storage")
        # First, since an older cache may hold the records.
        self.records = RecordsFile(folder, self.faults)
        self.cache = VectorFile(folder)
        self._keys: dict[int, int] = {}

    def watch(self) -> None:
        """Never returns."""
        while True:
            time.sleep(_BACKUP_SECONDS)
            self.records.back_up()

    def cache_of(self, project_id: int) -> ProjectVectors:
        return ProjectVectors(self.cache, project_id)

    def identify(self, project_id: int, created_at: str) -> ProjectRecord | None:
        """From now on, in this process, the id means the project that was created then.

        Every Label Studio counts its projects from 1, so the id alone can stand for several.
        """
        query = "SELECT id FROM projects WHERE studio_id = ? AND created_at = ?"
        rows = self.records.read(query, project_id, created_at)
        # A hash, so that processes agree on the key of a project that has no row yet.
        digest = hashlib.sha256(f"{project_id} {created_at}".encode()).digest()
        self._keys[project_id] = rows[0][0] if rows else int.from_bytes(digest[:7])
        return self.project(project_id)

    def key(self, project_id: int) -> int:
        """What the records call the project. Until it is identified, a connected one is meant."""
        if project_id in self._keys:
            return self._keys[project_id]
        query = "SELECT id FROM projects WHERE studio_id = ? ORDER BY connected DESC"
        return int(next((row[0] for row in self.records.read(query, project_id)), project_id))

    def project(self, project_id: int) -> ProjectRecord | None:
        query = """SELECT created_at, connected, titles, settings_before, suggested_with_examples,
                   url FROM projects LEFT JOIN webhooks ON project = id WHERE id = ?"""
        rows = self.records.read(query, self.key(project_id))
        for created_at, connected, titles, before, count, url in rows:
            return ProjectRecord(
                created_at, bool(connected), json.loads(titles), json.loads(before), count, url
            )
        return None

    def connected_projects(self) -> list[int]:
        query = "SELECT DISTINCT studio_id FROM projects WHERE connected ORDER BY 1"
        return [row[0] for row in self.records.read(query)]

    def mark_connected(self, project_id: int, created_at: str, title: str) -> list[str]:
        """Identifies the project, and returns every title that we have had in it."""
        record = self.identify(project_id, created_at)
        titles = sorted({title, *(record.titles if record else ())})
        if not (record and record.connected and record.titles == titles):
            self.records.write(
                """INSERT INTO projects (id, studio_id, created_at, connected, titles)
                   VALUES (?, ?, ?, 1, ?)
                   ON CONFLICT (id) DO UPDATE SET connected = 1, titles = excluded.titles""",
                *(self.key(project_id), project_id, created_at, json.dumps(titles)),
            )
        return titles

    def mark_disconnected(self, project_id: int) -> None:
        self.records.write("UPDATE projects SET connected = 0 WHERE id = ?", self.key(project_id))

    def remember_settings(self, project_id: int, before: Mapping[str, str]) -> None:
        query = "UPDATE projects SET settings_before = ? WHERE id = ?"
        self.records.write(query, json.dumps(before), self.key(project_id))

    def remember_webhook(self, project_id: int, url: str | None) -> None:
        """`None` forgets it. A project that was never connected has no record to hold it."""
        query = "INSERT OR REPLACE INTO webhooks SELECT id, ? FROM projects WHERE id = ?"
        self.records.write(query, url, self.key(project_id))

    def count_suggestions_with_examples(self, project_id: int, count: int) -> None:
        """No figure rests on the count, so a full disk must not cost the suggestion."""
        with suppress(AdaICLError):  # it stands among the faults
            self.records.write(
                """UPDATE projects SET suggested_with_examples = suggested_with_examples + ?
                   WHERE id = ?""",
                *(count, self.key(project_id)),
            )
