"""Keep what cannot be worked out again, in one SQLite file with a copy beside it."""

import logging
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from adaicl_backend.errors import AdaICLError, Faults
from adaicl_backend.storage.cache import CACHE_FILE, FIRST_CACHE_FORMAT
from adaicl_backend.storage.database import (
    FILE_ENDINGS,
    DamagedError,
    Database,
    connect,
    delete,
    format_of,
    is_damage,
    unless_damaged,
)
from adaicl_backend.storage.schema import FORMAT_VERSION, MIGRATIONS

log = logging.getLogger(__name__)

_PAGE_BYTES = 4096  # SQLite's default


class RecordsFile(Database):
    """The record tables. A write is on the disk when it returns, or else it raises."""

    def __init__(self, folder: Path, faults: Faults) -> None:
        super().__init__(folder / "records.sqlite3")
        self._copy, self._faults = folder / "records-copy.sqlite3", faults
        self._copied: object = None  # the file's state at the last copy
        self.read("SELECT 1")  # a store that cannot be used is refused at once
        self.back_up()

    def read(self, query: str, *values: object) -> list[Any]:
        with self._explained(), self._connection() as db:
            return db.execute(query, values).fetchall()

    def write(self, query: str, *values: object) -> None:
        with self.transaction() as db:
            db.execute(query, values)

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """All the writes inside it are kept, or none. One inside another is part of it."""
        with self._explained(), self._connection() as db:
            if db.in_transaction:
                yield db
                return
            with db:
                db.execute("BEGIN IMMEDIATE")
                yield db

    def back_up(self) -> None:
        """Renew the copy if the records have changed. A fault ends once they can be written."""
        with suppress(AdaICLError):  # it stands among the faults
            if self._faults.messages():
                self.write(f"PRAGMA user_version = {FORMAT_VERSION}")
            with self._explained(), self._connection() as db, self._file_lock:
                state = db, db.total_changes, db.execute("PRAGMA data_version").fetchall()
                if state != self._copied or not self._copy.exists():
                    _write_file(self._copy, db.backup)
                    db.execute("PRAGMA wal_checkpoint")
                    self._copied = state
            self._faults.clear("keeping the records")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.Error) as error:
            fault = AdaICLError(
                f"The store {self._path} cannot be used ({error}). If its disk is full, make "
                "room, or else set ADAICL_DATA_DIR to a folder that can be written."
            )
            if self._db:
                self._faults.report("keeping the records", fault)
            raise fault from error

    def _close(self, db: sqlite3.Connection) -> None:
        if not self._path.exists():  # the connection still reads a deleted file
            with unless_damaged():
                _write_file(self._copy, db.backup)
        db.close()

    def _open(self) -> sqlite3.Connection:
        version = 0
        with unless_damaged():
            version = self._checked_format()
        version = version or self._restore()
        db = connect(self._path)
        db.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL")
        db.execute("PRAGMA secure_delete = ON")  # a chat model's reply can quote a text
        _migrate(db, version)
        return db

    def _checked_format(self) -> int:
        if not (version := format_of(self._path)):
            return 0
        with closing(connect(self._path)) as db:
            _check(db)
            # SQLite reads a missing end as zeros. With a log, the end may still be in there.
            has_log = (wal := Path(f"{self._path}-wal")).exists() and wal.stat().st_size
            if self._path.stat().st_size % _PAGE_BYTES and not has_log:
                raise DamagedError("it is cut short")
        return version

    def _restore(self) -> int:
        """Make the file anew from the best source, and return its format."""
        # Before format 5 the cache's file held the records too, and at first only it did.
        source = self._copy if self._copy.exists() else self._path.with_name(CACHE_FILE)
        restored = self._path.with_suffix(".restored")
        state = "damaged" if self._path.exists() else "missing"
        try:
            version = format_of(source)
            if source == self._copy or 0 < version < FIRST_CACHE_FORMAT:
                written = datetime.fromtimestamp(source.stat().st_mtime, UTC)
                _write_file(restored, lambda db: _copy_records(source, db))
                news = f"The store {self._path} was {state}. Its records are taken from {source}"
                log.warning("%s, as of %s.", news, f"{written:%Y-%m-%d %H:%M:%S} UTC")
            elif self._path.exists():
                raise DamagedError("it holds none")
            else:
                _write_file(restored, lambda db: _migrate(db, 0))
        except sqlite3.DatabaseError as error:
            if not is_damage(error):
                raise
            raise AdaICLError(
                f"The store {self._path} is {state}, and its records cannot be taken from "
                f"{source} ({error}). Put a backup in its place, or move both files away to "
                "start without the audits and the other records."
            ) from error
        aside = f"{self._path}.damaged-{datetime.now(UTC):%Y%m%d-%H%M%S-%f}"
        for ending in FILE_ENDINGS:
            with suppress(FileNotFoundError):
                Path(f"{self._path}{ending}").rename(aside + ending)
        restored.replace(self._path)
        return format_of(self._path)


def _migrate(db: sqlite3.Connection, version: int) -> None:
    """In one transaction, so that one which is cut short is done again from the start."""
    if steps := "".join(f"{step};" for made, step in MIGRATIONS if made > version):
        with db:
            db.executescript(f"BEGIN IMMEDIATE; {steps} PRAGMA user_version = {FORMAT_VERSION}")


def _write_file(path: Path, fill: Callable[[sqlite3.Connection], None]) -> None:
    """The earlier file stays until the new one is whole and sound."""
    unfinished = path.with_suffix(".part")
    delete(unfinished)
    with closing(connect(unfinished)) as db:
        fill(db)
        db.execute("PRAGMA journal_mode = DELETE")  # so that it is one file
        _check(db)
    unfinished.replace(path)


def _copy_records(source: Path, target: sqlite3.Connection) -> None:
    """Table by table, since the vectors of an older store can take gigabytes."""
    if not (version := format_of(source)):
        raise DamagedError("it is empty")
    target.execute("ATTACH ? AS source", [str(source)])
    query = """SELECT type, name, sql FROM source.sqlite_master
               WHERE tbl_name != 'vectors' AND name NOT LIKE 'sqlite%'"""
    with target:
        target.execute("BEGIN")
        for kind, name, definition in target.execute(query).fetchall():
            target.execute(definition)
            if kind == "table":
                target.execute(f"INSERT INTO {name} SELECT * FROM source.{name} ORDER BY rowid")
        target.execute(f"PRAGMA user_version = {version}")
    target.execute("DETACH source")


def _check(db: sqlite3.Connection) -> None:
    ((verdict,),) = db.execute("PRAGMA integrity_check(1)")
    if verdict != "ok":
        raise DamagedError(verdict.splitlines()[-1])
