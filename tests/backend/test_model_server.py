"""The faults of a model server, which a real one does not show on demand."""

import itertools
import json
import logging
import threading
import time
from dataclasses import asdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

from adaicl_backend.errors import AdaICLError, ModelAwayError
from adaicl_backend.remote.model import RemoteModel
from adaicl_backend.settings import Settings, load_settings
from adaicl_core.models import Role
from adaicl_core.models.checkpoints import abandoned_when
from tests.backend.harness import Project
from tests.backend.test_controls import status
from tests.fakes import texts

KEY = "sk-very-secret"


def completion(top):
    entries = [{"token": token, "logprob": log_prob} for token, log_prob in top.items()]
    logprobs = {"content": [entries[0] | {"top_logprobs": entries}]} if top else None
    return 200, json.dumps({"choices": [{"message": {"content": "A"}, "logprobs": logprobs}]})


def error(code, message):
    return code, json.dumps({"error": {"message": message}})


GOOD = completion({"A": -1.0, " A": -1.0, "B": -2.0, "The": -5.0})


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200 if self.server.listed else 404)
        self.end_headers()
        self.wfile.write(json.dumps({"data": self.server.listed}).encode())

    def do_POST(self):
        server = self.server
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        server.seen.append(body | {"key": self.headers["Authorization"]})
        server.open.append(None)
        server.most_open = max(server.most_open, len(server.open))
        reply = server.script.pop(0) if server.script else server.usual(body)
        time.sleep(1 if reply == "hang" else server.delay)
        server.open.pop()
        code, text = GOOD if isinstance(reply, str) else reply
        self.send_response(code)
        self.send_header("Content-Length", str(len(text)))
        self.send_header("retry-after", server.retry_after)
        self.end_headers()
        self.wfile.write(text[: 20 if reply == "cut" else None].encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setenv("ADAICL_DATA_DIR", str(tmp_path))
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.script, server.seen, server.open, server.most_open = [], [], [], 0
        server.usual, server.delay, server.handle_error = lambda _: GOOD, 0, lambda *_: None
        server.listed, server.retry_after = [], "0"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def model_of(server, **settings):
    url = f"http://127.0.0.1:{server.server_port}/v1"
    return RemoteModel(Settings(model="m", model_url=url, **{"model_api_key": KEY} | settings))


@pytest.mark.parametrize("fault", [error(429, "slow down"), error(503, "busy"), "hang", "cut"])
def test_a_passing_fault_is_tried_again(server, fault):
    server.script = [fault]
    (scores,) = model_of(server, model_timeout=0.5).score(["text"], ["x", "y", "z"])
    np.testing.assert_allclose(scores.log_probs, [np.log(2) - 1, -2, -6], rtol=1e-6)
    assert (len(server.seen), scores.hidden.size) == (2, 0)


@pytest.mark.parametrize(
    ("reply", "named"),
    [
        (error(401, f"Incorrect key {KEY[:8]}"), "ADAICL_MODEL_API_KEY"),
        (error(403, "not in your region"), "not in your region"),
        (error(404, "no such model"), "no such model.*/v1"),
        (error(400, f"bad request from {KEY}"), "400"),
        (error(503, "loading"), "503"),
        (error(429, "never a turn"), "never a turn"),
        ((200, GOOD[1][:30]), "cut short"),
        (completion({}), "no log-probabilities"),
        (completion({"<think>": 0.0, "A": -20.0}), "thinking off"),
    ],
)
def test_the_probe_names_a_lasting_fault_and_never_the_key(server, reply, named):
    server.usual = lambda _: reply
    with pytest.raises(ModelAwayError, match=named) as raised:
        model_of(server).load()
    assert KEY[:8] not in str(raised.value)


def test_the_probe_finds_the_fields_that_the_server_takes(server):
    refused = {"max_tokens", "chat_template_kwargs", "reasoning_effort"}
    server.usual = lambda body: error(400, "unknown field") if refused & body.keys() else GOOD
    model = model_of(server)
    model.load()
    model.score(["text"], ["x", "y"])
    assert (server.seen[-1]["max_completion_tokens"], model.allowance.spent) == (1, 2)


def test_a_server_that_lists_few_tokens_is_used_and_a_lone_candidate_is_sure(server):
    def reply(body):
        is_taken = body["top_logprobs"] <= 5 and body.get("max_completion_tokens", 0) >= 16
        return completion({"B": -0.001}) if is_taken else error(400, "too many, or too few")

    server.usual, model = reply, model_of(server)
    model.load()
    (scores,) = model.score(["text"], ["x", "y"])
    assert scores.log_probs[1] - scores.log_probs[0] > np.log(500)


def test_requests_keep_to_the_concurrency_and_the_cap(server):
    server.delay, model = 0.05, model_of(server, model_concurrency=3, max_requests=10)
    with pytest.raises(ModelAwayError, match="cap of 10"):
        model.score(texts(30), ["x", "y"])
    time.sleep(0.2)
    assert (server.most_open, len(server.seen)) == (3, 10)


def test_a_steady_rate_limit_fails_nothing_and_buys_each_reply_once(server):
    turns = itertools.count(1)
    server.usual = lambda _: error(429, "slow down") if next(turns) % 10 else GOOD
    model = model_of(server, model_concurrency=4)
    assert len(model.score(texts(8), ["x", "y"])) == model.allowance.spent == 8


@pytest.mark.parametrize(("said", "seconds"), [("insufficient_quota", "0"), ("a day's", "86400")])
def test_a_limit_that_will_not_pass_soon_is_not_waited_for(server, said, seconds):
    server.usual, server.retry_after = lambda _: error(429, said), seconds
    with pytest.raises(ModelAwayError, match=said):
        model_of(server).score(["text"], ["x", "y"])
    assert len(server.seen) == 1


@pytest.mark.parametrize("fault", [error(401, "no"), error(400, "filtered"), completion({})])
def test_the_replies_of_a_batch_that_fails_are_not_bought_again(server, fault):
    server.script, model = [GOOD] * 5 + [fault], model_of(server)
    with pytest.raises(Exception, match="model server"):
        model.score(texts(20), ["x", "y"])
    assert len(model.score(texts(20), ["x", "y"])) == 20
    assert len(server.seen) == 21


@pytest.mark.parametrize(
    ("entry", "same", "other"),
    [
        ({"id": "m", "root": "a"}, {"created": 2}, {"root": "b"}),
        ({"id": "m.gguf", "meta": {"size": 1}}, {"created": 2}, {"meta": {"size": 2}}),
        ({"id": "m:latest", "owned_by": "library", "created": 1}, {}, {"created": 2}),
    ],
)
def test_a_model_is_known_by_what_its_server_lists_also_while_that_is_away(
    server, entry, same, other
):
    def identity(*listed):
        server.listed = listed
        return model_of(server).identity

    first = identity(entry)
    assert first == identity(entry | same) == identity()
    assert first != identity(entry | other) == identity()


def test_a_model_that_changes_under_its_name_is_not_mixed_with_the_old_one(server):
    def serve(version):
        server.usual = lambda _: (200, json.dumps(json.loads(GOOD[1]) | {"model": version}))

    serve("m-2024")
    old = model_of(server)
    old.load()
    assert model_of(server).identity == old.identity
    serve("m-2025")
    for _ in range(2):
        with pytest.raises(ModelAwayError, match="another model"):
            old.load()
    new = model_of(server)
    new.load()
    assert new.identity != old.identity


def test_a_slow_reading_can_be_abandoned_and_sends_no_more(server):
    server.delay, model = 0.2, model_of(server, model_concurrency=1)
    with abandoned_when(lambda: bool(server.seen)):
        model.score(texts(5), ["x", "y"])
    time.sleep(0.5)
    assert len(server.seen) == 1


def test_another_services_key_is_not_sent(server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    model_of(server, model_api_key="").load()
    assert server.seen[0]["key"] is None


def test_a_text_that_the_server_refuses_stops_no_other(server, tmp_path):
    def reply(body):
        is_long = "note 3\n" in body["messages"][0]["content"]
        return error(400, "This model's maximum context length is 9") if is_long else GOOD

    server.usual = reply
    found = status(Project(tmp_path, texts(6), model=model_of(server)).work())
    assert (found.read, found.error) == (5, None)
    assert "ADAICL_MODEL_CONTEXT" in found.problems[0].message


def test_while_the_server_is_away_the_status_says_so_without_the_key(server, tmp_path, caplog):
    caplog.set_level(logging.DEBUG, "adaicl_backend")
    project = Project(tmp_path, texts(9), model=model_of(server), deadline_seconds=30).work()
    project.answer(0)
    server.usual = lambda _: error(503, f"no room for {KEY}")
    assert project.suggest(4).result == project.result(1)
    assert Role.LANGUAGE_MODEL not in project.work().models.ready
    found = status(project)
    assert ("503" in found.error, found.requests) == (True, {"spent": 9, "cap": 10_000})
    stored = str([file.read_bytes() for file in tmp_path.rglob("*") if file.is_file()])
    assert KEY not in caplog.text + stored + json.dumps(asdict(found))


@pytest.mark.parametrize(
    ("variables", "named"),
    [
        ({"MODEL_URL": "http://127.0.0.1:1/v1"}, "set ADAICL_MODEL"),
        ({"MODEL": "m", "MODEL_URL": f"http://me:{KEY}@127.0.0.1:1/v1"}, "ADAICL_MODEL_URL"),
        ({"MODEL_API_KEY": f"{KEY}\nmore"}, "ADAICL_MODEL_API_KEY"),
    ],
)
def test_bad_settings_are_named_and_not_quoted(monkeypatch, variables, named):
    for name, value in variables.items():
        monkeypatch.setenv(f"ADAICL_{name}", value)
    with pytest.raises(AdaICLError, match=named) as raised:
        load_settings()
    assert KEY not in str(raised.value)
