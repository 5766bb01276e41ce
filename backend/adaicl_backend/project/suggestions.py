"""Answer /predict: a pre-filled label for any task, held by the project or not."""

import logging
import time
from collections.abc import Sequence
from dataclasses import dataclass

from adaicl_backend.models import Models
from adaicl_backend.project.k_shot_reader import KShotReader
from adaicl_backend.project.study import Study
from adaicl_backend.records import Json, Task
from adaicl_core.learner import Learner
from adaicl_core.types import Item, Reading

log = logging.getLogger(__name__)

# Label Studio waits 100 s for a whole batch. Past these, a batch first goes without new k-shot
# readings, and then leaves tasks that are not read yet empty.
_K_SHOT_SECONDS, _READING_SECONDS = 20, 70


@dataclass(frozen=True)
class Suggestion:
    result: Sequence[Json] = ()
    confidence: float = 0.0
    used_examples: bool = False


def suggest(
    study: Study, models: Models, k_shot: KShotReader, tasks: Sequence[Task]
) -> list[Suggestion]:
    with study.lock:
        learner = study.learner.copy() if study.learner else None
    start = time.monotonic()

    def suggestion(task: Task) -> Suggestion:
        item, _ = study.labeling.read_item(task.data)
        if not learner or not item:
            return Suggestion()
        now = time.monotonic()
        reading = study.readings.get(item)
        if not (reading and learner.can_use(reading)):
            reading = (
                _read_now(study, models, learner, item) if now - start < _READING_SECONDS else None
            )
        if not reading:
            return Suggestion()
        deadline = now + (study.settings.deadline_seconds if now - start < _K_SHOT_SECONDS else 0)
        with_examples = k_shot.probabilities(learner, item, reading, deadline)
        belief = learner.predict([reading]).ravel() if with_examples is None else with_examples
        result = study.labeling.control.result(int(belief.argmax()))
        return Suggestion(result, float(belief.max()), with_examples is not None)

    suggestions = []
    for task in tasks:
        try:
            suggestions.append(suggestion(task))
        except Exception:  # one bad task must not cost the others their suggestions
            log.exception("Task %d gets no suggestion", task.id)
            suggestions.append(Suggestion())
    return suggestions


def _read_now(study: Study, models: Models, learner: Learner, item: Item) -> Reading | None:
    if not learner.pool.frame.uses_model:
        return study.reader.embed([item])[0]
    return study.reader.read([item])[0] if models.language_model_ready else None
