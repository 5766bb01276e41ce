"""A backend that is driven through its routes alone, as Label Studio and a browser would."""

import json
from concurrent.futures import Future
from datetime import timedelta
from functools import partial

import lxml.html

from adaicl_backend.project.backend import Backend
from adaicl_backend.studio.records import Annotation
from adaicl_backend.web.routes import create_app
from tests.backend.fake_studio import THEN, Live
from tests.backend.harness import config
from tests.fakes import TOPICS, topic_of


def choices(*names, name="topic", attributes=""):
    options = "".join(f'<Choice value="{one}"/>' for one in names)
    return f'<Choices name="{name}" toName="text" {attributes}>{options}</Choices>'


def _at_once(request):
    request()
    (done := Future()).set_result(None)
    return done


class Server(Live):
    """After each call, the workers that it woke take their turns. Figures wait for `figures`."""

    def __init__(self, folder, texts, params=None, answers=(), **settings):
        """`answers` are tasks and labels from before the backend starts."""
        self._params, self._earlier, self.in_hand = params, list(answers), []
        super().__init__(folder, texts, **{"examples": 0, "tune": "off"} | settings)

    def restart(self):
        self.services.right_of_way.give_way = lambda unless=None: None
        self.studio.connection.extra_params = self._params
        while self._earlier:
            self.write(*self._earlier.pop(0))
        project = super().restart().project
        for worker in (project._sync, project.queue):
            worker.request = partial(_at_once, worker.request)
        backend = Backend(self.services)
        backend._projects[1], self.client = project, create_app(backend).test_client()
        self.in_hand.clear()
        return self.sync().work()

    def work(self):
        workers = self.project._sync, self.project.queue
        while due := [one for one in workers if self.read() and one._requested.is_set()]:
            due[0].take_turn()
        assert not self.project._faults.messages()
        return self

    def post(self, route, **body):
        reply = self.client.post(route, headers={"Origin": "http://localhost"}, **body)
        assert reply.status_code in (200, 303), reply.text
        reply.get_data()
        self.work()
        return reply

    # What Label Studio does.

    def send(self, action, **parts):
        self.post("/webhook", json={"action": action, "project": {"id": 1}, **parts})

    @property
    def head(self):
        return next(task for task in self.studio.queue() if task not in self.in_hand)

    def serve(self):
        """The next task, and its suggestion."""
        self.in_hand.append(task := self.head)
        asked = {"project": "1.0", "label_config": self.studio.info.label_config}
        asked["tasks"] = [{"id": task, "data": {"text": self.studio.texts[task]}}]
        return task, self.post("/predict", json=asked).json["results"][0]["result"]

    def write(self, task, label=None, person=1, origin="manual", **fields):
        """An annotation of which no webhook tells. `label` is a name, by default the topic's."""
        value = {"choices": [label or TOPICS[topic_of(self.studio.texts[task])]]}
        region = {"from_name": "topic", "to_name": "text", "type": "choices", "origin": origin}
        own = {"result": [region | {"value": value}], "completed_by": person, "lead_time": 2}
        when = THEN + timedelta(seconds=(number := next(self.studio.ids)))
        self.studio.annotations.append(
            Annotation(id=number, task=task, updated_at=when, **own | fields)
        )
        self.in_hand[:] = [one for one in self.in_hand if one != task]
        return self.studio.annotations[-1]

    def answer(self, task, label=None, **how):
        annotation = self.write(task, label, **how)
        self.send("ANNOTATION_CREATED", annotation=annotation.model_dump(mode="json"))
        return annotation

    def skip(self, task, **how):
        return self.answer(task, was_cancelled=True, result=[], **how)

    def delete(self, *annotations):
        for one in annotations:
            self.studio.annotations.remove(one)
        self.send("ANNOTATIONS_DELETED", annotations=[{"id": one.id} for one in annotations])

    def add_tasks(self, texts):
        self.studio.texts |= dict(enumerate(texts, max(self.studio.texts) + 1))
        self.send("TASKS_CREATED")

    def configure(self, *controls, **params):
        self.studio.update_project(1, {"label_config": config(*controls)})
        self.studio.connection.extra_params = self._params = params or self._params
        self.send("PROJECT_UPDATED")

    # What a user does on the dashboard.

    def choose(self, **goal):
        self.post("/projects/1/goal", data=goal)

    def audits(self, runs=1):
        """Each audit of so many runs. It must be answered before the next is asked for."""
        for _ in range(runs):
            self.post("/projects/1/audits")
            yield from self.status.audits

    def figures(self):
        """The status, once the figures are up to date."""
        self.project._quality._rested_at = 0
        self.project._quality.take_turn()
        return self.work().client.get("/api/projects/1/status").json

    def export(self, **form):
        """The rows by task."""
        reply = self.post("/projects/1/download", data={"format": "jsonl", **form})
        return {row["id"]: row for row in map(json.loads, reply.text.splitlines())}

    def methods(self):
        """The report's paragraph."""
        page = lxml.html.fromstring(self.client.get("/projects/1/report.html").text)
        return " ".join(page.get_element_by_id("methods").text_content().split())
