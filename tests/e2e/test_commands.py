import json
import re
import sys
import threading
from pathlib import Path

import httpx
import pytest
from werkzeug.serving import make_server

from adaicl_backend.cli import processes
from tests.e2e.driver import (
    REFUSED,
    SMALL_MODEL,
    adaicl,
    eventually,
    result,
)


def test_disconnect_undoes_connect_and_nothing_else(new_project, backend, owner):
    project = new_project(sampling="Uniform sampling")
    for version in ("theirs", "AdaICL"):
        row = {"task": project.task_ids[0], "model_version": version, "result": result("account")}
        owner.call("POST", "/api/predictions/", row | {"score": 1})
    owner.call("PATCH", project.route, {"model_version": "theirs"})
    theirs = {row["id"] for row in project.predictions()}

    connected = adaicl(backend.environment, "connect", project.id, "--url", backend.url)
    assert connected.returncode == 0, connected.stderr
    project.backend = backend
    project.wait_for()
    assert project.settings()["model_version"] == "AdaICL"
    annotation = owner.submit(owner.next_task(project))
    project.wait_for(labelled=1)
    still_open = owner.next_task(project)

    assert "Kept 1 suggestion" in adaicl(backend.environment, "disconnect", project.id).stdout
    assert owner.submit(still_open)["id"]
    assert adaicl(backend.environment, "disconnect", project.id).returncode == 0
    eventually(lambda: "is not connected" in (project.status()["error"] or ""))
    settings = project.settings()
    assert (settings["sampling"], settings["model_version"]) == ("Uniform sampling", "theirs")
    assert {row["id"] for row in project.predictions()} == theirs
    assert (
        owner.call("GET", f"/api/annotations/{annotation['id']}/")["result"] == annotation["result"]
    )
    for listing in ("ml", "webhooks"):
        assert owner.call("GET", f"/api/{listing}/?project={project.id}") == []


def test_connect_names_an_unsupported_config_and_a_missing_backend(new_project, access):
    project = new_project(1, config=REFUSED)
    assert "remove valueType" in adaicl(access, "connect", project.id).stderr
    nowhere = f"http://127.0.0.1:{processes.free_port()}"
    failed = adaicl(access, "connect", new_project(1).id, "--url", nowhere)
    assert failed.returncode == 1
    assert "Run `adaicl serve`" in failed.stderr
    assert "Traceback" not in failed.stderr


def test_connect_takes_no_other_server_for_the_backend(new_project, access, owner):
    project, reply = new_project(1), {"status": "UP", "model_version": "theirs"}

    def other(environ, start_response):
        start_response("200 OK", [("Content-Type", "application/json")])
        return [json.dumps(reply).encode()]

    server = make_server("127.0.0.1", 0, other, threaded=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    command = access, "connect", project.id, "--url", f"http://127.0.0.1:{server.port}"
    assert "is not AdaICL" in adaicl(*command).stderr
    reply["created_at"] = "2020-01-01T00:00:00+00:00"
    assert "works for another Label Studio" in adaicl(*command).stderr
    server.shutdown()
    for listing in ("ml", "webhooks"):
        assert owner.call("GET", f"/api/{listing}/?project={project.id}") == []


def failures(report):
    return dict(re.findall(r"^FAIL (?:project \d+, )?([^:]+): (.*)", report.stdout, re.MULTILINE))


def test_doctor_passes_a_working_project_and_names_each_fix(new_project, own_backend, owner):
    project = new_project(12).connect(own_backend.start())
    project.wait_for()
    healthy = adaicl(own_backend.environment, "doctor")
    assert (healthy.returncode, failures(healthy)) == (0, {})
    assert f"project {project.id}, webhook" in healthy.stdout

    own_backend.stop()
    owner.call("DELETE", f"/api/webhooks/{project.webhook()['id']}/")
    config = REFUSED
    broken = {"sampling": "Uniform sampling", "model_version": "", "label_config": config}
    owner.call("PATCH", project.route, broken)
    report = adaicl(own_backend.environment, "doctor", project.id)
    fixes = {
        "config": "remove valueType",
        "Label Studio to backend": "ML_BLOCK_LOCAL_IP=false",
        "backend": "adaicl serve",
        "webhook": "Settings > Webhooks",
        "sampling": "Uncertainty sampling",
        "model version": "Settings > Annotation",
    }
    assert report.returncode == 1
    assert failures(report).keys() == fixes.keys()
    assert all(fix in failures(report)[subject] for subject, fix in fixes.items())


def test_a_password_is_added_changed_and_removed(new_project, own_backend, owner):
    project = new_project(5).connect(own_backend.start(), extra_params={"reserve": 10})
    project.wait_for()
    shell, command = own_backend.environment, ("connect", project.id, "--url", own_backend.url)
    for labelled, password in enumerate(("first", "second"), 1):
        secrets = {"BASIC_AUTH_USER": "team", "BASIC_AUTH_PASS": password}
        own_backend.stop()
        own_backend.start(**secrets)
        project.auth = "team", password
        (shown,) = owner.call("GET", f"/api/ml/?project={project.id}")
        assert re.search("^401 .*password.*adaicl connect", shown["error_message"])
        found = failures(adaicl(shell, "doctor", project.id))
        assert " ".join(["adaicl", *map(str, command)]) in found["Label Studio to backend"]
        assert ("token" in found["webhook"], "SSRF" in str(found)) == (True, False)
        assert "in this shell" in adaicl(shell, *command).stderr

        shell = shell | secrets
        assert adaicl(shell, *command).returncode == 0
        project.wait_for()
        assert failures(adaicl(shell, "doctor", project.id)) == {}
        owner.submit(owner.next_task(project))
        # The next sync is half a minute away, so only the webhook is so quick.
        eventually(lambda want=labelled: project.status()["labelled"] == want, seconds=10)

    own_backend.stop()
    own_backend.start()
    project.wait_for(labelled=2)
    (kept,) = owner.call("GET", f"/api/ml/?project={project.id}")
    assert (kept["id"], kept["state"]) == (project.connection_id, "CO")
    assert kept["extra_params"] == {"reserve": 10}


@pytest.mark.parametrize(
    ("variable", "subject"),
    [("LABEL_STUDIO_API_KEY", "token"), ("LABEL_STUDIO_URL", "Label Studio")],
)
def test_doctor_tells_a_bad_token_from_a_bad_address(access, variable, subject):
    report = adaicl(access | {variable: f"http://127.0.0.1:{processes.free_port()}"}, "doctor")
    assert variable in failures(report)[subject]


def test_the_wsgi_file_starts_the_backend(access, tmp_path):
    port, script = processes.free_port(), Path(__file__).parents[2] / "backend" / "_wsgi.py"
    command = [sys.executable, script, "-p", str(port), "--log-level", "warning"]
    environment = access | {"ADAICL_DATA_DIR": str(tmp_path), "ADAICL_MODEL": SMALL_MODEL}
    with processes.running(command, environment, port, tmp_path / "log") as server:
        assert httpx.get(f"{server.url}/health").json()["status"] == "UP"
