"""The pages and their guards, with stand-in models and no Label Studio."""

import re
from concurrent.futures import Future

import lxml.html
import pytest

from adaicl_backend.errors import ModelAwayError
from adaicl_backend.project.backend import Backend
from adaicl_backend.project.project import Project as LiveProject
from adaicl_backend.project.queue.worker import Published
from adaicl_backend.settings import Settings
from adaicl_backend.studio.webhook import WEBHOOK_HEADER, webhook_token
from adaicl_backend.web.routes import create_app
from tests.backend.harness import CONFIG, Project
from tests.fakes import texts
from tests.kinds import KINDS

OWN_PAGE = {"Origin": "http://localhost"}
BUTTONS = ["goal", "target", "audits", "download", "predictions", "priorities", "blanks"]
BUTTONS += ["confirm", "labeller"]
PAGES = ["", "/charts", "/tasks/1", "/tasks?id=1", "/prompt.txt"]


def served(project):
    """A client of a backend that follows the project as number 1."""
    backend, live = Backend(project.services), LiveProject(1, project.services, lambda _: False)
    backend._projects[1], live._sessions.serving = live, project.work().session
    (done := Future()).set_result(None)
    live.queue.request = live._sync.request = lambda: done
    project.session.draw_due_audit()
    live.queue.published = Published(project.session.ranking().best)
    live.queue.complete_for = project.snapshot.study.pool
    project.session.refresh_figures()
    return create_app(backend).test_client()


def part(client, name, route="/projects/1"):
    reply = client.get(route)
    assert reply.status_code == 200
    return " ".join(lxml.html.fromstring(reply.text).get_element_by_id(name).text_content().split())


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path, texts(40))


@pytest.mark.parametrize("kind", KINDS.values(), ids=KINDS)
def test_every_kind_has_its_pages_before_and_after_labels(tmp_path, kind):
    project = Project(tmp_path, [*texts(20), "", "half \ud83d"], config=kind.config)
    for labels in (0, 9):
        for task, text in enumerate(texts(labels)):
            project.answer(task, kind.truth(text))
        client = served(project)
        for page in [*PAGES, "/tasks/15", "/tasks/20", "/tasks/21"]:
            assert client.get(f"/projects/1{page}").status_code == 200
    points = client.get("/projects/1/charts").json["points"]
    assert sum(point["mark"] == "labelled" for point in points) == 9
    assert re.search(r"No. \d+ of 12 by (doubt|usefulness)", part(client, "queue"))


@pytest.mark.parametrize("tasks", [0, 1])
def test_empty_states(tmp_path, tasks):
    client = served(Project(tmp_path, texts(tasks)))
    assert ("Import some tasks" in part(client, "state")) == (tasks == 0)
    assert "No estimate yet" in part(client, "estimate")
    assert part(client, "classes") == "Not yet seen: sport, money, food"
    assert len(client.get("/projects/1/charts").json["points"]) == tasks
    assert "Project 1" in part(client, "projects", "/")
    assert "Settings &gt; Model" in client.get("/projects/2").text


def test_the_time_left_shrinks_as_the_model_reads(tmp_path):
    project = Project(tmp_path, texts(300))
    pool_reader = project.session.driver.pool_reader
    assert pool_reader.progress() == (0, 300, None)
    while not pool_reader.progress().read:
        pool_reader.step_for_queue() or pool_reader.step_through_pool()
    assert pool_reader.progress().seconds_left > 0
    project.work()
    assert pool_reader.progress() == (300, 300, 0)


def test_labels_to_review(project):
    for task in range(24):
        project.answer(task, 2 if task == 3 else None)
    project.answer(4, 0)
    project.answer(4)
    project.answer(5, 0)
    project.answer(5, ground_truth=True)
    client = served(project)
    assert "3 sport note 3 foodsport" in part(client, "doubts")
    assert part(client, "disputes").endswith("Learnt 4 money note 4 money (2); sport (1)money")


def test_a_task_shows_the_prompt_that_the_model_was_given(project):
    project.answer(0)
    project.answer(1)
    page = lxml.html.fromstring(served(project).get("/projects/1/tasks/9").text)
    assert page.findtext(".//pre") in project.model.seen
    assert page.findtext(".//pre").endswith(
        "sport note 9\nWhich option fits best?\nOPTIONS:\n- sport\n- money\n- food\nA:"
    )
    assert page.xpath("//tbody/tr/td[1]/a/@href") == [
        f"http://localhost:8080/projects/1/data?task={task}" for task in (0, 1)
    ]


def test_the_button_draws_one_run_of_audits_whose_suggestions_stay_hidden(project):
    client = served(project)
    for _ in range(2):
        assert client.post("/projects/1/audits", headers=OWN_PAGE).status_code == 303
    audits = client.get("/api/projects/1/status").json["audits"]
    assert len(audits) == 10
    assert 'id="suggestion"' not in client.get(f"/projects/1/tasks/{audits[0]}").text
    assert not {point["task"] for point in client.get("/projects/1/charts").json["points"]} & {
        *audits
    }
    assert part(served(project), "queue").count("%") == 0


@pytest.mark.parametrize(
    ("given", "target"), [("85.5", 0.855), ("0.5", 0.9), ("nan", 0.9), ("x", 0.9)]
)
def test_the_target_is_a_percentage(project, given, target):
    client = served(project)
    reply = client.post("/projects/1/target", data={"target": given}, headers=OWN_PAGE)
    assert reply.status_code == (400 if target == 0.9 else 303)
    assert client.get("/api/projects/1/status").json["target"] == target


def test_markup_stays_text(tmp_path):
    form = CONFIG.replace("sport", "&lt;i&gt;sport")
    project = Project(tmp_path, [f"<i>{text}" for text in texts(9)], config=form)
    project.answer(0)
    for page in ("", "/tasks/1"):
        text = served(project).get(f"/projects/1{page}").text
        assert ("<i>" in text, "&lt;i&gt;sport" in text) == (False, True)


def test_a_download_that_fails_is_cut_off_and_named_on_the_page(project):
    client = served(project)

    def away(*_):
        raise ModelAwayError("The model server is away.")

    project.reader.read_steps, read = away, project.reader.read_steps
    asked = {"data": {"format": "csv"}, "headers": OWN_PAGE}
    with pytest.raises(ModelAwayError):
        client.post("/projects/1/download", **asked).get_data()
    assert part(client, "job") == "The model server is away."
    project.reader.read_steps = read
    cancelled = client.post("/projects/1/download", **asked)
    assert client.post("/projects/1/download", **asked).status_code == 409
    cancelled.close()
    assert len(client.post("/projects/1/download", **asked).text.splitlines()) == 41


@pytest.mark.parametrize("button", BUTTONS)
@pytest.mark.parametrize(
    "headers",
    [{}, {"Origin": "null"}, {"Origin": "http://localhost:8080"}, {"Sec-Fetch-Site": "same-site"}],
)
def test_a_button_cannot_be_pressed_from_another_site(tmp_path, button, headers):
    client = served(project := Project(tmp_path, texts(3)))
    form = {"target": 50, "format": "csv"}
    assert client.post(f"/projects/1/{button}", data=form, headers=headers).status_code == 403
    assert (project.session.study.target, list(project.session.study.records.audits)) == (0.9, [])


def test_without_a_password_the_pages_need_a_literal_address(project):
    client = served(project)
    for host, code in {"rebound.example": 403, "127.0.0.1:9090": 200, "[::1]:9090": 200}.items():
        reply = client.get("/projects/1", headers={"Host": host})
        assert reply.status_code == code
        assert "frame-ancestors 'none'" in reply.headers["Content-Security-Policy"]


def test_with_a_password_only_the_health_check_is_open(project):
    project.services.settings = settings = Settings(BASIC_AUTH_USER="team", BASIC_AUTH_PASS="pw")
    client, token = served(project), {WEBHOOK_HEADER: webhook_token(settings)}
    for rule in client.application.url_map.iter_rules():
        route = rule.build({"project_id": 1, "task": 1, "filename": "live.js"}, False)[1]
        method = "POST" if "POST" in rule.methods else "GET"
        for auth in (None, ("team", "wrong")):
            code = client.open(route, method=method, auth=auth, headers=OWN_PAGE).status_code
            assert code == (200 if route == "/health" else 401)
    assert (
        client.get("/projects/1", auth=("team", "pw"), headers={"Host": "a.example"}).status_code
        == 200
    )
    assert client.post("/webhook", json={}, headers=token).status_code == 200
    assert client.get("/projects/1", headers=token).status_code == 401


def test_the_labels_to_review_are_few_and_one_can_be_confirmed(tmp_path):
    project = Project(tmp_path, texts(60))
    assert "Label All Tasks" in part(served(project), "state")
    for task in range(45):
        project.answer(task, 1 if task == 30 else None)
    client = served(project)
    assert re.findall(r"note \d+", part(client, "doubts")) == ["note 30"]
    client.post("/projects/1/confirm", data={"task": 30}, headers=OWN_PAGE)
    assert part(client, "doubts") == "None."
    project.answer(30, 2, id=31)
    assert "note 30" in part(served(project), "doubts")
    assert client.get("/projects").location == "/"
