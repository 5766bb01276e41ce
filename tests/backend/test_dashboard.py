"""The pages and their guards, with stand-in models and no Label Studio."""

import csv
import io
import re
from concurrent.futures import Future
from urllib.request import urlopen

import lxml.html
import pytest

from adaicl_backend.errors import ModelAwayError
from adaicl_backend.project.backend import Backend
from adaicl_backend.project.project import Project as LiveProject
from adaicl_backend.project.queue.worker import Published
from adaicl_backend.settings import Settings
from adaicl_backend.studio.records import Task
from adaicl_backend.studio.webhook import WEBHOOK_HEADER, webhook_token
from adaicl_backend.web.routes import create_app
from tests.backend.harness import CONFIG, Project
from tests.fakes import texts
from tests.kinds import KINDS

OWN_PAGE = {"Origin": "http://localhost"}
BUTTONS = ["goal", "audits", "download", "predictions", "priorities", "blanks"]
BUTTONS += ["confirm", "labeller"]
PAGES = [
    "",
    "/results",
    "/review",
    "/codebook",
    "/export",
    "/queue",
    "/tasks/1",
    "/tasks?id=1",
    "/prompt.txt",
]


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


def text_of(element):
    return " ".join(element.text_content().split())


def points(client):
    """The map's mark for each task."""
    page = lxml.html.fromstring(client.get("/projects/1/queue").data)
    found = page.xpath("//*[@id='map']//circle")
    return {int(one.getparent().get("href").split("/")[-1]): one.get("class") for one in found}


def tables(client, route):
    """Each table's rows on the page, and in its CSV, by the file's name."""
    page, found = lxml.html.fromstring(client.get(route).text), {}
    for table, link in zip(page.iter("table"), page.xpath("//a[@download]"), strict=True):
        text = urlopen(link.get("href")).read().decode()
        found[link.get("download")] = rows = list(csv.DictReader(io.StringIO(text, newline="")))
        assert len(rows) == len(table.xpath("tbody/tr"))
    return found


def part(client, name, route="/projects/1"):
    reply = client.get(route)
    assert reply.status_code == 200
    return text_of(lxml.html.fromstring(reply.text).get_element_by_id(name))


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
    assert list(points(client).values()).count("labelled") == 9
    assert re.search(
        "It is like|The model is|It may be", part(client, "queue", "/projects/1/queue")
    )


@pytest.mark.parametrize("tasks", [0, 1])
def test_empty_states(tmp_path, tasks):
    client = served(Project(tmp_path, texts(tasks)))
    assert ("Import some tasks" in part(client, "advice")) == (tasks == 0)
    results = lxml.html.fromstring(client.get("/projects/1/results").text)
    assert results.xpath("//section/@id") == ["too-few", "models"]
    assert len(points(client)) == tasks
    assert "Project 1" in part(client, "projects", "/")
    assert "Settings &gt; Model" in client.get("/projects/2").text
    assert client.get("/projects").location == "/"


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
    assert "3 sport note 3 foodsport" in part(client, "doubts", "/projects/1/review")
    (row,) = tables(client, "/projects/1/review")["disputes.csv"]
    said = "unknown: money; unknown: sport; unknown: money"
    assert list(row.values()) == ["4", "money note 4", said, "money"]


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
        reply = client.post("/projects/1/audits", headers=OWN_PAGE)
        assert reply.headers["Refresh"].endswith("localhost:8080/projects/1/data")
    audits = client.get("/api/projects/1/status").json["audits"]
    assert len(audits) == 10
    assert 'id="suggestion"' not in client.get(f"/projects/1/tasks/{audits[0]}").text
    assert not points(client).keys() & audits
    assert part(served(project), "queue", "/projects/1/queue").count("%") == 0


@pytest.mark.parametrize(
    ("given", "target"), [("85.5", 0.855), ("0.5", 0.9), ("nan", 0.9), ("x", 0.9)]
)
def test_the_target_is_a_percentage(project, given, target):
    client = served(project)
    reply = client.post(
        "/projects/1/goal", data={"job": "label", "target": given}, headers=OWN_PAGE
    )
    assert reply.status_code == (400 if target == 0.9 else 303)
    assert client.get("/api/projects/1/status").json["target"] == target


def test_markup_stays_text(tmp_path):
    form = CONFIG.replace("sport", "&lt;i&gt;sport")
    project = Project(tmp_path, [f"<i>{text}" for text in texts(9)], config=form)
    project.answer(0)
    for page in ("", "/queue", "/tasks/1"):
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
    assert len(client.post("/projects/1/download", **asked).text.splitlines()) == 41
    assert part(client.application.test_client(), "job") == ""
    assert [part(client, "job") for _ in range(2)] == ["The download is complete.", ""]


def test_a_double_click_gives_the_file_and_a_flood_gets_a_way_back(project):
    client, asked = served(project), {"data": {"format": "csv"}, "headers": OWN_PAGE}
    *running, refused = [client.post("/projects/1/download", **asked) for _ in range(4)]
    assert (refused.status_code, 'href="/projects/1"' in refused.text) == (409, True)
    assert [len(one.text.splitlines()) for one in reversed(running)] == [41] * 3


def test_every_table_downloads_whole_and_safe_for_a_spreadsheet(tmp_path):
    long = '=1+1, "quoted"\r\n<b>' + " word" * 60
    form = CONFIG.replace("food", "@food")
    project = Project(tmp_path, [f"{long} {text}" for text in texts(60)], config=form)
    for task in project.work().session.audits.draw(20):
        project.answer(task)
    client = served(project)
    status, found = client.get("/api/projects/1/status").json, tables(client, "/projects/1/results")
    assert found.items() <= tables(client, "/projects/1/report.html").items()
    assert {"classes.csv", "confusion-matrix.csv"} < found.keys()
    label, *figures = found["shares.csv"][2].values()
    assert (label, list(found["shares.csv"][2])[1:]) == (
        "'@food",
        ["Share", "Share, low", "Share, high"],
    )
    expected = [status["shares"]["@food"][key] for key in ("share", "low", "high")]
    assert list(map(float, figures)) == pytest.approx(expected, abs=1e-4)
    row = tables(client, "/projects/1/queue")["queue.csv"][0]
    assert row["Text"].splitlines() == f"'{long} {texts(60)[int(row['Task'])]}".splitlines()


def test_no_column_of_texts_or_ids_is_offered_to_count_by(tmp_path):
    project = Project(tmp_path, [])
    rows = [{"text": text, "id": n, "year": n % 2} for n, text in enumerate(texts(12) * 3)]
    project.sync([Task(id=number, data=data) for number, data in enumerate(rows)])
    page = lxml.html.fromstring(served(project).get("/projects/1/export").text)
    assert page.xpath("//select[@name='by']/option/@value") == ["", "year"]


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
