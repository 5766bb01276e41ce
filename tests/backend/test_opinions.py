"""A column of a model's answers, from a project's tasks to a saved labeller."""

import time

import pytest

from adaicl_backend.chat.prompt import ChatPrompts
from adaicl_backend.cli.predict import run as predict
from adaicl_backend.errors import AdaICLError
from adaicl_backend.labeling.opinions import column_source
from adaicl_backend.predicting import saved_labeller
from adaicl_backend.predicting.save import labeller_files
from adaicl_backend.project.learning import columns
from adaicl_backend.tables.labelled import load_dataset
from adaicl_core.estimators.classes import Classifier
from adaicl_core.saved import write_folder
from tests.backend.server import Server, choices
from tests.backend.test_files import read, written
from tests.fakes import TOPICS, FakeEmbedder, FakeEncoder, FakeModel

TEXTS = [f"note {number}" for number in range(90)]  # of which our own models know nothing
TRUTH = {task: TOPICS[task % 3] for task in range(1, len(TEXTS) + 1)}
SAID = {task: f"{label.upper()} - it is about that." for task, label in TRUTH.items()}
SAID |= {1: "Sorry, I cannot say.", 2: ""}


def project(folder, field="bot", said=SAID, **params):
    server = Server(folder, TEXTS, params, audit_share=1)
    server.studio.fields = {task: {field: one} for task, one in said.items()}
    server.send("TASKS_CREATED")
    return server


def label(server, count):
    for _ in range(count):
        task, _ = server.serve()
        server.answer(task, TRUTH[task])
    return server


def right(server):
    rows = [row for row in server.export().values() if row["source"] == "model"]
    return sum(row["label"] == TRUTH[row["id"]] for row in rows) / len(rows)


def say(server, column, maker):
    return server.post("/projects/1/maker", data={"column": column, "maker": maker})


@pytest.fixture(scope="module")
def labelled(tmp_path_factory):
    return label(project(tmp_path_factory.mktemp("labelled"), "Bot", opinions=["bot"]), 42)


def test_a_column_prefills_from_the_first_task_and_is_no_label(tmp_path):
    server = project(tmp_path, opinions=["bot"])
    status = server.figures()
    assert status["opinions"] == [{"source": "bot", "answered": 88, "unreadable": 1, "empty": 1}]
    assert (status["labelled"], status["warnings"], status["shares"]) == (0, [], None)
    assert right(server) > 0.55 > right(project(tmp_path / "plain"))
    assert "For 1 more, its answer names no label" in server.client.get("/projects/1").text


def test_the_dashboard_and_the_report_compare_the_sources(labelled):
    bot, model = labelled.figures()["comparison"]
    assert (bot["source"], bot["accuracy"]["estimate"]) == ("bot", pytest.approx(1, abs=0.03))
    assert model["lead"]["low"] > 0
    for page in ("results", "report.html"):
        text = labelled.client.get(f"/projects/1/{page}").text
        assert "Our suggestions are right more often than “<bdi>language model" in text
        assert "cannot yet tell “<bdi>bot" in text
    assert "another model's answers, “bot”, for 88 tasks" in labelled.methods()


def test_a_saved_labeller_uses_the_column_and_says_what_it_loses(
    labelled, tmp_path, monkeypatch, capsys, tiny_embedder
):
    models = FakeEmbedder(), FakeModel(), FakeEncoder()
    monkeypatch.setattr(saved_labeller, "configured", lambda settings: models)
    write_folder(folder := tmp_path / "labeller", labeller_files(labelled.project.session)[0])
    assert "By the audits, their accuracy is" in (folder / "README.md").read_text()

    def labels(rows):
        predict(folder, [written(tmp_path / "in.jsonl", rows)], tmp_path / "out.jsonl", fast=True)
        return [row["label"] for row in read(tmp_path / "out.jsonl")], capsys.readouterr().err

    new = [{"text": f"new {task}", "BOT": said} for task, said in SAID.items()]
    found, told = labels(new)
    assert found[2:] == list(TRUTH.values())[2:]
    assert "2 row(s) have no answer in 'bot'" in told
    fits, fit = [], Classifier.fit
    monkeypatch.setattr(Classifier, "fit", lambda *known: fits.append(1) or fit(*known))
    counts = [labels(rows) and len(fits) for rows in (new, new * 10)]
    assert counts[1] == 2 * counts[0]  # however many chunks there are
    found, told = labels([{"text": row["text"]} for row in new])
    assert found[2:] != list(TRUTH.values())[2:]
    assert "has no column 'bot'" in told
    assert "of the suggestions change without it" in told


def test_the_dashboard_asks_who_made_a_field_and_the_answer_lasts(tmp_path):
    server = project(tmp_path, "gpt4 <b>")
    (hint,) = server.figures()["warnings"]
    assert '{"opinions": ["gpt4 <b>"]}' in hint
    assert "adaicl import" not in hint
    assert (
        "Did people or a model make “<bdi>gpt4 &lt;b&gt;" in server.client.get("/projects/1").text
    )
    say(server, "gpt4 <b>", "model")
    status = server.restart().figures()
    assert (status["label_field"], status["opinions"][0]["answered"]) == (None, 88)
    say(server, "gpt4 <b>", "neither")
    status = server.figures()
    assert (status["label_field"], status["opinions"]) == (None, [])


def test_peoples_labels_are_imported(tmp_path):
    server = project(tmp_path, "Kind", {1: "food", 2: "Sport"})
    assert "`adaicl import 1 --label-column Kind`" in server.figures()["label_field"]["hint"]
    say(server, "Kind", "people")
    while "Labelled 2 tasks" not in (page := server.client.get("/projects/1").text):
        assert "<progress" in page
        time.sleep(0.01)
    status = server.sync().work().figures()
    assert (status["labelled"], status["label_field"]) == (2, None)


def test_the_column_follows_an_edit_and_a_renaming(tmp_path):
    server = project(tmp_path, opinions=["bot"])
    server.studio.fields[1] = {"bot": "Food"}
    server.configure(
        choices("sport", "money", "meals"), opinions=["bot"], renamed={"food": "meals"}
    )
    assert server.figures()["opinions"][0]["answered"] == 89


def test_a_column_that_annotators_see_is_not_used(tmp_path):
    server = project(tmp_path, opinions=["Bot"])
    server.configure('<Header value="It says $bot"/>', choices(*TOPICS))
    assert not server.status.opinions
    assert "shows the field 'Bot'" in server.status.warnings[0]
    server.configure(choices(*TOPICS))
    assert (server.status.opinions[0].answered, server.status.warnings) == (88, [])


def test_a_column_is_read_once_and_keeps_no_webhook_waiting(tmp_path, monkeypatch):
    server, locked = project(tmp_path, opinions=["bot"]), []

    def watched(*parts):
        locked.append(server.project._sessions._lock.locked())
        return column_source(*parts)

    monkeypatch.setattr(columns, "column_source", watched)
    server.add_tasks(["one more"])
    server.sync()
    assert locked == [False]


def test_both_a_column_and_a_chat_model_can_tell_the_sides_of_a_pair(tmp_path):
    server = Server(tmp_path, TEXTS[:3], {"opinions": ["bot"]})
    said = {1: "A", 2: "B - it is shorter.", 3: "Right"}
    server.studio.fields = {task: {"bot": one, "more": "else"} for task, one in said.items()}
    server.configure('<Text name="more" value="$more"/><Pairwise name="p" toName="more,text"/>')
    study = server.project.session.study
    assert list(study.answer_sources["bot"].answers(False).values()) == [0, 1, 1]
    assert "right: note 0\nleft: else" in ChatPrompts(study, 0).prompt(("note 0", "else"), [], 99)


@pytest.mark.parametrize(
    ("said", "warning"), [({}, "No task has an answer"), ({1: "maybe"}, "names a label")]
)
def test_a_column_that_gives_nothing_is_named(tmp_path, said, warning):
    (found,) = project(tmp_path, said=said, opinions=["bot"]).figures()["warnings"]
    assert warning in found


def test_the_simulator_never_reads_the_column_as_text(tmp_path):
    rows = [{"text": "a", "bot": "YES!", "label": "yes"}, {"text": "b", "bot": "?", "label": "no"}]
    dataset = load_dataset(file := written(tmp_path / "a.jsonl", rows), opinions=["Bot"])
    assert list(dataset.pool.items.values()) == [("a",), ("b",)]
    assert dataset.opinions[0].counted([("a",), ("b",)]) == ("Bot", 1, 1, 0)
    for column in ("label", "other"):
        with pytest.raises(AdaICLError, match=f"has no column '{column}'"):
            load_dataset(file, opinions=[column])
