"""A live project whose threads take their turns by hand, against a Label Studio in memory."""

import time
from datetime import UTC, datetime, timedelta
from itertools import count

import numpy as np

from adaicl_backend.labeling import parse_config
from adaicl_backend.project.project import Project
from adaicl_backend.project.sync.annotations import Change
from adaicl_backend.runtime.models import Models
from adaicl_backend.runtime.scheduler import Urgency
from adaicl_backend.runtime.services import Services
from adaicl_backend.settings import Settings
from adaicl_backend.storage.store import Store
from adaicl_backend.studio.client import NotFoundError
from adaicl_backend.studio.records import (
    Annotation,
    Connection,
    ProjectInfo,
    StudioPrediction,
    Task,
    Totals,
    Webhook,
)
from adaicl_core.models import Role
from tests.backend.harness import CONFIG
from tests.fakes import TOPICS, FakeEmbedder, FakeEncoder, FakeModel, topic_of

THEN = datetime(2026, 1, 1, tzinfo=UTC)


class FakeStudio:
    def __init__(self, texts):
        self.texts, self.annotations, self.rows = dict(enumerate(texts, 1)), [], {}
        self.info = ProjectInfo(id=1, created_at=THEN, label_config=CONFIG, sampling="Sequential")
        self.connection = Connection(id=1, title="AdaICL", url="http://backend", state="CO")
        self.hooks, self.ids = [Webhook(id=1, url="http://backend/webhook")], count(1)
        self.fields = {}  # further data, by task

    def project(self, project_id):
        return self.info

    def update_project(self, project_id, settings):
        self.info = self.info.model_copy(update=settings)

    def saved_connection(self, project_id):
        return self.connection

    our_connection = saved_connection

    def webhooks(self, project_id, url):
        return [hook for hook in self.hooks if hook.url == url]

    def delete_webhook(self, webhook):
        self.hooks.remove(webhook)

    def totals(self, project_id):
        return Totals.of(self.tasks(project_id)), None

    def tasks(self, project_id, before_page=None):
        return [
            Task(
                id=task,
                data={"text": text, **self.fields.get(task, {})},
                annotations=[one for one in self.annotations if one.task == task],
                predictions=[row for row in self.rows.values() if row.task == task],
            )
            for task, text in self.texts.items()
        ]

    def now(self):
        return THEN + timedelta(seconds=next(self.ids))

    def update_extra_params(self, project_id, connection, params):
        connection.extra_params = params

    def annotation(self, annotation_id):
        if not (found := [one for one in self.annotations if one.id == annotation_id]):
            raise NotFoundError
        return found[0]

    def annotation_ids(self, task):
        return [one.id for one in self.annotations if one.task == task and not one.was_cancelled]

    def update_result(self, annotation_id, result, **fields):
        old = self.annotation(annotation_id)
        fields |= {"result": result, "updated_at": self.now(), "updated_by": 1}
        self.annotations[self.annotations.index(old)] = old.model_copy(update=fields)

    def create_annotation(self, task, result, ground_truth=False):
        made = {"id": next(self.ids), "updated_at": self.now(), "completed_by": 1}
        made["ground_truth"] = ground_truth
        self.annotations.append(Annotation(task=task, result=result, **made))

    def delete_annotation(self, annotation_id):
        self.annotations.remove(self.annotation(annotation_id))

    def restore_annotation(self, annotation):
        fields = {"id": next(self.ids), "updated_at": self.now(), "updated_by": 1}
        self.annotations.append(annotation.model_copy(update=fields))
        return fields["id"]

    def create_queue_row(self, task, title, score):
        row = {"id": next(self.ids), "task": task, "model_version": title, "score": score}
        self.rows[row["id"]] = StudioPrediction(**row, created_at=THEN, updated_at=THEN)
        return row["id"]

    def update_queue_row(self, row_id, title, score):
        update = {"model_version": title, "score": score}
        self.rows[row_id] = self.rows[row_id].model_copy(update=update)

    def import_predictions(self, project_id, rows):
        return len([self.create_queue_row(r["task"], r["model_version"], r["score"]) for r in rows])

    def delete_prediction(self, row_id):
        del self.rows[row_id]

    def queue(self):
        """As Label Studio would serve it."""
        done = {one.task for one in self.annotations}
        rows = (row for row in self.rows.values() if row.model_version == self.info.model_version)
        return [row.task for row in sorted(rows, key=lambda row: row.score) if row.task not in done]


class Live:
    def __init__(self, folder, texts, **settings):
        self.studio, self.model, self._seeded = FakeStudio(texts), FakeModel(), set()
        models = Models(FakeEmbedder(), self.model, FakeEncoder())
        models.ready = set(Role)
        self.services = Services(
            Settings(ADAICL_DATA_DIR=folder, **settings), self.studio, Store(folder), models
        )
        self.restart()

    def restart(self):
        self.project = Project(1, self.services, may_leave=lambda seconds: False)
        self.studio.connection.model_version = self.project.set_up("first")
        return self

    def sync(self):
        self.project._sync.take_turn()
        return self

    def read(self):
        for session in set(self.project._sessions.all()) - self._seeded:
            session.audits._rng = np.random.default_rng(0)
            self._seeded.add(session)
        while any(self.project.step(urgency) for urgency in Urgency):
            pass
        return self

    def settle(self):
        self.sync().read().project.queue.take_turn()
        return self

    def submit(self, task, label=None, webhook_age=60, **fields):
        """By default the webhook is so late that it does not wait for the queue."""
        value = {"choices": [TOPICS[topic_of(self.studio.texts[task]) if label is None else label]]}
        result = [{"from_name": "topic", "to_name": "text", "type": "choices", "value": value}]
        fields = {"id": next(self.studio.ids), "result": result} | fields
        self.studio.annotations.append(Annotation(task=task, updated_at=THEN, **fields))
        self.project.learn(Change((self.studio.annotations[-1],)), time.monotonic() - webhook_age)

    def suggested(self, task):
        """The choice that /predict gives for the task, under the project's present config."""
        asked = Task(id=task, data={"text": self.studio.texts[task]})
        (found,) = self.project.suggest([asked], parse_config(self.studio.info.label_config))
        return found.result[0]["value"]["choices"][0] if found.result else None

    @property
    def status(self):
        return self.project.status()
