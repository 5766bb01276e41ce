"""Who gets in, and what a project or a model folder can make the process do."""

import json
import threading

import httpx
import pytest
import torch
import transformers

from adaicl_backend.errors import AdaICLError
from adaicl_backend.runtime.models import check_models
from adaicl_backend.settings import ProjectSettings, Settings
from adaicl_backend.web.access import check_host
from adaicl_backend.web.server import listen
from tests.backend.harness import Project
from tests.backend.test_dashboard import served
from tests.e2e.driver import SMALL_ENCODER
from tests.fakes import texts

PASSWORD = {"BASIC_AUTH_USER": "team", "BASIC_AUTH_PASS": "pw"}


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "192.0.2.7", "backend.example", ""])
def test_listening_beyond_loopback_needs_a_password_or_the_flag(host):
    with pytest.raises(AdaICLError, match=r"BASIC_AUTH_USER.*--allow-unauthenticated"):
        check_host(Settings(), host)
    check_host(Settings(**PASSWORD), host)
    check_host(Settings(allow_unauthenticated=True), host)


@pytest.mark.parametrize(
    ("caller", "allowed", "code"),
    [("192.0.2.7", False, 403), ("192.0.2.7", True, 200), ("::ffff:127.0.0.1", False, 200)],
)
def test_under_another_wsgi_server_each_caller_is_checked(tmp_path, caller, allowed, code):
    client = served(project := Project(tmp_path, texts(3)))
    project.services.settings.allow_unauthenticated = allowed
    for route, expected in {
        "/api/projects/1/status": code,
        "/metrics": code,
        "/health": 200,
    }.items():
        assert client.get(route, environ_base={"REMOTE_ADDR": caller}).status_code == expected


@pytest.mark.parametrize("allowed", [False, True])
def test_a_site_that_points_its_name_at_us_gets_only_the_health_check(tmp_path, allowed):
    client = served(project := Project(tmp_path, texts(3)))
    project.services.settings.allow_unauthenticated = allowed
    for rule in client.application.url_map.iter_rules():
        route = rule.build({"project_id": 1, "task": 1, "filename": "live.js"}, False)[1]
        method = "POST" if "POST" in rule.methods else "GET"
        headers = {"Host": "site.example:9090"}
        headers |= {"Origin": "http://site.example:9090"} if method == "POST" else {}
        reply = client.open(route, method=method, json={}, headers=headers)
        assert reply.status_code == (200 if route == "/health" else 403), route


@pytest.mark.parametrize(
    ("host", "allowed", "codes"),
    [
        ("[::1]:9090", False, (200, 200)),
        ("host.docker.internal:9090", False, (200, 200)),
        ("192.0.2.7", False, (403, 403)),
        ("adaicl.internal:9090", False, (403, 403)),
        ("adaicl.internal:9090", True, (200, 200)),
        ("adaicl:9090", True, (200, 200)),
        ("adaicl.example", True, (200, 403)),
    ],
)
def test_the_names_by_which_label_studio_and_a_browser_get_in(tmp_path, host, allowed, codes):
    client, headers = served(project := Project(tmp_path, texts(3))), {"Host": host}
    project.services.settings.allow_unauthenticated = allowed
    replies = client.post("/webhook", json={}, headers=headers), client.get("/", headers=headers)
    assert tuple(reply.status_code for reply in replies) == codes


def test_a_proxy_on_this_machine_is_no_local_caller(tmp_path):
    client = served(Project(tmp_path, texts(3)))
    for sign in ({"SERVER_PROTOCOL": "HTTP/1.0"}, {"REMOTE_ADDR": ""}):  # nginx; a Unix socket
        assert client.get("/metrics", environ_overrides=sign).status_code == 403
    server = listen(client.application, "127.0.0.1", 0)
    threading.Thread(target=server.run, daemon=True).start()
    with httpx.Client(base_url=f"http://127.0.0.1:{server.effective_port}") as caller:
        for name in ("Accept", "Forwarded", "X-Forwarded-For", "X-Real-IP", "Via"):
            reply = caller.get("/metrics", headers={name: "192.0.2.7"})
            assert reply.status_code == (200 if name == "Accept" else 403)
    server.trigger.pull_trigger(server.close)


@pytest.mark.parametrize(
    "name", sorted(Settings.model_fields.keys() - ProjectSettings.model_fields)
)
def test_extra_params_cannot_set_what_is_the_operators(name):
    with pytest.raises(AdaICLError, match=f"Extra param {name}: only the backend"):
        Settings().for_project(json.dumps({name: "anything"}))


@pytest.fixture
def model_folder(tmp_path):
    """A tiny masked model that lacks only its weights."""
    sizes = {"dim": 8, "hidden_dim": 8, "n_layers": 1, "n_heads": 1}
    config = transformers.DistilBertConfig(architectures=["DistilBertForMaskedLM"], **sizes)
    config.save_pretrained(tmp_path)
    transformers.AutoTokenizer.from_pretrained(SMALL_ENCODER).save_pretrained(tmp_path)
    return tmp_path, transformers.DistilBertForMaskedLM(config)


@pytest.mark.parametrize("role", ["model", "embedder"])
def test_pickled_weights_are_refused(model_folder, role):
    folder, model = model_folder
    torch.save(model.state_dict(), folder / "pytorch_model.bin")
    with pytest.raises(AdaICLError, match="safetensors"):
        check_models(Settings(**{role: str(folder)}))


@pytest.mark.parametrize("role", ["model", "embedder"])
def test_a_models_own_code_is_not_run(model_folder, role):
    folder, model = model_folder
    model.save_pretrained(folder)
    own = {"model_type": "own", "auto_map": {"AutoConfig": "own.Config", "AutoModel": "own.Model"}}
    (folder / "config.json").write_text(json.dumps(own))
    (folder / "own.py").write_text(f"open({str(folder / 'ran')!r}, 'w').close()")
    with pytest.raises(AdaICLError, match="custom code"):
        check_models(Settings(**{role: str(folder)}))
    assert not (folder / "ran").exists()
