"""Share one SQLite file between threads, and open it again if it is deleted or damaged."""

import os
import sqlite3
import threading
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from adaicl_backend.errors import AdaICLError
from adaicl_backend.storage.schema import FORMAT_VERSION

FILE_ENDINGS = ("", "-wal", "-shm")  # a database, its log and the log's index
_BUSY_SECONDS = 20  # how long a write waits for that of another process


class DamagedError(sqlite3.DatabaseError):
    """Damage that a check found, where SQLite itself raises nothing."""

    sqlite_errorname = "SQLITE_CORRUPT"


def is_damage(error: Exception) -> bool:
    return getattr(error, "sqlite_errorname", "").startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB"))


@contextmanager
def unless_damaged() -> Iterator[None]:
    """Damage ends the block, and any other error is raised."""
    try:
        yield
    except sqlite3.DatabaseError as error:
        if not is_damage(error):
            raise


def connect(path: Path) -> sqlite3.Connection:
    """Each statement commits by itself, unless a transaction was begun."""
    return sqlite3.connect(path, _BUSY_SECONDS, isolation_level=None, check_same_thread=False)


def format_of(path: Path) -> int:
    """0 for a file that is missing or empty. Refuses a newer format."""
    if not path.exists():
        return 0
    with closing(connect(path)) as db:
        ((version,),) = db.execute("PRAGMA user_version")
    if version > FORMAT_VERSION:
        raise AdaICLError(
            f"The store {path} has format {version}, and this release reads up to "
            f"{FORMAT_VERSION}. Upgrade AdaICL, or set ADAICL_DATA_DIR to another folder."
        )
    return int(version)


def delete(path: Path) -> None:
    for ending in FILE_ENDINGS:
        Path(f"{path}{ending}").unlink(missing_ok=True)


class Database(ABC):
    """One of the store's files. It is opened at its first use."""

    def __init__(self, path: Path) -> None:
        self._path, self._lock = path, threading.RLock()
        # Held to create, migrate or replace the file, which SQLite's own locks do not cover.
        self._file_lock = FileLock(path.with_suffix(".lock"))
        self._db: sqlite3.Connection | None = None
        self._opened: os.stat_result | None = None

    @abstractmethod
    def _open(self) -> sqlite3.Connection: ...

    def _close(self, db: sqlite3.Connection) -> None:
        db.close()

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        with self._lock:
            try:
                yield self._current()
            except sqlite3.Error as error:
                if is_damage(error):
                    self._opened = None
                raise

    def _current(self) -> sqlite3.Connection:
        """SQLite would go on writing to a deleted file, and nobody could read that."""
        with suppress(FileNotFoundError):
            if self._db and self._db.in_transaction:
                return self._db
            if self._db and self._opened and os.path.samestat(self._opened, self._path.stat()):
                return self._db
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with self._file_lock:
            if self._db:
                self._close(self._db)
                self._db = None
            self._db = self._open()
            self._opened = self._path.stat()
            return self._db
