"""Write a file or a folder whole, or not at all."""

import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock


@contextmanager
def written_whole(path: Path) -> Iterator[Path]:
    """A place to write, which then becomes `path`. A failure leaves what was there as it was."""
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    for left in path.parent.glob(".adaicl-*.part"):
        # A killed process leaves its folder. A running one holds the lock, which is an OSError.
        with suppress(OSError), _owning(left):
            pass
    with _owning(path.with_name(f".adaicl-{uuid.uuid4().hex[:12]}.part")) as beside:
        beside.mkdir()
        yield beside / path.name
        (beside / path.name).replace(path)


@contextmanager
def _owning(folder: Path) -> Iterator[Path]:
    """Keep others from removing the folder, and remove it at the end."""
    lock = folder.with_suffix(".lock")
    with FileLock(lock, blocking=False):
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)
            with suppress(OSError):
                lock.unlink()
