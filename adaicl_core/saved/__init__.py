"""A learner as a folder of plain data, which needs only the frozen models beside it."""

from adaicl_core.saved.folder import Files, Saved, SavedQuestion, read_folder, write_folder
from adaicl_core.saved.manifest import FILE, ModelNames, SavedError

__all__ = [
    "FILE",
    "Files",
    "ModelNames",
    "Saved",
    "SavedError",
    "SavedQuestion",
    "read_folder",
    "write_folder",
]
