"""The SQLite store: a cache of readings, and the little that only we know about a project.

Label Studio holds the truth about tasks and labels, so neither is stored here.
"""

import itertools
import json
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from adaicl_backend.errors import Faults
from adaicl_backend.storage.database import Database
from adaicl_backend.storage.records import Records
from adaicl_backend.storage.schema import PROJECT_TABLES
from adaicl_core.types import Floats

_FLOAT = np.dtype("<f4")
_KEYS_A_QUERY = 500
_PAGE_BYTES = 32_768  # SQLite's usual page holds one vector, which doubles the time to store it
_WATCH_SECONDS = 3
_TURNS_A_CHECK = 20  # a check reads every record, and writes wait for it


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
        folder, self.faults = folder.expanduser(), Faults("Storage")
        self._cache = Database(folder / "adaicl.sqlite3", _PAGE_BYTES, self.faults)
        self.records = Records(folder / "records.sqlite3", self._cache, self.faults)
        self.mend()

    def watch(self) -> None:
        """Never returns."""
        for turn in itertools.count(1):
            time.sleep(_WATCH_SECONDS)
            self.mend(check=turn % _TURNS_A_CHECK == 0)

    def mend(self, check: bool = True) -> None:
        """Write a file again if it has failed or gone. `check` also looks for unnoticed damage."""
        if check or self.faults.messages():
            self.records.check()
        self.records.mend()
        self._cache.mend()

    def run(self, query: str, *values: object) -> list[Any]:
        """A query on the cache. The other tables are reached through `records`."""
        return self._cache.run(query, *values)

    def vectors(self, keys: Sequence[bytes]) -> dict[bytes, Floats]:
        found: dict[bytes, Floats] = {}
        for start in range(0, len(keys), _KEYS_A_QUERY):
            part = keys[start : start + _KEYS_A_QUERY]
            query = f"SELECT key, floats FROM vectors WHERE key IN ({', '.join('?' * len(part))})"
            found |= {key: np.frombuffer(floats, _FLOAT) for key, floats in self.run(query, *part)}
        return found

    def is_empty(self) -> bool:
        """Whether nothing was ever read or connected."""
        projects = self.records.read("SELECT 1 FROM projects LIMIT 1")
        return not (projects or self.run("SELECT 1 FROM vectors LIMIT 1"))

    def save_vectors(self, vectors: Mapping[bytes, Floats]) -> None:
        rows = [(key, np.ascontiguousarray(vector, _FLOAT).data) for key, vector in vectors.items()]
        self._cache.run_many("INSERT OR REPLACE INTO vectors VALUES (?, ?)", rows)

    def project(self, project_id: int) -> ProjectRecord | None:
        query = """SELECT created_at, connected, titles, settings_before, suggested_with_examples,
                   url FROM projects LEFT JOIN webhooks ON project = id WHERE id = ?"""
        rows = self.records.read(query, project_id)
        for created_at, connected, titles, before, count, url in rows:
            return ProjectRecord(
                created_at, bool(connected), json.loads(titles), json.loads(before), count, url
            )
        return None

    def connected_projects(self) -> list[int]:
        return [row[0] for row in self.records.read("SELECT id FROM projects WHERE connected")]

    def mark_connected(self, project_id: int, created_at: str, title: str) -> list[str]:
        """Returns every title that we have had in the project."""
        record = self.project(project_id)
        if record and record.created_at != created_at:
            for table in PROJECT_TABLES:
                self.records.write(f"DELETE FROM {table} WHERE project = ?", project_id)
            self.records.write("DELETE FROM projects WHERE id = ?", project_id)
            record = None
        titles = sorted({title, *(record.titles if record else ())})
        if record and record.connected and record.titles == titles:
            return titles
        self.records.write(
            """INSERT INTO projects (id, created_at, connected, titles) VALUES (?, ?, 1, ?)
               ON CONFLICT (id) DO UPDATE SET connected = 1, titles = excluded.titles""",
            *(project_id, created_at, json.dumps(titles)),
        )
        return titles

    def mark_disconnected(self, project_id: int) -> None:
        self.records.write("UPDATE projects SET connected = 0 WHERE id = ?", project_id)

    def remember_settings(self, project_id: int, before: Mapping[str, str]) -> None:
        query = "UPDATE projects SET settings_before = ? WHERE id = ?"
        self.records.write(query, json.dumps(before), project_id)

    def remember_webhook(self, project_id: int, url: str | None) -> None:
        """`None` forgets it. A project that was never connected has no record to hold it."""
        query = "INSERT OR REPLACE INTO webhooks SELECT id, ? FROM projects WHERE id = ?"
        self.records.write(query, url, project_id)

    def count_suggestions_with_examples(self, project_id: int, count: int) -> None:
        self.records.write_without_flush(
            """UPDATE projects SET suggested_with_examples = suggested_with_examples + ?
               WHERE id = ?""",
            *(count, project_id),
        )
