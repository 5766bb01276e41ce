"""Tell what is ours in a project from what is not."""

import hashlib
import re
from collections.abc import Collection

from adaicl_backend.studio.records import Connection, StudioPrediction

RETIRED = "adaicl-retired"  # the model version of a queue row that waits to be deleted
_SUGGESTION_VERSION = re.compile(r"adaicl-\d+-[0-9a-f]{8}")


def suggestion_version(labels: int, knowledge: object) -> str:
    """A model version that changes with `knowledge`, so that Label Studio asks again."""
    return f"adaicl-{labels}-{hashlib.sha256(repr(knowledge).encode()).hexdigest()[:8]}"


def is_ours(connection: Connection) -> bool:
    """Label Studio keeps the version from /setup, which names us whatever proxy is between."""
    return bool(_SUGGESTION_VERSION.fullmatch(connection.model_version or ""))


def is_suggestion(prediction: StudioPrediction) -> bool:
    return bool(_SUGGESTION_VERSION.fullmatch(prediction.model_version or ""))


def is_queue_row(prediction: StudioPrediction, titles: Collection[str]) -> bool:
    return prediction.model_version in (RETIRED, *titles) and not prediction.result
