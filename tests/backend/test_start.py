"""From a file to a project: what is asked, what is made, and what a later command finds."""

import io
import json
import os
import socket
from datetime import UTC, datetime
from itertools import count
from types import SimpleNamespace

import lxml.html
import pytest

from adaicl_backend import limits
from adaicl_backend.cli import reach
from adaicl_backend.cli.openings import opening_of
from adaicl_backend.errors import AdaICLError
from adaicl_backend.instance.choices import ProjectChoices, propose
from adaicl_backend.instance.draft import draft
from adaicl_backend.instance.folder import Instance, LastRun
from adaicl_backend.instance.projects import StartedProjects
from adaicl_backend.instance.table import read_table
from adaicl_backend.labeling import parse_config
from adaicl_backend.project.backend import Backend
from adaicl_backend.settings import load_settings
from adaicl_backend.studio.records import ProjectInfo
from adaicl_backend.tables.columns import columns_of
from adaicl_backend.tables.layout import Layout
from adaicl_backend.tables.variables import without_copies
from adaicl_backend.tables.writing import format_of, write
from adaicl_backend.web.routes import create_app
from adaicl_backend.web.start.routes import FirstPage
from adaicl_backend.web.start.sign_in import SignIn
from adaicl_core.progress import silent
from tests.backend.fake_studio import Live

LABELS = {"good": "", "bad": ""}
OURS = {"Origin": "http://localhost"}


def rows(size=6, labelled=2, text="review", label="label"):
    return [
        {"n": n, text: f"This is review number {n} of the kettle."}
        | ({label: ["good", "bad"][n % 2] if n < labelled else None} if labelled else {})
        for n in range(size)
    ]


def saved(folder, content, name="reviews.csv"):
    with (path := folder / name).open("wb") as file:
        write(file, format_of(path), columns_of(content), content)
    return path


def proposed(path, made_by=None, size=None, **given):
    return propose(read_table(path, size=size), ProjectChoices(**given), made_by=made_by)


def drafted(*arguments, **given):
    proposal = proposed(*arguments, **given)
    assert not proposal.missing
    return draft(proposal.table, proposal.choices)


def answers(tasks):
    given = (one for task in tasks for one in task.get("annotations", ()))
    return [one["result"][0]["value"]["choices"][0] for one in given]


@pytest.mark.parametrize("ending", ["csv", "xlsx", "json", "jsonl", "parquet"])
def test_every_format_gives_tasks_with_their_columns_and_labels(tmp_path, ending):
    tasks = drafted(saved(tmp_path, rows(), f"reviews.{ending}"), "people").tasks
    assert [(int(t["data"]["n"]), t["data"]["review"]) for t in tasks] == [
        (row["n"], row["review"]) for row in rows()
    ]
    assert answers(tasks) == ["good", "bad"]


def test_a_text_a_line_and_label_studios_own_export(tmp_path):
    (path := tmp_path / "lines.txt").write_text("Fine, thanks\nIt broke\n")
    tasks = drafted(path, labels=LABELS).tasks
    assert [task["data"] for task in tasks] == [{"text": "Fine, thanks"}, {"text": "It broke"}]
    exported = drafted(saved(tmp_path, rows()), "people").tasks
    (path := tmp_path / "export.json").write_text(json.dumps(exported))
    assert drafted(path, "people").tasks == exported


@pytest.mark.parametrize("column", ["Customer's message", "Отзыв", "a.b", "2024", "adaicl_x"])
def test_a_column_of_any_name_is_shown_and_comes_back_alone(tmp_path, column):
    content = rows(labelled=0, text=column)
    made = drafted(saved(tmp_path, content, "a.jsonl"), text=[column], labels=LABELS)
    form, data = parse_config(made.config), made.tasks[0]["data"]
    assert form.fields[0].paths[0].isascii()
    assert form.read_item(data)[0] == (content[0][column],)
    assert without_copies(data) == content[0]
    assert Layout.of(made.config, form).item(content[0]) == (content[0][column],)


def test_a_config_takes_its_columns_in_any_case_and_empty_cells_stay_tasks(tmp_path):
    content = [*rows(labelled=0, text="Text"), {"n": 6, "Text": None}]
    config = draft(*_two_labels(tmp_path)).config.replace("$review", "$text")
    tasks = drafted(saved(tmp_path, content, "a.jsonl"), config=config).tasks
    assert tasks[-1]["data"] == {"n": 6, "text": ""}


def test_a_column_with_the_name_of_a_configs_variable_is_not_overwritten(tmp_path):
    config = draft(*_two_labels(tmp_path)).config
    content = [{"review": "Sehr gut", "english": "Very good"}]
    (task,) = drafted(saved(tmp_path, content), config=config, text=["english"]).tasks
    assert task["data"] == {
        "data.review": "Sehr gut",
        "english": "Very good",
        "review": "Very good",
    }


def _two_labels(folder):
    proposal = proposed(saved(folder, rows(labelled=0)), labels=LABELS)
    return proposal.table, proposal.choices


@pytest.mark.parametrize("column", ["label", "gpt_answer", "verdict"])
def test_labels_count_only_once_people_are_said_to_have_made_them(tmp_path, column):
    path = saved(tmp_path, rows(label=column))
    assert proposed(path, labels=LABELS).missing == [
        f"who made the labels in '{column}' (--made-by, --opinion)"
    ]
    for maker, params in (("model", {"opinions": [column]}), ("unknown", {})):
        made = drafted(path, maker, labels=LABELS)
        assert (answers(made.tasks), made.choices.extra_params) == ([], params)
        assert made.tasks[0]["data"][column] == "good"


def test_a_column_that_only_has_a_models_name_is_not_asked_about(tmp_path):
    content = [row | {"model": "K-200"} for row in rows(labelled=0)]
    assert not proposed(saved(tmp_path, content), labels=LABELS).missing


def test_people_are_not_taken_for_the_makers_of_a_column_named_after_a_model(tmp_path):
    with pytest.raises(AdaICLError, match="--label-column"):
        proposed(saved(tmp_path, rows(label="gpt_answer")), "people", labels=LABELS)


def test_our_own_export_brings_only_peoples_labels(tmp_path):
    sources = ["human", "model"] * 3
    content = [r | {"source": s, "confidence": 1} for r, s in zip(rows(6, 6), sources, strict=True)]
    assert answers(drafted(saved(tmp_path, content)).tasks) == ["good"] * 3


def test_a_header_that_is_guessed_is_shown_first(tmp_path):
    (path := tmp_path / "a.csv").write_text("Antwort\nSehr gut\nEher schlecht\n")
    proposal = proposed(path, labels=LABELS)
    assert (proposal.choices.text, len(proposal.missing)) == (["Antwort"], 1)


def test_a_large_file_is_sampled_and_keeps_its_labels_unless_it_is_counted(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "START_ROWS", 400)
    monkeypatch.setattr(limits, "SAMPLE_ROWS", 50)
    path = saved(tmp_path, rows(500, labelled=20))
    counted = drafted(path, "people", labels=LABELS, count=True).tasks
    assert len(counted) == 50
    assert int(counted[-1]["data"]["n"]) > 400
    tasks = drafted(path, "people", labels=LABELS).tasks
    assert len(answers(tasks)) == 20
    assert len(tasks) == 70 - len(answers(counted))


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"text": ["nothing"]}, "no column 'nothing'"),
        ({"labels": {"good": ""}}, "two labels"),
        ({"labels": {"good": "", "fair": ""}}, "line 3 .*bad"),
        ({"find": "awful"}, "no label 'awful' to find"),
        ({"text": ["review"], "makers": {"review": "model"}}, "both the text and a label"),
    ],
)
def test_a_wrong_choice_is_named(tmp_path, given, cause):
    with pytest.raises(AdaICLError, match=cause):
        drafted(saved(tmp_path, rows()), "people", **{"labels": LABELS} | given)


class Killed(BaseException):
    pass


class EmptyStudio:
    """It can die after any write. Like the real one, it can add annotations one by one."""

    url = "http://studio"

    def __init__(self, dies_at=None):
        self.made, self.held, self._writes, self._dies_at = [], [], count(), dies_at

    def _wrote(self):
        if next(self._writes) == self._dies_at:
            raise Killed

    def projects(self):
        return self.made

    def project(self, project_id):
        return self.made[project_id - 1]

    def create_project(self, title, config, description):
        fields = {"title": title, "description": description, "created_at": datetime.now(UTC)}
        self.made.append(ProjectInfo(id=len(self.made) + 1, label_config=config, **fields))
        self._wrote()
        return self.made[-1]

    def tasks(self, project_id):
        return [task for task in self.held if task.project == project_id]

    def import_tasks(self, project_id, tasks):
        first = len(self.held)
        for n, task in enumerate(tasks, first):
            self.held.append(
                SimpleNamespace(id=n, project=project_id, annotations=[], data=task["data"])
            )
        self._wrote()
        for n, task in enumerate(tasks, first):
            for one in task.get("annotations", ()):
                self.create_annotation(n, one["result"])

    def create_annotation(self, task_id, result, ground_truth=False):
        self.held[task_id].annotations.append(result)
        self._wrote()


def start(folder, studio, *arguments, **given):
    projects = StartedProjects(Instance(folder), studio)
    if started := opening_of(proposed(*arguments, **given))(projects):
        projects.make(started, None, silent)
        started.is_whole, due, started.params_due = True, started.params_due, {}
        projects.save(started)
        return started.id, due
    return None


@pytest.mark.parametrize("dies_at", range(7))
def test_a_start_that_is_cut_short_is_finished_with_nothing_doubled(tmp_path, monkeypatch, dies_at):
    monkeypatch.setattr("adaicl_backend.instance.projects._TASKS_AT_ONCE", 4)
    content = rows(5) * 2
    path, studio = saved(tmp_path, content), EmptyStudio(dies_at)
    with pytest.raises(Killed):
        start(tmp_path, studio, path, "people")
    assert start(tmp_path, studio, path)[0] == len(studio.made) == 1
    assert [(t.data["review"], len(t.annotations)) for t in studio.held] == [
        (row["review"], bool(row["label"])) for row in content
    ]
    assert not list(tmp_path.rglob("*.tasks"))


def test_the_same_rows_and_form_go_on_and_anything_else_is_a_new_project(tmp_path):
    studio, path = EmptyStudio(), saved(tmp_path, rows(labelled=0))
    finding = {"find": "bad", "count": False}
    assert start(tmp_path, studio, path, labels=LABELS) == (1, {})
    moved = saved(tmp_path, rows(labelled=0), "moved.csv")
    assert start(tmp_path, studio, moved, find="bad") == (1, finding)
    assert start(tmp_path, studio, moved, find="bad") == (1, {})
    assert start(tmp_path, studio, path, labels={"new": "", "old": ""})[0] == 2
    assert start(tmp_path, studio, path, labels=LABELS)[0] == 1
    assert start(tmp_path, studio, saved(tmp_path, rows(7, labelled=0))) is None
    studio.made.clear()  # deleted in Label Studio
    assert start(tmp_path, studio, moved) is None


def test_an_earlier_project_finds_only_a_label_that_it_has_today(tmp_path):
    studio, path = EmptyStudio(), saved(tmp_path, rows(labelled=0))
    start(tmp_path, studio, path, labels=LABELS)
    (made,) = studio.made
    studio.made = [
        made.model_copy(update={"label_config": made.label_config.replace("bad", "ill")})
    ]
    with pytest.raises(AdaICLError, match="The labels are 'good', 'ill'"):
        start(tmp_path, studio, path, find="bad")
    assert start(tmp_path, studio, path) == (1, {})
    assert start(tmp_path, studio, path, find="ill") == (1, {"find": "ill", "count": False})


def test_labels_that_turn_out_to_be_a_models_do_not_stay_peoples(tmp_path):
    studio, path = EmptyStudio(), saved(tmp_path, rows())
    assert start(tmp_path, studio, path, "people")[0] == 1
    assert start(tmp_path, studio, path, "model", labels=LABELS)[0] == 2
    assert not any(task.annotations for task in studio.tasks(2))


def test_a_planned_project_is_not_sent_to_another_label_studio(tmp_path):
    table, choices = _two_labels(tmp_path)
    StartedProjects(Instance(tmp_path), EmptyStudio()).add(draft(table, choices), choices)
    (other := EmptyStudio()).url = "http://other"
    assert StartedProjects(Instance(tmp_path), other).listed() == []


@pytest.fixture
def first_page(tmp_path):
    backend = Backend(Live(tmp_path, ["A text."]).services)
    projects = StartedProjects(Instance(tmp_path), EmptyStudio())
    sign_in = SignIn(lambda is_second: "session")
    app = create_app(backend)
    app.register_blueprint(FirstPage(backend, projects, sign_in).blueprint())
    return SimpleNamespace(client=app.test_client(), projects=projects, sign_in=sign_in)


def upload(client, content, name="reviews.csv", headers=OURS):
    data = {"file": (io.BytesIO(content), name)}
    return client.post("/start/upload", data=data, headers=headers, follow_redirects=True)


def form_in(reply, at=1):
    form = lxml.html.fromstring(reply.text).forms[at]
    return {name: [v for n, v in form.form_values() if n == name] for name, _ in form.form_values()}


def test_an_upload_becomes_one_project_once_its_labels_have_a_maker(first_page, tmp_path):
    client, content = first_page.client, saved(tmp_path, rows(text="<b>review</b>")).read_bytes()
    page = upload(client, content, "../../up.csv")
    assert ("<b>review" in page.text, (tmp_path / "upload/_.._up.csv").exists()) == (False, True)
    form = form_in(page) | {"description": ["praise", "", ""]}
    refused = client.post("/start/create", data=form, headers=OURS)
    assert ("Say who made" in refused.text, form_in(refused)) == (True, form)
    for _ in range(2):
        sent = client.post("/start/create", data=form | {"maker-0": "model"}, headers=OURS)
        assert client.get(sent.location).headers["Refresh"]
    (started,) = first_page.projects.listed()
    assert started.params_due == {"opinions": ["label"]}
    assert 'hint="praise"' in started.config

    upload(client, content)
    assert "earlier file" in client.post("/start/create", data=form, headers=OURS).text


def test_an_upload_is_guarded_and_limited(first_page, tmp_path, monkeypatch):
    client = first_page.client
    assert upload(client, b"text\nA", headers={"Origin": "http://other"}).status_code == 403
    monkeypatch.setattr(limits, "UPLOAD_BYTES", 10**6)
    assert "The limit is 1 MB" in client.get("/start").text
    assert upload(client, b"a" * (10**6 + 1)).status_code == 413
    assert not (tmp_path / "upload").exists()
    broken = upload(client, b"no workbook", "a.xlsx")
    assert ("a.xlsx cannot be read" in broken.text, str(tmp_path) in broken.text) == (True, False)


def test_a_file_can_be_read_again_with_no_header(first_page):
    page = upload(first_page.client, b"Sehr gut\nEher schlecht\n")
    form = form_in(page, 0) | {"header_row": "0"}
    again = first_page.client.post("/start/read", data=form, headers=OURS, follow_redirects=True)
    assert ("1 row." in page.text, "2 rows" in again.text) == (True, True)


def test_only_a_link_from_the_command_signs_in(first_page):
    once, lasting = (first_page.sign_in.link("/start", is_lasting) for is_lasting in (False, True))
    links = "/start", "/start?key=", "/start?key=guess", once, once, lasting, lasting
    signs_in = ["Set-Cookie" in first_page.client.get(link).headers for link in links]
    assert signs_in == [False, False, False, True, False, True, True]


def test_a_command_finds_the_instance_that_is_meant(tmp_path, monkeypatch):
    monkeypatch.setenv("ADAICL_DATA_DIR", str(tmp_path))
    demo, own = Instance(tmp_path / "demo"), Instance(tmp_path / "local")
    assert reach.find_instance(load_settings()) is None
    demo.password()
    assert reach.find_instance(load_settings()) == demo
    own.password()
    with socket.create_server(("127.0.0.1", 0)) as listening:
        url = f"http://127.0.0.1:{listening.getsockname()[1]}"
        demo.remember(LastRun(backend_url=url, pid=os.getpid()))
        assert reach.running_backend() == url
    assert reach.find_instance(load_settings()) == own
    with pytest.raises(AdaICLError, match="not running"):
        reach.running_backend()
    monkeypatch.setenv("LABEL_STUDIO_URL", "http://127.0.0.1:1")
    with reach.reached() as settings:
        assert (settings.data_dir, bool(settings.label_studio_api_key)) == (tmp_path, False)
