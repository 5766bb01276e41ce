"""Input past a limit, sent to a real backend that has little memory and processor time to spare."""

import json
import resource
import sys

import httpx
import psutil
import pytest

from adaicl_backend import limits
from adaicl_backend.cli import processes
from tests.backend.harness import CONFIG, config
from tests.e2e.driver import adaicl

SPARE_BYTES, SPARE_SECONDS = 600 * 2**20, 10
# The routes alone: loading models would use the memory and the time that are being capped.
SERVER = """
import sys
from adaicl_backend.settings import load_settings
from adaicl_backend.web.server import listen, build_backend, create_app
listen(create_app(build_backend(load_settings())), "127.0.0.1", int(sys.argv[1])).run()
"""


def choices(count, name="topic"):
    options = "".join(f'<Choice value="{number}"/>' for number in range(count))
    return f'<Choices name="{name}" toName="text">{options}</Choices>'


def setup(schema=CONFIG, **others):
    return "/setup", json.dumps({"project": "1.0", "schema": schema} | others)


def predict(tasks):
    return "/predict", json.dumps({"project": "1.0", "tasks": tasks})


LAUGHS = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
PAST = {
    "request": (lambda: predict([{"data": "x" * limits.REQUEST_BYTES}]), "limit of 32 MB"),
    "tasks": (lambda: predict([{}] * (limits.TASKS_A_REQUEST + 1)), "at most 50000"),
    "JSON nesting": (lambda: ("/predict", "[" * 10**6), "nested too deeply"),
    "config length": (lambda: setup(config("x" * 10**7)), "length is past the limit of 2,000,000"),
    "config tags": (lambda: setup(config("<View/>" * 10**5)), "tags is past the limit of 20,000"),
    "config nesting": (lambda: setup("<View>" * 10**5), "nesting is past the limit of 50"),
    "entities": (
        lambda: setup(f'<!DOCTYPE v [<!ENTITY e0 "ha">{LAUGHS}]><View>&e9;</View>'),
        "not plain XML",
    ),
    "labels": (lambda: setup(config(choices(limits.LABELS + 1))), "past the limit of 5,000"),
    "controls": (
        lambda: setup(config(*(choices(2, f"c{n}") for n in range(limits.CONTROLS + 1)))),
        "controls is past the limit of 100",
    ),
    "fields": (
        lambda: setup(config('<Text name="t" value="$a"/>' * limits.FIELDS, choices(2))),
        "fields is past the limit of 100",
    ),
    "extra params": (lambda: setup(extra_params=" " * 10**7), "past the limit of 1,000,000"),
    "extra params' nesting": (lambda: setup(extra_params="[" * 10**5), "not valid JSON"),
    "template": (lambda: setup(extra_params={"template": "x" * 5001}), "5,000"),
}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("limits"), processes.free_port()
    nowhere = f"http://127.0.0.1:{processes.free_port()}"
    environment = {"ADAICL_DATA_DIR": str(folder), "LABEL_STUDIO_URL": nowhere}
    command = [sys.executable, "-c", SERVER, str(port)]
    with processes.running(command, environment, port, folder / "log") as server:
        yield server


@pytest.fixture
def send(server):
    process = psutil.Process(server.process.pid)
    seconds = int(sum(process.cpu_times()[:2])) + SPARE_SECONDS
    process.rlimit(resource.RLIMIT_DATA, (process.memory_info().data + SPARE_BYTES, -1))
    process.rlimit(resource.RLIMIT_CPU, (seconds, -1))
    options = {"headers": {"Content-Type": "application/json"}, "timeout": 120}
    return lambda route, body: httpx.post(server.url + route, content=body, **options)


@pytest.mark.parametrize("name", PAST)
def test_past_a_limit_the_refusal_names_it(send, name):
    request, named = PAST[name]
    reply = send(*request())
    assert reply.is_client_error
    assert named in reply.json()["error"]


def test_at_the_limits_a_request_is_answered(send):
    assert send(*setup(config(choices(limits.LABELS)))).is_success
    reply = send(*predict([{"data": {"text": "word " * 100}}] * limits.TASKS_A_REQUEST))
    assert len(reply.json()["results"]) == limits.TASKS_A_REQUEST


def test_a_file_past_its_limit_is_not_read(tmp_path):
    with (path := tmp_path / "pool.csv").open("wb") as file:
        file.truncate(limits.FILE_BYTES + 1)
    assert "limit of 1 GB" in adaicl({}, "simulate", path).stderr
