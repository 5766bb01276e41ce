"""Write a file or a folder whole, or not at all."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from safetensors import SafetensorError

from adaicl_backend.errors import AdaICLError


def check_file(path: Path) -> None:
    """Before the work, which can take long."""
    if path.is_dir() or not path.parent.is_dir():
        cause = "it is a folder" if path.is_dir() else f"there is no folder {path.parent}"
        raise AdaICLError(f"The file {path} cannot be saved: {cause}")


def check_folder(path: Path) -> None:
    if path.exists() and not (path.is_dir() and not any(path.iterdir())):
        raise AdaICLError(f"{path} exists already. Name a new folder, or remove that one.")
    above = next(folder for folder in path.resolve().parents if folder.exists())
    if not (above.is_dir() and os.access(above, os.W_OK)):
        raise AdaICLError(f"{path} cannot be made: {above} is not a folder that can be written to")


def save(path: Path, parts: Iterable[bytes]) -> None:
    with whole(path) as unfinished, unfinished.open("wb") as file:
        file.writelines(parts)


@contextmanager
def whole(path: Path) -> Iterator[Path]:
    """A place to write, which then becomes `path`. A failure leaves what was there as it was."""
    path = path.resolve()
    beside = path.with_name(f".adaicl-{os.getpid()}.part")
    try:
        with saving_to(path):
            beside.mkdir(parents=True, exist_ok=True)
            yield beside / path.name
            (beside / path.name).replace(path)
    finally:
        shutil.rmtree(beside, ignore_errors=True)


@contextmanager
def saving_to(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, SafetensorError) as error:
        cause = getattr(error, "strerror", None) or error
        raise AdaICLError(f"{path} cannot be saved: {cause}") from None
