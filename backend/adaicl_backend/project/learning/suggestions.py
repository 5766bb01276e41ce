"""Answer /predict: a pre-filled form for any task, held by the project or not."""

import logging
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from adaicl_backend.json_type import Json
from adaicl_backend.labeling import Form
from adaicl_backend.project.learning.control_learner import ControlLearner
from adaicl_backend.studio.records import Task
from adaicl_core.text.unreadable import UnreadableTextError
from adaicl_core.types import Item

log = logging.getLogger(__name__)

# Label Studio waits 100 s for a whole batch. Past these, a batch first goes without new k-shot
# readings, and then leaves tasks that are not read yet empty.
_K_SHOT_SECONDS, _READING_SECONDS = 20, 70
_AWAITED_READING_SECONDS = 3  # for a task outside the working set, or a model server that hangs
_AWAITED_FIT_SECONDS = 0.5  # after which the learner before the newest labels answers
_PATIENT_SECONDS = 1  # a user who sets a deadline this long has chosen to wait


@dataclass(frozen=True)
class Suggestion:
    """One task's pre-fill. The default leaves the form blank."""

    result: Sequence[Json] = ()
    confidence: float = 0.0  # of the control that drives the queue
    used_examples: bool = False


def suggest(
    form: Form,
    controls: Sequence[ControlLearner],
    tasks: Sequence[Task],
    blank: Mapping[int, Item | None],
    is_hurried: bool,
) -> list[Suggestion]:
    """`blank` are the tasks that get no pre-fill. A program may use their ids for other texts.

    An annotator who `is_hurried` is not kept waiting for a k-shot reading that can be done without.
    """
    driver, start = controls[0].snapshot, time.monotonic()
    is_awaited = len(tasks) == 1 and tasks[0].id in driver.texts.item_of  # by an annotator
    is_hurried = is_hurried and driver.settings.deadline_seconds < _PATIENT_SECONDS
    fit_by = start + (_AWAITED_FIT_SECONDS if is_awaited else _K_SHOT_SECONDS)
    asked = (
        one
        for one in controls
        if one.snapshot.labeling.is_suggested and not one.snapshot.study.withholds
    )
    found = ((one, one.state.predictor_within(fit_by - time.monotonic())) for one in asked)
    predictors = {control: predictor for control, predictor in found if predictor}

    def suggestion(task: Task) -> Suggestion:
        item, _ = form.read_item(task.data)
        if not item or blank.get(task.id) == item:
            return Suggestion()
        now, read_by = time.monotonic(), start + _READING_SECONDS
        k_shot_by = now + (driver.settings.deadline_seconds if now - start < _K_SHOT_SECONDS else 0)
        answers, confidence, used_examples = {}, 0.0, False
        for control, predictor in predictors.items():
            if now > read_by and item not in control.snapshot.study.readings:
                continue
            if not predictor.learner.pool.question.is_generative:
                deadline = now + _AWAITED_READING_SECONDS if is_awaited else read_by
                examples_by = now if is_awaited and is_hurried else k_shot_by
                guess, used = control.guess(predictor, item, examples_by, deadline)
            else:  # an answer takes seconds to write: too long for an annotator, not for a program
                deadline = k_shot_by if is_awaited else read_by
                guess, used = control.guess(predictor, item, deadline, deadline)
            if guess.label is not None:
                answers[control.snapshot.labeling.control.name] = guess.label
            if control is controls[0]:
                confidence = guess.confidence
            used_examples |= used
        return Suggestion(form.result(answers, item), confidence, used_examples)

    suggestions = []
    for task in tasks:
        try:
            suggestions.append(suggestion(task))
        except UnreadableTextError as error:
            log.warning("Task %d gets no suggestion: %s", task.id, error)
            suggestions.append(Suggestion())
    return suggestions
