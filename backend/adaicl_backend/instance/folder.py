"""The folder of an instance, by which every command finds its Label Studio and its store."""

import secrets
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, Field, ValidationError

from adaicl_backend.errors import AdaICLError
from adaicl_backend.settings import Settings
from adaicl_core.whole import written_whole

OWN, DEMO = "local", "demo"  # under the data folder; each has a Label Studio of its own
SECOND_EMAIL = "second@example.com"
_MODELS = {"preset", "model", "embedder", "encoder", "precision"}


class LastRun(BaseModel, hide_input_in_errors=True):
    """How an instance was last started."""

    studio_url: str = ""
    token: str = Field(default="", repr=False)
    backend_url: str = ""
    pid: int = 0
    models: dict[str, str] = {}


@dataclass(frozen=True)
class Instance:
    """A Label Studio and a store that belong together. The folder is the backend's data folder."""

    folder: Path

    @property
    def has_studio(self) -> bool:
        """Whether Label Studio is ours to start, and not one that the user runs."""
        return (self.folder / "password").exists()

    @property
    def is_demo(self) -> bool:
        return self.folder.name == DEMO

    @property
    def email(self) -> str:
        return "demo@example.com" if self.is_demo else "you@example.com"

    def password(self, is_second: bool = False) -> str:
        """Of the owner, or of a review's second screener."""
        if not (path := self.folder / ("second-password" if is_second else "password")).exists():
            write_private(path, secrets.token_hex(8))
        return path.read_text()

    def last_run(self) -> LastRun:
        """A record that is lost costs nothing that the next start does not put back."""
        try:
            return LastRun.model_validate_json(self._record.read_bytes())
        except (OSError, ValidationError):
            return LastRun()

    def remember(self, run: LastRun) -> None:
        write_private(self._record, run.model_dump_json())

    def started_at(self) -> float:
        return self._record.stat().st_mtime if self._record.exists() else 0

    def settings(self, given: Settings, studio_url: str, token: str) -> Settings:
        return given.for_instance(self.folder, studio_url, token, self.has_studio)

    @property
    def _record(self) -> Path:
        return self.folder / "instance.json"


def instances(data_dir: Path) -> list[Instance]:
    every = (Instance(data_dir / name) for name in (OWN, "", DEMO))
    return [one for one in every if one.has_studio or one.last_run().studio_url]


def names_studio(settings: Settings) -> bool:
    """Whether the user's variables point to a Label Studio that they run themselves."""
    return bool({"label_studio_url", "label_studio_api_key"} & settings.model_fields_set)


def chosen_models(settings: Settings) -> dict[str, str]:
    """A model server is left out: texts go to one only from a shell that names it."""
    names = _MODELS - {"model"} if settings.model_url else _MODELS
    return settings.model_dump(include=names, exclude_unset=True)


def write_private(path: Path, text: str) -> None:
    """Whole or not at all, and for its owner's eyes only."""
    try:
        with written_whole(path) as unfinished:
            unfinished.touch(0o600)
            unfinished.write_text(text, encoding="utf-8")
    except OSError as error:
        raise AdaICLError(f"{path} cannot be saved: {error.strerror or error}") from None
