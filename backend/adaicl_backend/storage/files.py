"""Open one of the store's SQLite files, migrate it, or set it aside if it is damaged."""

import logging
import sqlite3
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from filelock import FileLock

from adaicl_backend.errors import AdaICLError
from adaicl_backend.storage.schema import FORMAT_VERSION, SCHEMA, Tables, replace_rows

log = logging.getLogger(__name__)

_DAMAGE = ("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR")  # the last is a missing table


class DamagedError(sqlite3.DatabaseError):
    """Damage that a check found, where SQLite itself raises nothing."""

    sqlite_errorname = "SQLITE_CORRUPT"


def is_damage(error: sqlite3.Error) -> bool:
    return getattr(error, "sqlite_errorname", "").startswith(_DAMAGE)


def open_file(path: Path, page_bytes: int, first_rows: Callable[[], Tables]) -> sqlite3.Connection:
    """A file that is missing, empty or damaged is made anew, with `first_rows` in it."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        # SQLite fails, rather than waits, when two processes give a new file its log at once.
        with FileLock(path.with_suffix(".lock")):
            try:
                return _connect(path, page_bytes, first_rows)
            except sqlite3.DatabaseError as error:
                if not is_damage(error):
                    raise
                set_aside(path, str(error))
                return _connect(path, page_bytes, first_rows)
    except (OSError, sqlite3.Error) as error:
        raise AdaICLError(
            f"The store {path} cannot be opened ({error}). "
            "Make room on its disk, or set ADAICL_DATA_DIR to a folder that can be written."
        ) from error


def set_aside(path: Path, cause: str) -> None:
    aside = f"{path}.damaged-{datetime.now(UTC):%Y%m%d-%H%M%S-%f}"
    for ending in ("", "-wal", "-shm"):
        with suppress(OSError):
            Path(f"{path}{ending}").rename(aside + ending)
    log.warning("The store was damaged (%s). It is set aside as %s, and rebuilt.", cause, aside)


def _connect(path: Path, page_bytes: int, first_rows: Callable[[], Tables]) -> sqlite3.Connection:
    db = sqlite3.connect(path, check_same_thread=False)
    try:
        ((version,),) = db.execute("PRAGMA user_version").fetchall()
        if version > FORMAT_VERSION:
            raise AdaICLError(
                f"The store {path} has format {version}, and this release reads up to "
                f"{FORMAT_VERSION}. Upgrade AdaICL, or set ADAICL_DATA_DIR to another folder."
            )
        db.execute(f"PRAGMA page_size = {page_bytes}")  # an existing file keeps its own
        db.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;")
        if version < FORMAT_VERSION:
            # One transaction, so that a crash cannot leave a file that looks complete and is empty.
            with db:
                db.executescript(f"BEGIN IMMEDIATE; {SCHEMA}")
                if not version:
                    replace_rows(db, first_rows())
    except Exception:
        db.close()
        raise
    return db
