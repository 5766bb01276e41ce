"""The file that holds a project's tuned weights, so that a restart or an export can use them."""

import json
import logging
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from adaicl_core.types import Answer, Floats
from adaicl_core.whole import written_whole

log = logging.getLogger(__name__)

_FORMAT = 1


class Round(NamedTuple):
    """One round of training. Texts go by their fingerprints, so the file holds none of them."""

    labels: dict[str, Answer]  # all that there were
    trained_on: list[str]


class TunedFile:
    """The last finished round of one project. It can be deleted: the next round makes another."""

    def __init__(self, data_dir: Path, project_id: int, identity: object) -> None:
        """A file that was written under another `identity` counts as missing."""
        self._path = data_dir / "tuned" / f"project-{project_id}.safetensors"
        self._identity = json.dumps([_FORMAT, identity])

    def save(self, finished: Round, weights: Mapping[str, Floats]) -> None:
        """The earlier file stays until the new one is whole."""
        facts = {"identity": self._identity, "round": json.dumps(finished)}
        try:
            with written_whole(self._path) as unfinished:
                save_file(dict(weights), unfinished, facts)
        except (OSError, SafetensorError) as error:  # the model still serves, from memory
            log.warning("The tuned model cannot be saved to %s: %s", self._path, error)

    def load(self) -> tuple[Round, dict[str, Floats]] | None:
        if not self._path.exists():
            return None
        try:
            with safe_open(self._path, "np") as file:
                if (facts := file.metadata())["identity"] != self._identity:
                    return None
                return Round(*json.loads(facts["round"])), file.get_tensors()
        except (OSError, SafetensorError) as error:
            log.warning("%s cannot be read, so the model is tuned again: %s", self._path, error)
            return None

    def delete(self) -> None:
        self._path.unlink(missing_ok=True)
