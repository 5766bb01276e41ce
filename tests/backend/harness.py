"""One project's session, with stand-in models and no Label Studio."""

import csv
import io
import json
from datetime import UTC, datetime, timedelta
from itertools import count

import numpy as np

from adaicl_backend.labeling import parse_config
from adaicl_backend.project.learning.ranking import rank
from adaicl_backend.project.session import Session
from adaicl_backend.project.sync.annotations import Change
from adaicl_backend.project.sync.tasks import Texts
from adaicl_backend.results import table
from adaicl_backend.results.labels import Labels
from adaicl_backend.runtime.models import Models
from adaicl_backend.runtime.scheduler import Urgency
from adaicl_backend.runtime.services import Services
from adaicl_backend.settings import ProjectSettings, Settings
from adaicl_backend.storage.store import Store
from adaicl_backend.studio.records import Annotation, Task
from adaicl_core.models import Role
from adaicl_core.progress import silent
from adaicl_core.sources.language_model import SCORES
from tests.fakes import TOPICS, FakeEmbedder, FakeEncoder, FakeModel, topic_of
from tests.kinds import task_data

OPTIONS = "".join(f'<Choice value="{topic}"/>' for topic in TOPICS)
QUEUE_ROW = 77


def config(*controls):
    return f'<View><Text name="text" value="$text"/>{"".join(controls)}</View>'


CONFIG = config(f'<Choices name="topic" toName="text">{OPTIONS}</Choices>')


class Project:
    def __init__(self, folder, texts, model_ready=True, config=CONFIG, model=None, **settings):
        self.embedder, self.model = FakeEmbedder(), model or FakeModel()
        self.models = Models(self.embedder, self.model, FakeEncoder())
        self.models.ready = set(Role) if model_ready else {Role.EMBEDDER}
        self.services = Services(Settings(), None, Store(folder), self.models)
        settings = ProjectSettings(**settings)
        self.form = parse_config(config, settings.guidance())
        self.session = Session(1, self.form, settings, self.services)
        self.session.audits._rng = np.random.default_rng(0)
        self.reader, self._clock = self.session.driver.reader, count(1)
        self.load(texts)

    def load(self, texts, since=()):
        data = (task_data(self.form.config, text) for text in texts)
        self.sync([Task(id=at, data=one) for at, one in enumerate(data)], since)

    def sync(self, tasks, since=()):
        self.tasks = tasks
        self.session.replace_tasks(Texts(self.form, tasks), tasks, since, frozenset({QUEUE_ROW}))

    def work(self, *urgencies):
        while any(self.session.step(urgency) for urgency in urgencies or Urgency):
            pass
        return self

    def result(self, answer, task=0):
        item, _ = self.form.read_item(self.tasks[task].data)
        return self.form.driver.control.result(answer, item)

    def answer(self, task, label=None, **fields):
        if "result" not in fields:
            label = topic_of(self.tasks[task].data["text"]) if label is None else label
            fields["result"] = self.result(label, task)
        tick = next(self._clock)
        updated_at = datetime(2026, 1, 1, tzinfo=UTC) + timedelta(seconds=tick)
        change = Change((Annotation(task=task, updated_at=updated_at, **{"id": tick} | fields),))
        self.session.apply(change)
        return change

    def suggest(self, task):
        return self.session.suggest([self.tasks[task]])[0]

    @property
    def snapshot(self):
        return self.session.snapshot

    @property
    def uses_model(self):
        return SCORES.source in self.snapshot.study.pool.sources

    @property
    def ranking(self):
        return rank(self.snapshot)

    @property
    def best(self):
        return self.ranking.best


def exported(project, kind="jsonl", least=0, max_error=None):
    labels = Labels(project.work().session, least, max_error)
    text = b"".join(table.lines(labels, labels.each(silent), kind)).decode()
    if kind == "csv":
        return list(csv.DictReader(io.StringIO(text, newline="")))
    return [json.loads(line) for line in text.split("\n")[:-1]]
