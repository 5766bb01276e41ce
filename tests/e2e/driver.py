"""Use a real Label Studio as its users do, and watch a real backend."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from importlib.resources import files
from pathlib import Path

import httpx
import pytest

from adaicl_backend.cli import processes
from benchmarks.saving.common import MESSAGES
from tests.e2e.forked import Forked

EMAIL, PASSWORD = "owner@example.com", "test-password"
SMALL_MODEL, SMALL_ENCODER = "google/flan-t5-small", "distilbert/distilbert-base-uncased"
CONFIG = files("adaicl_backend.label_config").joinpath("customer_messages.xml").read_text()
REFUSED = CONFIG.replace('"$text"', '"$text" valueType="url"')
# For tests that are not about suggestions. Prompts are then read again a fifth as often.
ONE_EXAMPLE = {"ADAICL_EXAMPLES": "1"}
TRUTH = MESSAGES
TEXTS = list(TRUTH)
# For polling. Each `httpx.get` would load the certificates again, which takes 50 ms.
_HTTP = httpx.Client(timeout=60, limits=httpx.Limits(max_keepalive_connections=0))


def eventually(check, seconds=180):
    give_up_at = time.monotonic() + seconds
    while not (found := check()):
        assert time.monotonic() < give_up_at, "it never happened"
        time.sleep(0.2)
    return found


def program(*names):
    found = next(filter(None, map(shutil.which, names)), None)
    if not found:
        give_up = pytest.fail if os.environ.get("REQUIRE_PROGRAMS") else pytest.skip
        give_up(f"{names[0]} is not on PATH, so the tests that need it cannot run")
    return found


def result(label):
    value = {"choices": [label]}
    return [{"from_name": "topic", "to_name": "message", "type": "choices", "value": value}]


def suggested(task):
    shown = [row["result"] for row in task["predictions"] or () if row["result"]]
    return shown[0][0]["value"]["choices"][0] if shown else None


def adaicl(environment, *arguments):
    if any(name.startswith("HF_") for name in environment):  # these are read on import
        command = [sys.executable, "-m", "adaicl_backend.cli", *map(str, arguments)]
        return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
    with tempfile.TemporaryDirectory() as folder:
        outputs = Path(folder, "stdout"), Path(folder, "stderr")
        code = Forked(arguments, environment, *outputs).wait()
        return subprocess.CompletedProcess(arguments, code, *(one.read_text() for one in outputs))


class LabelStudio:
    """It can be stopped and started again, with its data and at the same address."""

    def __init__(self, folder):
        self.folder, self.port = folder, processes.free_port()
        self._running = ExitStack()

    def start(self):
        server = processes.label_studio(self.folder, self.port, EMAIL, PASSWORD)
        server = self._running.enter_context(server)
        self.url, self.log = server.url, server.log
        return self

    def stop(self):
        self._running.close()


class Backend:
    """A backend process that can be stopped and started again at the same address."""

    def __init__(self, folder, environment):
        self.folder, self.port = folder, processes.free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.environment = {
            "ADAICL_DATA_DIR": str(folder),
            "ADAICL_MODEL": SMALL_MODEL,
            "ADAICL_ENCODER": SMALL_ENCODER,
        } | environment
        self._running = ExitStack()

    def start(self, **environment):
        log, arguments = self.folder / "log", ("serve", "--port", self.port)
        self.process = Forked(arguments, self.environment | environment, log, log)
        self._running.enter_context(processes.serving(self.process, self.port, log))
        return self

    def stop(self):
        self._running.close()

    @property
    def log(self):
        return (self.folder / "log").read_text()


class User:
    def __init__(self, session):
        self.session = session

    def call(self, method, route, body=None):
        reply = self.session.request(method, route, json=body)
        assert reply.is_success, f"{method} {route}: {reply.status_code} {reply.text[:500]}"
        return reply.json() if reply.content else None

    def next_task(self, project):
        return self.call("GET", f"/api/projects/{project.id}/next/")

    def submit(self, task, label=None, **fields):
        shown = task.get("predictions") or [{}]
        answer = {
            "result": result(label or TRUTH[task["data"]["text"]]),
            "parent_prediction": shown[0].get("id"),
        }
        return self.call("POST", f"/api/tasks/{task['id']}/annotations/", answer | fields)


class Project:
    def __init__(self, owner, tasks, config=CONFIG, **settings):
        self.owner, self.auth = owner, None
        settings |= {"title": "Messages", "label_config": config}
        self.id = owner.call("POST", "/api/projects/", settings)["id"]
        self.route = f"/api/projects/{self.id}/"
        self.task_ids = self.add([{"text": text} for text in TEXTS[:tasks]]) if tasks else []

    def add(self, tasks):
        added = self.owner.call("POST", f"{self.route}import?return_task_ids=true", tasks)
        if not added["annotation_count"]:  # an import that meets a lock loses them: docs/connect.md
            for task_id, task in zip(added["task_ids"], tasks, strict=True):
                for annotation in task.get("annotations", ()):
                    self.owner.call("POST", f"/api/tasks/{task_id}/annotations/", annotation)
        return added["task_ids"]

    def connect(self, backend, **fields):
        self.backend = backend
        entry = {"project": self.id, "title": "AdaICL", "url": backend.url} | fields
        self.connection_id = self.owner.call("POST", "/api/ml/", entry)["id"]
        return self

    def status(self):
        route = f"{self.backend.url}/api/projects/{self.id}/status"
        return _HTTP.get(route, auth=self.auth).json()

    def wait_for(self, state="ready", **expected):
        status, expected = {}, {"state": state} | expected

        def holds():
            status.update(self.status())
            return expected.items() <= status.items()

        try:
            eventually(holds)
        except AssertionError:
            raise AssertionError(f"{status} never had {expected}\n{self.backend.log}") from None
        return status

    def labels_held(self):
        """The human labels in the backend's download, or None while it has none to give."""
        url, form = self.backend.url, {"format": "jsonl"}
        options = {"headers": {"Origin": url}, "auth": self.auth}
        reply = _HTTP.post(f"{url}/projects/{self.id}/download", data=form, **options)
        if not reply.is_success:
            return None
        rows = map(json.loads, reply.content.splitlines())
        return {row["id"]: row["label"] for row in rows if row["source"] == "human"}

    def tasks(self):
        route = f"/api/tasks/?project={self.id}&fields=all&page_size=1000"
        return self.owner.call("GET", route)["tasks"]

    def labels(self):
        """As Label Studio has them, where a task has one annotation."""
        return {
            task["id"]: given["result"][0]["value"]["choices"][0]
            for task in self.tasks()
            for given in task["annotations"]
            if not given["was_cancelled"]
        }

    def wait_for_its_labels(self):
        expected = self.labels()
        self.wait_for(labelled=len(expected))
        eventually(lambda: self.labels_held() == expected, seconds=30)

    def train(self):
        """The Start Training button, which makes the backend read the project again."""
        self.owner.call("POST", f"/api/ml/{self.connection_id}/train")

    def settings(self):
        return self.owner.call("GET", self.route)

    def predictions(self):
        return self.owner.call("GET", f"/api/predictions/?project={self.id}")

    def queue_rows(self, title="AdaICL"):
        return [row for row in self.predictions() if row["model_version"] == title]

    def webhook(self):
        (webhook,) = self.owner.call("GET", f"/api/webhooks/?project={self.id}")
        return webhook
