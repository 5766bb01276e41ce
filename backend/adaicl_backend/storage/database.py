"""Use one SQLite file, and go on in memory while it is full, damaged or deleted."""

import sqlite3
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from adaicl_backend.errors import AdaICLError, Faults
from adaicl_backend.storage.files import DamagedError, is_damage, open_file, set_aside
from adaicl_backend.storage.schema import RECORD_TABLES, SCHEMA, Tables, read_rows, replace_rows

Result = TypeVar("Result")


class Database:
    """One of the store's files, safe to share between threads.

    `backup` gives the records that take the place of the file's own when those are lost.
    """

    def __init__(
        self, path: Path, page_bytes: int, faults: Faults, backup: Callable[[], Tables] = dict
    ) -> None:
        self._path, self._faults, self._backup = path, faults, backup
        self._lock, self._page_bytes = threading.Lock(), page_bytes
        self._db = open_file(path, page_bytes, backup)
        self._inode: int | None = path.stat().st_ino  # None while in memory

    def run(self, query: str, *values: object) -> list[Any]:
        return self._attempt(lambda db: db.execute(query, values).fetchall())

    def run_many(self, query: str, rows: Sequence[Sequence[object]]) -> None:
        self._attempt(lambda db: db.executemany(query, rows))

    def records(self) -> Tables:
        self.run("PRAGMA shrink_memory")  # pages held in memory would hide damage on the disk
        return self._attempt(lambda db: {table: read_rows(db, table) for table in RECORD_TABLES})

    def replace_records(self, records: Tables) -> None:
        self._attempt(lambda db: replace_rows(db, records))

    def check(self) -> None:
        """Look for damage in the whole file, which must be a small one."""
        self._attempt(_check)

    def mend(self) -> None:
        """Write what we hold to a sound file, if the one that we had has failed or gone."""
        with self._lock:
            if self._inode is not None:
                with suppress(OSError):
                    if self._path.stat().st_ino == self._inode:
                        return
                self._move_to_memory("it was deleted or replaced", damaged=False)
            records = {table: read_rows(self._db, table) for table in RECORD_TABLES}
            try:
                file = open_file(self._path, self._page_bytes, lambda: records)
            except AdaICLError:
                return
            try:
                with file:
                    replace_rows(file, records)
                    vectors = self._db.execute("SELECT * FROM vectors")
                    file.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", vectors)
                self._inode = self._path.stat().st_ino
            except (OSError, sqlite3.Error) as error:
                file.close()
                if isinstance(error, sqlite3.Error) and is_damage(error):
                    set_aside(self._path, str(error))
            else:
                self._db.close()
                self._db = file
                self._faults.clear(self._path.name)

    def _attempt(self, work: Callable[[sqlite3.Connection], Result]) -> Result:
        with self._lock:
            try:
                with self._db:
                    return work(self._db)
            except sqlite3.DatabaseError as error:
                if self._inode is None:
                    raise
                self._move_to_memory(str(error), is_damage(error))
                with self._db:
                    found = work(self._db)  # this fails too if the query was at fault
                if is_damage(error):
                    set_aside(self._path, str(error))
                return found

    def _move_to_memory(self, cause: str, damaged: bool) -> None:
        records: Tables = {}
        for table in RECORD_TABLES:
            with suppress(sqlite3.Error):
                records[table] = read_rows(self._db, table)
        if damaged or len(records) < len(RECORD_TABLES):
            # A table that is empty in the backup may have been lost there too.
            records |= {table: rows for table, rows in self._backup().items() if rows}
        memory = sqlite3.connect(":memory:", check_same_thread=False)
        with memory:
            memory.executescript(SCHEMA)
            replace_rows(memory, records)
        self._db.close()
        self._db, self._inode = memory, None
        message = (
            f"The store {self._path} cannot be used ({cause}), so work goes on in memory. "
            "If its disk is full, make room."
        )
        self._faults.report(self._path.name, AdaICLError(message))


def _check(db: sqlite3.Connection) -> None:
    db.execute("PRAGMA shrink_memory")
    ((verdict,),) = db.execute("PRAGMA integrity_check(1)").fetchall()
    if verdict != "ok":
        raise DamagedError(verdict.splitlines()[-1])
