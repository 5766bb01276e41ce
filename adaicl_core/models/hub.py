"""Load a model from one revision on the Hub, or from a folder, and run none of its code."""

import json
import secrets
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

NO_PICKLES: dict[str, Any] = {"use_safetensors": True}
_ASKING_SECONDS = 2  # a server must answer while the Hub does not
_NEEDED = ["*.json", "*.model", "*.txt", "model*.safetensors"]
_OTHER_RUNTIMES = ["onnx/*", "openvino/*"]


def cache_folder() -> Path:
    from huggingface_hub import constants

    return Path(constants.HF_HUB_CACHE)


class UnusableModelError(ValueError):
    """The model was found, but cannot be used. The message says why."""


class Pretrained:
    """A model's files. The revision that was downloaded stays in use until another is."""

    def __init__(self, name: str, owner: str = "") -> None:
        """`owner` is the account in which the loader looks for a name that has none."""
        self.name = name
        repos = [f"{owner}/{name}", name] if owner and "/" not in name else [name]
        self._repos = [] if Path(name).is_dir() else repos
        # A folder can be overwritten, so the time of its files stands for its revision.
        times = [file.stat().st_mtime_ns for file in Path(name).glob("*")]
        self._stand_in = secrets.token_hex() if self._repos else str(max(times, default=0))

    @cached_property
    def revision(self) -> str:
        """The commit. It is empty for a folder, and while neither the cache nor the Hub tells."""
        import huggingface_hub as hub

        return self._resolved(local_files_only=True) or self._first(
            lambda repo: hub.model_info(repo, timeout=_ASKING_SECONDS).sha
        )

    def identity(self, variant: str) -> str:
        """Names the outputs. Those of an unknown revision get a name that no other model has."""
        return f"{self.name}|{self.revision or self._stand_in}|{variant}"

    def load(self, loader: Callable[..., Any], **options: Any) -> Any:
        """Call a `from_pretrained`, or its like, on this revision."""
        import huggingface_hub as hub

        # Resolving also notes the revision in the cache, where a later run finds it offline.
        found = self._resolved(local_files_only=True) or self._resolved()
        self.revision = self.revision or found
        pinned = hub.ResolvedRevision(self.revision) if self.revision else None
        try:
            return loader(self.name, revision=pinned, trust_remote_code=False, **options)
        except OSError as error:
            if any(isinstance(one, hub.errors.GatedRepoError) for one in (error, error.__cause__)):
                raise UnusableModelError(
                    f"it is gated. Accept its licence at https://huggingface.co/{self.name}, and "
                    "set HF_TOKEN to an access token of the account that accepted it"
                ) from error
            raise

    def download(self) -> None:
        """Ahead of loading, which then waits for no network."""
        from huggingface_hub import snapshot_download

        def fetch(name: str, revision: str | None, **_: object) -> None:
            snapshot_download(
                name, revision=revision, allow_patterns=_NEEDED, ignore_patterns=_OTHER_RUNTIMES
            )

        self.load(fetch)
        if not self.is_downloaded():
            raise UnusableModelError("the Hub did not give its weights")

    def is_downloaded(self) -> bool:
        """Whether all of its weights are on this machine. It asks no server."""
        from huggingface_hub import try_to_load_from_cache

        def held(file: str) -> str | None:
            return (
                path if isinstance(path := try_to_load_from_cache(self.name, file), str) else None
            )

        if not self._repos or held("model.safetensors"):
            return True
        if not (index := held("model.safetensors.index.json")):
            return False
        return all(map(held, set(json.loads(Path(index).read_bytes())["weight_map"].values())))

    def _resolved(self, local_files_only: bool = False) -> str:
        import huggingface_hub as hub

        return self._first(
            lambda repo: hub.resolve_revision(repo, local_files_only=local_files_only).resolved
        )

    def _first(self, ask: Callable[[str], str | None]) -> str:
        for repo in self._repos:
            with suppress(Exception):  # the loader meets the same fault, and explains it better
                return ask(repo) or ""
        return ""


class LocalModel:
    """What the models that run in this process share."""

    def __init__(self, files: Pretrained, variant: str) -> None:
        """`variant` is whatever else changes the outputs, such as the precision."""
        self.name, self._files, self._variant = files.name, files, variant

    @property
    def revision(self) -> str:
        return self._files.revision

    @property
    def identity(self) -> str:
        return self._files.identity(self._variant)
