"""Revisions and gated models, on a small Hub of the test's own."""

import hashlib
import json
import os
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import huggingface_hub
import pytest
import torch
import transformers

from adaicl_core.models import hub
from adaicl_core.models.device import Device
from adaicl_core.models.hub import Pretrained, UnusableModelError
from adaicl_core.models.sentence_embedder import SentenceEmbedder
from adaicl_core.models.transformers_model import TransformersModel
from adaicl_core.models.word_encoder import WordEncoder
from tests.core.devices import CPU

NAME, OLD, NEW = "sentence-transformers/tiny", "a" * 40, "b" * 40
KINDS = [SentenceEmbedder, TransformersModel, WordEncoder]


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server, headers = self.server, {}
        if self.path.startswith("/api/"):
            code, body = 200, {"id": NAME, "sha": server.main}
        elif server.is_gated:
            code, body, headers = 401, {}, {"X-Error-Code": "GatedRepo"}
        else:
            commit = self.path.split("/")[-2].replace("main", server.main)
            code, body = 200, {"model_type": "bert", "commit": commit}
            headers = {"X-Repo-Commit": commit, "ETag": hashlib.sha1(commit.encode()).hexdigest()}
        self.send_response(code)
        for header in (*headers.items(), ("Content-Length", len(text := json.dumps(body)))):
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(text.encode() * (self.command == "GET"))

    def do_HEAD(self):
        self.do_GET()

    def log_message(self, *_):
        pass


def use_hub(monkeypatch, port):
    url, constants = f"http://127.0.0.1:{port}", huggingface_hub.constants
    template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, url)
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
    monkeypatch.setattr(constants, "ENDPOINT", url)
    monkeypatch.setattr(huggingface_hub.hf_api.api, "endpoint", url)


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.main, server.is_gated = OLD, False
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        use_hub(monkeypatch, server.server_port)
        yield server
        server.shutdown()


def loaded_commit(files):
    return files.load(transformers.AutoConfig.from_pretrained).commit


def test_the_revision_that_was_named_is_loaded_though_the_hub_has_moved_on(server):
    files = Pretrained(NAME)
    named, server.main = files.identity(""), NEW
    assert named != Pretrained(NAME).identity("")
    assert (loaded_commit(files), files.revision, files.identity("")) == (OLD, OLD, named)


def test_a_downloaded_revision_stays_and_is_known_offline(server, monkeypatch):
    loaded_commit(Pretrained(NAME))
    server.main = NEW
    assert loaded_commit(Pretrained(NAME)) == OLD
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    assert loaded_commit(Pretrained(NAME)) == OLD
    assert {kind(NAME, CPU).revision for kind in KINDS} == {OLD}
    assert SentenceEmbedder("tiny", CPU).revision == OLD


def test_while_the_hub_is_silent_a_new_model_shares_its_identity_with_none(server, monkeypatch):
    monkeypatch.setattr(hub, "_ASKING_SECONDS", 0.05)
    files = Pretrained(NAME)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        use_hub(monkeypatch, silent.getsockname()[1])
        assert files.identity("") != Pretrained(NAME).identity("")
    use_hub(monkeypatch, server.server_port)
    assert loaded_commit(files) == OLD
    assert files.identity("") == Pretrained(NAME).identity("")


@pytest.mark.parametrize("kind", KINDS)
def test_a_gated_model_names_its_licence_and_the_token(server, kind):
    server.is_gated = True
    with pytest.raises(UnusableModelError, match=f"licence at .*{NAME}.*HF_TOKEN"):
        kind(NAME, CPU).load()


def test_identity_covers_the_precision_and_a_folders_files(tmp_path):
    def identity(device):
        return TransformersModel(str(tmp_path), device).identity

    (weights := tmp_path / "model.safetensors").touch()
    before = identity(CPU)
    assert before == identity(CPU) != identity(Device("cpu", torch.bfloat16))
    assert identity(Device("cpu", torch.float32, int8=True)) != before
    os.utime(weights, (1, 1))
    assert identity(CPU) != before
    assert TransformersModel(str(tmp_path), CPU).revision == ""


def test_a_model_is_downloaded_only_when_every_part_of_its_weights_is(server, tmp_path):
    repo = tmp_path / f"models--{NAME.replace('/', '--')}"
    (folder := repo / "snapshots" / OLD).mkdir(parents=True)
    (repo / "refs").mkdir()
    (repo / "refs" / "main").write_text(OLD)
    index = {"weight_map": {"a": "model-1.safetensors", "b": "model-2.safetensors"}}
    for name in ("model.safetensors.index.json", *index["weight_map"].values()):
        assert not Pretrained(NAME).is_downloaded()
        (folder / name).write_text(json.dumps(index))
    assert Pretrained(NAME).is_downloaded()
