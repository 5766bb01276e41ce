"""Finding, counting and accepting in a project, with stand-in models and no Label Studio."""

import lxml.html
import pytest

from adaicl_backend.errors import AdaICLError
from adaicl_backend.project.sync.annotations import Change
from adaicl_backend.results.labels import Labels
from adaicl_backend.studio.records import Task
from adaicl_core.progress import silent
from tests.backend.harness import Project, exported
from tests.backend.test_dashboard import OWN_PAGE, part, served
from tests.fakes import texts, topic_of
from tests.kinds import KINDS

# One in twenty is about food.
SKEWED = [f"{'food' if n % 20 == 7 else ('sport', 'money')[n % 2]} note {n}" for n in range(300)]


def status(project, query=""):
    return served(project).get(f"/api/projects/1/status{query}").json


def read_next(project, count):
    for _ in range(count):
        project.session.draw_due_audit()
        task = project.session.ranking().best[0]
        project.session.mark_served(task)
        project.answer(task)


def audit(project, count):
    for task in project.work().session.audits.draw(count):
        project.answer(task)


def choose(project, **form):
    return served(project).post("/projects/1/goal", data=form, headers=OWN_PAGE)


def test_a_search_reads_the_whole_project_and_starts_from_no_labels(tmp_path):
    project = Project(tmp_path, SKEWED, find="FOOD", working_set=200).work()
    assert [SKEWED[task][:4] for task in project.best[:15]] == ["food"] * 15
    assert (status(project)["found"], status(project)["recall"]) == (0, None)


def test_a_search_stops_by_the_test_and_stays_stopped(tmp_path):
    project = Project(tmp_path, SKEWED[:100], find="food", recall_target=0.7).work()
    read_next(project, 10)
    early = status(project)
    assert (early["found"], early["advice"]["action"], early["audits"]) == (5, "go on", [])
    assert early["recall"]["low"] < 0.3 < early["recall"]["estimate"]
    read_next(project, 72)
    late = status(project)
    assert (late["advice"]["action"], late["recall"]["low"] >= 0.7) == ("stop", True)
    assert late["found_curve"][:6] == [1, 2, 3, 4, 5, 5]
    project.answer(project.best[0], 2)
    assert status(project)["advice"]["action"] == "stop"


def test_labels_from_any_other_order_prove_no_recall(tmp_path):
    project = Project(tmp_path, SKEWED, find="food").work()
    for task in [7, *(task for task in range(300) if task % 20 != 7)]:
        project.answer(task)
    assert status(project)["advice"]["action"] == "go on"
    assert status(project)["recall"]["low"] <= 1 / 15


def test_an_import_is_covered_by_no_earlier_search_or_audit(tmp_path):
    project = Project(tmp_path, SKEWED[:100], find="food", recall_target=0.7).work()
    read_next(project, 70)
    audit(project, 3)
    assert (status(project)["advice"]["action"], status(project)["warnings"]) == ("stop", [])
    annotations = project.snapshot.answers.annotations
    project.load(SKEWED[:104], [Change(tuple(annotations))])
    assert status(project)["advice"]["action"] == "go on"
    assert "since the import of 4 tasks" in status(project)["warnings"][0]


def test_an_unknown_label_is_refused_with_the_known_ones(tmp_path):
    with pytest.raises(AdaICLError, match=r"no label 'fod'.*: 'sport', 'money', 'food'$"):
        Project(tmp_path, [], find="fod").form.checked()
    with pytest.raises(AdaICLError, match="Finding needs Choices or a Taxonomy"):
        Project(tmp_path, [], config=KINDS["spans"].config, find="a")


def test_a_goal_from_the_dashboard_holds_until_the_params_name_another(tmp_path):
    project = Project(tmp_path, SKEWED[:60])
    assert choose(project, job="find", find="food", recall="80").status_code == 303
    assert "“food” come first, and none is found" in part(served(project), "advice")
    assert SKEWED[project.best[0]].startswith("food")
    assert Project(tmp_path, []).session.study.goal.recall_target == 0.8
    assert Project(tmp_path, [], count=True).session.study.goal.job == "count"
    for wrong in ({"job": "rest"}, {"job": "find", "find": "x"}, {"job": "label", "error": "0"}):
        assert choose(project, **wrong).status_code in (400, 409)


def test_a_rare_class_is_named_and_the_search_is_suggested(tmp_path):
    project = Project(tmp_path, SKEWED)
    audit(project, 60)
    assert status(project)["rare"] == ["food"]
    assert "“food” seems to be rare" in part(served(project), "rare")


def test_a_count_makes_every_task_an_audit_and_is_exact_at_the_end(tmp_path):
    project = Project(tmp_path, texts(45), count=True).work()
    assert status(project)["advice"]["more_labels"] == 10
    read_next(project, 12)
    assert status(project)["estimate"]["audited"] == 12
    assert all(one["low"] <= 1 / 3 <= one["high"] for one in status(project)["shares"].values())
    read_next(project, 33)
    assert status(project)["shares"]["food"] == dict.fromkeys(("share", "low", "high"), 1 / 3)


def test_shares_by_a_column_cover_tasks_beyond_the_working_set(tmp_path):
    project = Project(tmp_path, [], working_set=200)
    years = [{"text": text, "Year": 2020.0 + bool(topic_of(text))} for text in texts(600)]
    project.sync([Task(id=number, data=data) for number, data in enumerate(years)])
    audit(project, 60)
    groups = status(project, "?by=year")["shares_by"]
    assert [(name, one["tasks"]) for name, one in groups.items()] == [("2020", 200), ("2021", 400)]
    assert groups["2020"]["shares"]["sport"]["low"] > 0.7
    assert groups["2021"]["shares"]["food"]["share"] == pytest.approx(0.5, abs=0.1)
    assert "2021" in part(served(project), "groups", "/projects/1/results?by=Year")
    assert status(project, "?by=age")["error"].endswith("The columns are: text, Year.")
    assert "600 different values" in status(project, "?by=text")["error"]


def test_suggestions_are_accepted_once_the_audits_bound_their_error(tmp_path):
    project = Project(tmp_path, texts(300), max_error=0.1)
    audit(project, 10)
    assert status(project)["accepted"]["more_audits"] >= 19
    assert {row["source"] for row in exported(project, max_error=0.1)} == {"human", None}
    audit(project, 70)
    accepted, labels = status(project)["accepted"], Labels(project.session, max_error=0.1)
    through = [task.id for task in labels.each(silent) if task.verdicts[0].source == "model"]
    assert len(through) == accepted["tasks"] > 200
    assert f"{len(through)} suggestions are accepted" in labels.with_notes("")
    assert set(through) & set(project.best) <= project.session.audits.pending().keys()


def test_the_report_is_one_page_with_the_figures_in_which_names_stay_text(tmp_path):
    config = KINDS["single"].config.replace("food", "$food &lt;i&gt; 食$")
    project = Project(tmp_path, texts(60), config=config, descriptions={"money": "<b>Cash"})
    audit(project, 20)
    reply = served(project).get("/projects/1/report.html")
    page = lxml.html.fromstring(reply.data)
    text = " ".join(page.text_content().split())
    for words in (
        "$food <i> 食$",
        "<b>Cash",
        "Confusion matrix",
        "Of 20 audits drawn",
        "fake-model",
    ):
        assert words in text
    assert page.xpath("//svg")
    assert all(link.startswith("data:") for _, _, link, _ in page.iterlinks())


@pytest.mark.parametrize("kind", KINDS.values(), ids=KINDS)
def test_every_kind_has_a_report_that_says_what_it_leaves_out(tmp_path, kind):
    project = Project(tmp_path, texts(30), config=kind.config)
    assert served(project).get("/projects/1/report.html").status_code == 200
    for task in project.session.audits.draw(10):
        project.answer(task, kind.truth(project.tasks[task].data["text"]))
    client, has_classes = served(project), bool(project.form.driver.class_names)
    assert ("are left out" in client.get("/projects/1/report.html").text) != has_classes
    assert ("are left out" in part(client, "left-out", "/projects/1/results")) != has_classes
    assert bool(client.get("/api/projects/1/status").json["shares"]) == has_classes
