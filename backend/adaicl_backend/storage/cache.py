"""Cache what the models have read. Whatever happens to this file only costs a new reading."""

import sqlite3
import time
import zlib
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np

from adaicl_backend.errors import AdaICLError, Faults
from adaicl_backend.storage.database import (
    Database,
    connect,
    delete,
    format_of,
    is_damage,
    unless_damaged,
)
from adaicl_core.types import Floats

CACHE_FILE = "adaicl.sqlite3"  # every release looks here, so an older one refuses a newer store
FIRST_CACHE_FORMAT = 5
UNUSED_DAYS = 90  # after which a vector is dropped
_STALE_DAYS = 7  # a read notes its day only this rarely, so that few reads write
_FLOAT = np.dtype("<f4")
_ROWS_A_QUERY = 500
# SQLite's usual page holds one vector, which doubles the time to store it.
_SCHEMA = f"""
PRAGMA page_size = 32768;
PRAGMA auto_vacuum = FULL;
PRAGMA journal_mode = WAL;
BEGIN;
CREATE TABLE vectors (key BLOB PRIMARY KEY, projects TEXT, used INT, crc INT, floats BLOB);
CREATE INDEX vectors_by_use ON vectors (used, projects);
PRAGMA user_version = {FIRST_CACHE_FORMAT};
COMMIT;
"""


class VectorFile(Database):
    """Vectors by key, each with the day of its last use and the projects that have used it.

    Those are spelt as in ' 3  5 '. One that was read for no project has NULL.
    """

    def __init__(self, folder: Path) -> None:
        super().__init__(folder / CACHE_FILE)
        self._faults = Faults("Cache")
        self._run("SELECT 1")  # opens the file, which tells older releases that it is migrated

    def vectors(self, keys: Sequence[bytes], project_id: int | None = None) -> dict[bytes, Floats]:
        found, stale, today, user = {}, [], _today(), _spelt(project_id) or ""
        query = f"""SELECT key, used < {today - _STALE_DAYS} OR NOT instr(projects, '{user}'), crc,
                    floats FROM vectors WHERE key IN ({{}})"""
        for key, is_stale, crc, floats in self._run_in_parts(query, keys):
            # SQLite does not notice damage inside a value.
            if isinstance(floats, bytes) and zlib.crc32(floats) == crc:
                found[key] = np.frombuffer(floats, _FLOAT)
                if is_stale:
                    stale.append(key)
        noted = f"used = {today}, projects = replace(projects, '{user}', '') || '{user}'"
        self._run_in_parts(f"UPDATE vectors SET {noted} WHERE key IN ({{}})", stale)
        return found

    def save_vectors(self, vectors: Mapping[bytes, Floats], project_id: int | None = None) -> None:
        floats = {key: np.ascontiguousarray(one, _FLOAT).data for key, one in vectors.items()}
        today, user = _today(), _spelt(project_id)
        rows = [(key, user, today, zlib.crc32(one), one) for key, one in floats.items()]
        with self._forgiving(), self._connection() as db:
            with db:
                db.execute("BEGIN IMMEDIATE")
                db.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?, ?, ?, ?)", rows)
            self._faults.clear("caching")

    def prune(self, project_ids: Collection[int]) -> None:
        """Erase what has long been unused, and what only other projects than these used."""
        kept = set(map(str, project_ids))
        found = self._run("SELECT rowid, used < ?, projects FROM vectors", _today() - UNUSED_DAYS)
        if rows := [
            row
            for row, is_old, users in found
            if is_old or (users and kept.isdisjoint(users.split()))
        ]:
            self._run_in_parts("DELETE FROM vectors WHERE rowid IN ({})", rows)
            self._run("PRAGMA wal_checkpoint(TRUNCATE)")  # the log holds them too

    def _run_in_parts(self, query: str, values: Sequence[object]) -> list[Any]:
        parts = (values[at : at + _ROWS_A_QUERY] for at in range(0, len(values), _ROWS_A_QUERY))
        return [
            row
            for part in parts
            for row in self._run(query.format(",".join("?" * len(part))), *part)
        ]

    def _run(self, query: str, *values: object) -> list[Any]:
        with self._forgiving(), self._connection() as db:
            return db.execute(query, values).fetchall()
        return []

    @contextmanager
    def _forgiving(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.Error) as error:
            if is_damage(error) or "no such table" in str(error):
                with suppress(OSError), self._file_lock:
                    delete(self._path)
            fault = f"{self._path} cannot be used ({error}), so some texts will be read again."
            self._faults.report("caching", AdaICLError(fault))

    def _open(self) -> sqlite3.Connection:
        is_usable = False
        with unless_damaged():
            is_usable = format_of(self._path) >= FIRST_CACHE_FORMAT
        if not is_usable:
            delete(self._path)
        db = connect(self._path)
        db.executescript("" if is_usable else _SCHEMA)
        db.executescript("PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON")
        return db


class ProjectVectors:
    """The cache as one project uses it. A vector is erased with the last project that used it."""

    def __init__(self, file: VectorFile, project_id: int) -> None:
        self._file, self._project_id = file, project_id

    def vectors(self, keys: Sequence[bytes]) -> dict[bytes, Floats]:
        return self._file.vectors(keys, self._project_id)

    def save_vectors(self, vectors: Mapping[bytes, Floats]) -> None:
        self._file.save_vectors(vectors, self._project_id)


def _spelt(project_id: int | None) -> str | None:
    return None if project_id is None else f" {project_id:d} "


def _today() -> int:
    return int(time.time() // 86_400)
