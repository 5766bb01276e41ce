"""Keep a second process off a data folder. The system lifts the lock when its holder dies."""

from pathlib import Path

import filelock

from adaicl_backend.errors import AdaICLError


def claim(folder: Path) -> filelock.BaseFileLock:
    """It holds for as long as the result is kept. Other commands need no claim."""
    refusal = (
        f"Another backend is already serving from the store in {folder}. Stop it, or give "
        "this one its own ADAICL_DATA_DIR."
    )
    return lock_or_refuse(folder / "serve.lock", refusal)


def lock_or_refuse(path: Path, refusal: str) -> filelock.BaseFileLock:
    lock = filelock.FileLock(path, thread_local=False)
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        raise AdaICLError(refusal) from None
    except OSError as error:
        raise AdaICLError(
            f"The store in {path.parent} cannot be opened ({error.strerror}). "
            "Make room on its disk, or set ADAICL_DATA_DIR to a folder that can be written."
        ) from None
    return lock
