"""Take our queue rows and suggestions out of a project that is being disconnected."""

import time
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

from adaicl_backend.project.queue.rows import QueueRows
from adaicl_backend.studio.client import Studio
from adaicl_backend.studio.ownership import is_queue_row, is_suggestion
from adaicl_core.progress import Progress
from adaicl_core.review.words import counted

_MAY_BE_OPEN = timedelta(hours=1)


def remove_predictions(
    studio: Studio, project_id: int, titles: list[str], force: bool, progress: Progress
) -> Iterator[str]:
    """Says each thing done. Without `force`, a suggestion that may be open is kept."""
    recent, listed_at = datetime.now(UTC) - _MAY_BE_OPEN, time.monotonic()
    ours, kept = [], 0
    for task in studio.tasks(project_id):
        # Without its row, an annotation copied from it would pass for "none of these".
        copied = {annotation.copied_empty for annotation in task.annotations}
        for row in task.predictions:
            # A submit fails if the suggestion that it started from is gone.
            may_be_open = not force and not task.annotations and row.created_at > recent
            if is_suggestion(row) and may_be_open:
                kept += 1
            elif is_suggestion(row) or (is_queue_row(row, titles) and row.id not in copied):
                ours.append(row)
    # One by one: deleting by version would take others' rows of that name, and clear the setting.
    rows = QueueRows(studio)
    for row in progress(ours, "Removing our rows"):
        rows.delete(row, listed_at)
    yield f"Removed {len(ours)} queue rows and suggestions."
    if kept:
        yield (
            f"Kept {counted(kept, 'suggestion')} from the last hour that someone may have open. "
            f"Run `adaicl disconnect {project_id}` later, or now with --force."
        )
