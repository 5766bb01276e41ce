"""The answers of an unfinished `predict`, so that the same command can go on from there."""

import hashlib
import json
import os
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Self

from filelock import FileLock, Timeout

from adaicl_backend.errors import AdaICLError
from adaicl_backend.predicting.row_labeller import RowOutcome


class Checkpoint:
    """A folder with a file of answers, one line for each chunk of rows that is done.

    It is removed at the end, unless the run fails with some answers saved.
    """

    def __init__(self, folder: Path, identity: object) -> None:
        """Answers that were saved under another `identity` are thrown away."""
        digest = hashlib.sha256(json.dumps(identity).encode()).hexdigest()[:16]
        self.folder, self._path = folder, folder / f"{digest}.answers"
        self._lock = FileLock(folder / "lock", blocking=False)
        self.chunks, self.was_outdated = 0, False

    def __enter__(self) -> Self:
        self.folder.mkdir(exist_ok=True)
        try:
            self._lock.acquire()
        except Timeout:
            raise AdaICLError("Another adaicl predict is writing that file.") from None
        for other in set(self.folder.glob("*.answers")) - {self._path}:
            other.unlink()
            self.was_outdated = True
        self._path.touch()
        size = 0
        with self._path.open("rb") as file:
            for line in file:
                if not _is_whole(line):
                    break
                self.chunks, size = self.chunks + 1, size + len(line)
        os.truncate(self._path, size)
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        self._lock.release()
        if not (failure and self.chunks):
            shutil.rmtree(self.folder, ignore_errors=True)

    def add(self, outcomes: Sequence[RowOutcome]) -> None:
        with self._path.open("a") as file:
            file.write(json.dumps(outcomes) + "\n")
        self.chunks += 1

    def outcomes(self) -> Iterator[RowOutcome]:
        with self._path.open() as file:
            for line in file:
                yield from map(RowOutcome._make, json.loads(line))


def _is_whole(line: bytes) -> bool:
    """A kill or a power cut can leave a part of the last one."""
    try:
        return bool(json.loads(line)) and line.endswith(b"\n")
    except ValueError:
        return False
