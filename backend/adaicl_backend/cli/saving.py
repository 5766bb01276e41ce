"""Check where a command is to save its result, and name the cause if saving fails."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from safetensors import SafetensorError

from adaicl_backend.errors import AdaICLError
from adaicl_core.whole import written_whole


def check_file(path: Path, endings: Sequence[str] = ()) -> None:
    """Before the work, which can take long."""
    if endings and path.suffix.lower() not in endings:
        raise AdaICLError(f"The file {path} must end in one of: {', '.join(endings)}")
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
    with saving_to(path), written_whole(path) as unfinished:
        yield unfinished


@contextmanager
def saving_to(path: object) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:  # as after `| head`, which is no fault
        raise
    except (OSError, SafetensorError) as error:
        cause = getattr(error, "strerror", None) or error
        raise AdaICLError(f"{path} cannot be saved: {cause}") from None
