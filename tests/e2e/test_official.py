"""With label-studio-ml 2.x if it is installed, and else with a stand-in: it is not on PyPI."""

import os
import sys
from importlib.util import find_spec
from pathlib import Path

import httpx
import psutil
import pytest

from adaicl_backend.cli import processes
from tests.e2e.driver import CONFIG, eventually, suggested

AUTH = ("team", "official-secret")
START = "from label_studio_ml.server import main; main()"
INIT_APP = """
import logging, sys, waitress
from label_studio_ml.api import init_app
from adaicl_backend.web.official import AdaICLModel, with_our_routes
logging.basicConfig(level="DEBUG")
app = {}
waitress.serve(app, host="127.0.0.1", port=int(sys.argv[1]))
"""
BARE = "init_app(model_class=AdaICLModel)"
WRAPPED = f"with_our_routes(init_app(AdaICLModel, *{AUTH}))"


@pytest.fixture
def launch(own_backend):
    def launch(*arguments):
        path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
        environment = own_backend.environment | {"MODEL_DIR": str(own_backend.folder), "PATH": path}
        if not find_spec("label_studio_ml"):
            folders = os.environ.get("PYTHONPATH"), str(Path(__file__).with_name("stand_in"))
            environment["PYTHONPATH"] = os.pathsep.join(filter(None, folders))
        command = [sys.executable, "-c", *map(str, arguments), str(own_backend.port)]
        return processes.running(command, environment, own_backend.port, own_backend.folder / "log")

    return launch


def labels_with_a_password(project, backend):
    project.auth, fields = AUTH, ("basic_auth_user", "basic_auth_pass")
    project.connect(backend, auth_method="BASIC_AUTH", **dict(zip(fields, AUTH, strict=True)))
    head = project.wait_for()["queue"][0]
    task = project.owner.next_task(project)
    assert (task["id"], bool(suggested(task))) == (head, True)
    project.owner.submit(task)
    eventually(lambda: project.status()["labelled"] == 1, seconds=15)  # before the timer
    for route in ("/setup", "/predict", "/webhook"):
        assert httpx.post(backend.url + route, json={}).status_code == 401


def test_its_start_command(new_project, own_backend, launch):
    flags = ("--basic-auth-user", AUTH[0], "--basic-auth-pass", AUTH[1], "--log-level", "DEBUG")
    with launch(START, "start", Path(__file__).parents[2] / "backend", *flags, "-p") as server:
        children = psutil.Process(server.process.pid).children(recursive=True)
        try:
            labels_with_a_password(new_project(12), own_backend)
        finally:
            children[-1].terminate()  # the command does not pass a signal on
    assert "event 'ANNOTATION_CREATED'" in own_backend.log
    assert AUTH[1] not in own_backend.log


def test_its_app_with_our_routes(new_project, own_backend, launch):
    with launch(INIT_APP.format(WRAPPED)):
        labels_with_a_password(new_project(12, task_data_password="data-secret"), own_backend)
    for secret in ("data-secret", "access_token", "Authorization", "Set-Cookie", "eyJ"):
        assert secret not in own_backend.log


def test_its_app_alone(new_project, own_backend, launch, owner):
    with launch(INIT_APP.format(BARE)):
        project = new_project(12).connect(own_backend)
        eventually(lambda: project.settings()["sampling"] == "Uncertainty sampling")
        for earlier in range(3):
            task = owner.next_task(project)
            (shown,) = (row for row in task["predictions"] if row["result"])
            assert shown["model_version"].startswith(f"adaicl-{earlier}-")
            owner.submit(task)
        asked = {"project": f"{project.id}.1", "schema": CONFIG}
        for host, is_served in (("localhost", True), ("site.example", False)):
            reply = httpx.post(f"{own_backend.url}/setup", json=asked, headers={"Host": host})
            assert reply.is_success == is_served
    assert "access_token" not in own_backend.log
