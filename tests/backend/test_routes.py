"""The routes before any model has loaded, with no Label Studio to reach."""

import time

import pytest

from adaicl_backend.cli.processes import free_port
from adaicl_backend.project.backend import Backend
from adaicl_backend.runtime.models import Models
from adaicl_backend.runtime.services import Services
from adaicl_backend.settings import Settings
from adaicl_backend.storage.store import Store
from adaicl_backend.studio.client import Studio
from adaicl_backend.web.routes import create_app
from adaicl_core.selection import STRATEGIES
from tests.backend.harness import CONFIG
from tests.fakes import FakeEmbedder, FakeEncoder, FakeModel


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    url = f"http://127.0.0.1:{free_port()}"
    settings = Settings(LABEL_STUDIO_URL=url, LABEL_STUDIO_API_KEY="secret-token")
    store, models = (
        Store(tmp_path_factory.mktemp("store")),
        Models(FakeEmbedder(), FakeModel(), FakeEncoder()),
    )
    return create_app(Backend(Services(settings, Studio(settings), store, models))).test_client()


def test_the_routes_answer_while_the_models_load(client):
    assert client.get("/health").json["status"] == "UP"
    assert client.post("/setup", json={"project": "1.99", "schema": CONFIG}).json["model_version"]
    asked = {"project": "1.99", "label_config": CONFIG, "tasks": [{"id": 1, "data": {"text": "a"}}]}
    (answer,) = client.post("/predict", json=asked).json["results"]
    assert (answer["result"], answer["score"]) == ([], 0)


def test_an_unreachable_label_studio_is_named_in_the_status_and_the_log(client, caplog):
    client.post("/setup", json={"project": "2.99", "schema": CONFIG})
    for _ in range(600):
        if (status := client.get("/api/projects/2/status").json)["error"]:
            break
        time.sleep(0.1)
    assert status["state"] == "error"
    assert "correct LABEL_STUDIO_URL" in status["error"]
    assert status["error"] in caplog.text
    assert "secret-token" not in caplog.text


def test_a_refusal_is_one_plain_line_in_the_status_line(client):
    config = '<View><Image name="bild&#10;X-Evil: &lt;b&gt;é图" value="$u"/></View>'
    reply = client.post("/setup", json={"project": "3.99", "schema": config})
    assert reply.status.startswith("400 The Image tag 'bild X-Evil: b \\u00e9\\u56fe' is not")
    assert client.get("/api/projects/3/status").json["error"] == reply.json["error"]


@pytest.mark.parametrize(
    ("params", "said"),
    [
        (
            '{"descriptions": {"Да": "x"}}',
            "descriptions: There is no label '\\u0414\\u0430'",
        ),
        ("examples=3", 'like this: {"examples": 3}'),
        ("{'strategy': 'random'}", 'like this: {"strategy": "random"}'),
        ('{"exmples": 3}', "Did you mean 'examples'?"),
        ('{"strategy": "best"}', f"choose one of: {', '.join(STRATEGIES)}"),
        ('{"descriptions": {"FOOD": "meals"}}', "200 OK"),
    ],
)
def test_wrong_extra_params_get_a_short_sentence_that_says_what_to_type(client, params, said):
    reply = client.post("/setup", json={"project": "4.9", "schema": CONFIG, "extra_params": params})
    assert (said in reply.status, len(reply.status) < 250) == (True, True)


@pytest.mark.parametrize("event", [{}, {"action": "NEW_KIND", "project": {"id": 1}}])
def test_an_unknown_event_is_accepted(client, event):
    assert client.post("/webhook", json=event).status_code == 200


@pytest.mark.parametrize(
    ("route", "body", "cause"),
    [
        ("/setup", {"project": "hunter2", "schema": CONFIG}, "project"),
        ("/setup", {"project": "9" * 30, "schema": CONFIG}, "project"),
        ("/predict", {"project": "1.0"}, "tasks"),
        ("/webhook", ["hunter2"], "the body"),
        ("/webhook", {"action": "ANNOTATION_CREATED", "project": {"id": 1}}, "annotation"),
    ],
)
def test_a_malformed_request_is_named_and_not_quoted(client, route, body, cause):
    reply = client.post(route, json=body)
    assert (reply.status_code, reply.json["error"].partition(":")[0]) == (400, cause)
    assert "hunter2" not in reply.text


@pytest.mark.parametrize("project", [77, 10**30])
def test_an_unknown_project_has_no_status(client, project):
    reply = client.get(f"/api/projects/{project}/status")
    assert reply.status_code == 404
    assert "Settings > Model" in reply.json["error"]
