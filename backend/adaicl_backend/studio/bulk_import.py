"""Send many predictions to Label Studio at once."""

from collections.abc import Sequence

from adaicl_backend.errors import AdaICLError
from adaicl_backend.json_type import Json
from adaicl_backend.studio.client import Studio
from adaicl_core.progress import Progress

_AT_ONCE = 5000  # each import costs seconds, however small


def prediction(task: int, version: str, score: float | None, result: list[Json]) -> Json:
    return {"task": task, "model_version": version, "score": score, "result": result}


def import_predictions(
    studio: Studio, project_id: int, rows: Sequence[Json], progress: Progress
) -> None:
    parts = [rows[start : start + _AT_ONCE] for start in range(0, len(rows), _AT_ONCE)]
    taken = sum(studio.import_predictions(project_id, part) for part in progress(parts, "Writing"))
    if taken < len(rows):
        raise AdaICLError(
            f"Label Studio took only {taken:,} of {len(rows):,} predictions of the version "
            f"'{rows[0]['model_version']}'. Its log says why."
        )
