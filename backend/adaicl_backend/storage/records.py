"""Keep what cannot be worked out again in two files, so that either restores the other."""

import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

from adaicl_backend.errors import Faults
from adaicl_backend.storage.database import Database
from adaicl_backend.storage.files import set_aside

_PAGE_BYTES = 4096


class Records:
    """The record tables. They are read from their own small file, and written to the cache too.

    The cache's copy is read only when that file is missing or damaged. That is also how a store
    from before format 3, which has no such file, is migrated.
    """

    def __init__(self, path: Path, cache: Database, faults: Faults) -> None:
        with suppress(OSError):
            if path.stat().st_size % _PAGE_BYTES:  # SQLite would read the missing end as zeros
                set_aside(path, "it is cut short")
        self._file, self._copy = Database(path, _PAGE_BYTES, faults, backup=cache.records), cache
        self._lock = threading.Lock()  # so that both files get the writes in one order

    def read(self, query: str, *values: object) -> list[Any]:
        return self._file.run(query, *values)

    def write(self, query: str, *values: object) -> None:
        self.write_without_flush(query, *values)
        self._flush()

    def write_without_flush(self, query: str, *values: object) -> None:
        """Does not wait for the disk, so a power cut before the next `mend` can undo it."""
        with self._lock:
            self._file.run(query, *values)
            self._copy.run(query, *values)

    def check(self) -> None:
        """Restore the records from the copy if they are damaged, or else the copy if it differs."""
        with self._lock:
            self._file.check()
            records = self._file.records()
            if self._copy.records() != records:
                self._copy.replace_records(records)

    def mend(self) -> None:
        """Write the file again if it has failed or gone."""
        self._file.mend()
        self._flush()

    def _flush(self) -> None:
        """Empty SQLite's log into the file, which is then complete for whoever copies it."""
        self._file.run("PRAGMA wal_checkpoint(TRUNCATE)")
