"""What Label Studio's three calls do, whichever app receives them."""

import logging
import time
from typing import Any

from adaicl_backend.errors import AdaICLError
from adaicl_backend.json_type import Json
from adaicl_backend.labeling import parse_config
from adaicl_backend.project.backend import Backend
from adaicl_backend.settings import ProjectSettings
from adaicl_backend.studio.records import Task
from adaicl_backend.web.payloads import Event, PredictCall, Setup, change_in

log = logging.getLogger(__name__)

# After a webhook the annotator's next task is on its way; after /predict it is all but there.
# From an annotator in a hurry, the next submit follows at once.
_AFTER_WEBHOOK_SECONDS, _AFTER_PREDICT_SECONDS, _HURRIED_SECONDS = 0.6, 0.05, 0.6


def set_up(backend: Backend, payload: Any) -> str:
    """Returns the model version."""
    asked = Setup.model_validate(payload)
    try:
        settings = backend.services.settings.for_project(asked.extra_params)
        form = parse_config(asked.config or "", settings.guidance())
        if form.driver.unknown_names and _are_new(backend, asked.project, settings):
            form.checked()
    except AdaICLError as error:
        backend.refuse(asked.project, str(error))
        raise
    return backend.follow(asked.project).set_up((form, settings))


def _are_new(backend: Backend, project_id: int, settings: ProjectSettings) -> bool:
    """Whether someone is typing these extra params. Saved ones outlast a label's renaming."""
    if (project := backend.followed(project_id)) and (session := project.session):
        return settings.guidance() != session.settings.guidance()
    return project_id not in backend.services.store.connected_projects()


def predict(backend: Backend, payload: Any) -> list[Json]:
    asked = PredictCall.model_validate(payload)
    form = parse_config(asked.label_config) if asked.label_config else None
    project = backend.follow(asked.project)
    log.debug("Project %d: asked about %d task(s)", asked.project, len(asked.tasks))
    linger = _HURRIED_SECONDS if project.is_hurried else _AFTER_PREDICT_SECONDS
    with backend.services.right_of_way.annotator(linger):
        version = project.version()
        tasks = [Task(id=task.id, data=task.data) for task in asked.tasks]
        replies = []
        for task, found in zip(tasks, project.suggest(tasks, form), strict=True):
            result, score = list(found.result), found.confidence
            if result and form and not form.is_plain:
                result = form.fitting(result, task.data)
                score = score if result else 0.0
            replies.append({"result": result, "score": score, "model_version": version})
        return replies


def take_event(backend: Backend, payload: Any) -> None:
    received_at, event = time.monotonic(), Event.model_validate(payload)
    if not event.project:
        return
    log.debug("Project %d: event %.40r", event.project.id, event.action)
    project = backend.follow(event.project.id)
    if change := change_in(event, payload):
        with backend.services.right_of_way.annotator(_AFTER_WEBHOOK_SECONDS):
            project.learn(change, received_at)
    else:
        project.resync()
