"""Faults, against a real Label Studio. The backend reaches it through a relay."""

import json
import random
import re
import resource
import sqlite3
import threading
import time
from collections import Counter
from contextlib import closing

import httpx
import psutil
import pytest

from adaicl_backend.cli import processes
from tests.e2e.driver import (
    CONFIG,
    ONE_EXAMPLE,
    TEXTS,
    TRUTH,
    Backend,
    adaicl,
    eventually,
    result,
    suggested,
)
from tests.e2e.relay import Relay

LABELS = sorted(set(TRUTH.values()))
TIDY_SECONDS = 3
ALLOWED_WRITES = re.compile(
    r"POST /api/(token/refresh|predictions)/|(PATCH|DELETE) /api/predictions/\d+/"
    r"|PATCH /api/projects/\d+/"
)


def writes(requests):
    return [one for one in requests if one.method != "GET" and "/token/" not in one.path]


@pytest.fixture(scope="module")
def relay(label_studio):
    with Relay(label_studio.url) as relay:
        yield relay


@pytest.fixture(scope="module")
def watched(tmp_path_factory, relay, team):
    """It has a token of its own, which a test may revoke."""
    token = processes.new_token(team[4].session)
    environment = {"LABEL_STUDIO_URL": relay.url, "LABEL_STUDIO_API_KEY": token} | ONE_EXAMPLE
    environment |= {"ADAICL_SYNC_SECONDS": "1", "ADAICL_TIDY_SECONDS": str(TIDY_SECONDS)}
    backend = Backend(tmp_path_factory.mktemp("watched"), environment | {"LOG_LEVEL": "DEBUG"})
    yield backend.start()
    backend.stop()


@pytest.fixture
def project(new_project, watched, relay, owner):
    """After any fault, our only writes were to our own rows and the project's two settings."""
    project = new_project(30)
    theirs = [
        {"task": project.task_ids[0], "model_version": "theirs", "result": []},
        {"task": project.task_ids[1], "model_version": "AdaICL", "result": result("account")},
    ]
    theirs = {owner.call("POST", "/api/predictions/", row | {"score": 1})["id"] for row in theirs}
    relay.requests.clear()
    project.connect(watched, extra_params={"reserve": 10}).wait_for()
    yield project
    assert writes(relay.requests)
    for method, path, _, body in writes(relay.requests):
        assert ALLOWED_WRITES.fullmatch(f"{method} {path}")
        if "/projects/" in path:
            assert json.loads(body).keys() <= {"sampling", "model_version"}
        else:
            assert not theirs & set(map(int, re.findall(r"\d+", path)))
    assert "Traceback" not in watched.log


def stored(backend, project):
    """A connection left open would write its log back over a file that a test has damaged."""
    with closing(sqlite3.connect(backend.folder / "records.sqlite3")) as store:
        store.row_factory = sqlite3.Row
        return store.execute("SELECT * FROM projects WHERE studio_id = ?", [project.id]).fetchone()


def label(project, count=1):
    return [project.owner.submit(project.owner.next_task(project)) for _ in range(count)]


def is_working(project):
    """Our labels are Label Studio's, and the next task is the head of the queue, pre-filled."""
    project.wait_for_its_labels()
    head = project.wait_for()["queue"][0]
    task = project.owner.next_task(project)
    project.owner.submit(task, TRUTH.get(task["data"]["text"], LABELS[0]))
    rows = Counter(row["task"] for row in project.queue_rows() if not row["result"])
    return (task["id"], bool(suggested(task)), max(rows.values())) == (head, True, 1)


def restart(backend, **environment):
    backend.stop()
    backend.start(**environment)


def test_the_timer_writes_nothing_to_an_idle_project(project, relay):
    seen = len(relay.requests)
    eventually(lambda: sum("model-versions" in one.path for one in relay.requests[seen:]) > 2)
    assert not writes(relay.requests[seen:])
    assert not any("/api/ml" in one.path for one in relay.requests[seen:])  # listing these writes


def test_sigkill_inside_a_submit_and_again_while_starting(project, relay, watched):
    def kill_once_written(request):
        reply = relay.pass_on(request)
        if writes([request]):
            watched.process.kill()
        return reply

    with relay.handling(kill_once_written):
        while watched.process.poll() is None:
            label(project)
        label(project, 5)  # the reserve is now short, so the next process must write
        restart(watched)
        watched.process.wait(120)
    restart(watched)
    assert is_working(project)


def test_after_any_events_and_any_delivery_our_labels_are_label_studios(project, watched, owner):
    rng, late, annotations = random.Random(8), [], {}

    def deliver_badly(request):
        late.append(request)
        for _ in range(rng.choice([0, 0, 1, 2, 3])):
            hooks.pass_on(rng.choice(late))
        return httpx.Response(200)

    def act():
        task = rng.choice(project.task_ids[2:12])
        if task not in annotations:
            skip = rng.random() < 0.2
            annotations[task] = owner.submit({"id": task}, rng.choice(LABELS), was_cancelled=skip)
        elif (chance := rng.random()) < 0.5:
            edit = {"result": result(rng.choice(LABELS)), "was_cancelled": False}
            owner.call("PATCH", f"/api/annotations/{annotations[task]['id']}/", edit)
        elif chance < 0.85:
            owner.call("DELETE", f"/api/annotations/{annotations.pop(task)['id']}/")
        else:
            owner.call("DELETE", f"/api/tasks/{task}/")
            project.task_ids.remove(task)

    with Relay(watched.url) as hooks, hooks.handling(deliver_badly):
        route = f"/api/webhooks/{project.webhook()['id']}/"
        owner.call("PATCH", route, {"url": f"{hooks.url}/webhook"})
        for _ in range(3):
            for _ in range(10):
                act()
            project.wait_for_its_labels()
    assert len({json.loads(request.body)["action"] for request in late}) >= 4


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (None, "cannot be reached"),
        (httpx.Response(502, html="<h1>Bad gateway</h1>"), "Label Studio"),
        (httpx.Response(404, html="<h1>Not found</h1>"), "Label Studio"),
        (httpx.Response(200, html="<h1>Sign in</h1>"), "Label Studio"),
    ],
    ids=["down", "502", "a proxy's 404", "a proxy's sign-in page"],
)
def test_label_studio_out_of_our_reach(project, relay, reply, cause):
    with relay.handling(lambda _: reply):
        assert cause in project.wait_for("error")["error"]
        label(project, 2)
    assert is_working(project)


def test_a_slow_label_studio_holds_up_no_submit(project, relay, label_studio):
    released, logged = threading.Event(), label_studio.log.stat().st_size
    with relay.handling(lambda request: released.wait(50) and relay.pass_on(request)):
        assert all(annotation["parent_prediction"] for annotation in label(project, 3))
        released.set()
    assert b"/predict" not in label_studio.log.read_bytes()[logged:]  # which only an error names
    assert is_working(project)


def test_label_studio_restarted(project, label_studio):
    label(project)
    label_studio.stop()
    try:
        assert "cannot be reached" in project.wait_for("error")["error"]
    finally:
        label_studio.start()
    assert is_working(project)


def test_an_expired_token_is_renewed_and_a_revoked_one_is_named(project, relay, watched, team):
    def expire_access():
        expired = {one.headers.get("Authorization") for one in relay.requests} - {None}

        def handle(request):
            if request.headers.get("Authorization") in expired:
                request.headers["Authorization"] += "x"
            return relay.pass_on(request)

        return relay.handling(handle)

    with expire_access():
        label(project)
        assert is_working(project)

    old = watched.environment["LABEL_STUDIO_API_KEY"]
    watched.environment["LABEL_STUDIO_API_KEY"] = processes.new_token(team[4].session)
    with expire_access():
        eventually(lambda: "blacklisted" in (project.status()["error"] or ""))
        assert "LABEL_STUDIO_API_KEY" in project.status()["error"]
        label(project)
    restart(watched)
    assert is_working(project)
    assert not any(old.encode() in path.read_bytes() for path in watched.folder.iterdir())


def test_a_full_disk(project, watched):
    # After a restart, cached readings make a project ready while the models still load.
    project.add([{"text": "A text that only a loaded model can have read"}])
    project.wait_for(read=31)
    process = psutil.Process(watched.process.pid)
    usual = process.rlimit(resource.RLIMIT_FSIZE)
    process.rlimit(resource.RLIMIT_FSIZE, (0, usual[1]))
    try:
        project.add([{"text": f"{text} Thanks."} for text in TEXTS[:5]])
        eventually(lambda: project.status()["read"] == 36)
        task = project.owner.next_task(project)
        assert suggested(task)
        project.owner.submit(task, LABELS[0])
        assert "make room" in project.wait_for("error", labelled=1)["error"]
    finally:
        process.rlimit(resource.RLIMIT_FSIZE, usual)
    assert is_working(project)
    assert "sampling" in stored(watched, project)["settings_before"]


def test_a_store_deleted_in_use_and_then_damaged(project, watched):
    def versions():
        return {row["model_version"] for row in project.predictions()}

    path = watched.folder / "records.sqlite3"
    label(project)
    for file in watched.folder.glob("*.sqlite3*"):
        file.unlink()
    eventually(lambda: "was missing" in watched.log)
    project.wait_for(labelled=1)
    assert "sampling" in stored(watched, project)["settings_before"]

    watched.stop()
    assert watched.process.returncode == 0
    assert watched.log.endswith("Stopped\n")
    before = versions()
    for file in watched.folder.glob("*.sqlite3-*"):
        file.unlink()
    for file in (path, watched.folder / "adaicl.sqlite3"):
        file.write_bytes(b"damaged " * 1000)
    watched.start()
    project.wait_for(labelled=1, read=30)
    assert versions() <= before | {"adaicl-retired"}
    assert [f.read_bytes()[:7] for f in watched.folder.glob("*.damaged-*[0-9]")] == [b"damaged"]
    assert is_working(project)


def test_a_second_serve_is_refused_and_export_works(project, watched, tmp_path):
    label(project)
    second = adaicl(watched.environment, "serve", "--port", processes.free_port())
    assert (second.returncode, "Another backend is already" in second.stderr) == (1, True)
    assert not adaicl(
        watched.environment, "export", project.id, "--out", tmp_path / "a.csv"
    ).returncode
    assert (tmp_path / "a.csv").read_text().count(",human,") == 1
    assert is_working(project)


def test_an_export_from_another_data_folder_is_refused(project, watched, tmp_path):
    elsewhere = watched.environment | {"ADAICL_DATA_DIR": str(tmp_path)}
    done = adaicl(elsewhere, "export", project.id, "--out", tmp_path / "a.csv")
    assert (done.returncode, "Set ADAICL_DATA_DIR" in done.stderr) == (1, True)
    assert not (tmp_path / "a.csv").exists()


def test_the_readings_of_a_deleted_project_are_erased(new_project, watched, owner):
    def cached():
        with closing(sqlite3.connect(watched.folder / "adaicl.sqlite3")) as cache:
            query = "SELECT 1 FROM vectors WHERE instr(projects, ?)"
            return cache.execute(query, [f" {gone.id} "]).fetchall()

    gone = new_project(3)
    gone.add([{"text": "A text that no other project has"}])
    gone.connect(watched).wait_for(read=4)
    assert cached()
    owner.call("DELETE", gone.route)
    eventually(lambda: not cached())


def test_a_newer_store_is_refused_and_untouched(tmp_path):
    with closing(sqlite3.connect(path := tmp_path / "adaicl.sqlite3")) as store:
        store.execute("PRAGMA user_version = 99")
    before, done = path.read_bytes(), adaicl({"ADAICL_DATA_DIR": str(tmp_path)}, "serve")
    assert (done.returncode, "Upgrade AdaICL" in done.stderr) == (1, True)
    assert path.read_bytes() == before


def test_tasks_edited_and_deleted(project, owner):
    (answered,) = label(project)
    head, second, *_ = project.wait_for(labelled=1)["queue"]
    owner.call("PATCH", f"/api/tasks/{answered['task']}/", {"data": {"text": "Quite another text"}})
    owner.call("DELETE", f"/api/tasks/{head}/")
    owner.call("PATCH", f"/api/tasks/{second}/", {"data": {"text": "Quite another text"}})
    asked = {"project": project.id, "tasks": [{"data": {"text": "Quite another text"}}]}

    def belief():
        return httpx.post(f"{project.backend.url}/predict", json=asked).json()["results"][0]

    eventually(lambda: belief()["score"] == 1)
    assert belief()["result"][0]["value"] == answered["result"][0]["value"]
    eventually(lambda: not {head, second} & set(project.wait_for(tasks=29)["queue"][:5]))
    assert is_working(project)


def test_labels_added_renamed_and_removed(project, owner):
    def offer(*names):
        choices = "".join(f'<Choice value="{name}"/>' for name in names)
        config = re.sub("<Choice .*</Choices>", f"{choices}</Choices>", CONFIG, flags=re.DOTALL)
        owner.call("PATCH", project.route, {"label_config": config})
        asked = {"project": project.id, "label_config": config}
        asked["tasks"] = [{"data": {"text": text}} for text in TEXTS[:10]]

        def answers():
            found = httpx.post(f"{project.backend.url}/predict", json=asked, timeout=60).json()
            return [
                one["result"][0]["value"]["choices"][0] for one in found["results"] if one["result"]
            ]

        assert set(eventually(answers)) <= set(names)
        project.wait_for_its_labels()

    owner.submit({"id": project.task_ids[2]}, "billing")
    offer("billing", "delivery", "praise")
    annotation = owner.submit({"id": project.task_ids[3]}, "praise")
    # Label Studio refuses to drop a label that is in use, so a rename takes three steps.
    offer("billing", "delivery", "praise", "thanks")
    owner.call("PATCH", f"/api/annotations/{annotation['id']}/", {"result": result("thanks")})
    offer("thanks", "billing")
    assert sorted(project.labels_held().values()) == ["billing", "thanks"]


def test_a_deleted_project_is_dropped_and_another_goes_on(project, new_project, watched, owner):
    other = new_project(5).connect(watched)
    other.wait_for()
    owner.call("DELETE", other.route)
    eventually(lambda: not stored(watched, other)["connected"])
    assert is_working(project)


def test_our_old_rows_go_and_no_annotation_changes(project, owner):
    def annotations():
        return [given for task in project.tasks() for given in task["annotations"]]

    queued = {row["task"] for row in project.queue_rows()}
    label(project, 6)
    given = annotations()
    cited, done = ({one[key] for one in given} for key in ("parent_prediction", "task"))

    def left():
        rows = (row for row in project.predictions() if row["task"] not in project.task_ids[:2])
        return {row["id"] for row in rows if row["task"] in done}

    assert queued & done - set(project.task_ids[:2])
    eventually(lambda: left() <= cited)
    time.sleep(TIDY_SECONDS)
    assert annotations() == given
    assert cited <= {row["id"] for row in project.predictions()}
    assert len([row for row in project.queue_rows() if row["task"] not in done]) <= 2 * 10 + 1
