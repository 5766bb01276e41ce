"""What the status says about a project's larger models."""

from dataclasses import dataclass
from typing import Literal

LargerState = Literal["offered", "downloading", "reading", "serving", "worse", "leaving", "failed"]


@dataclass(frozen=True)
class LargerStatus:
    """docs/reference.md explains each key."""

    state: LargerState
    preset: str
    message: str
    download_bytes: int = 0  # that are still to come
    seconds_left: int | None = None  # of reading
    read: int = 0  # by the larger models, of the texts that they must read to take over
    to_read: int = 0
