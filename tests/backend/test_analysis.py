"""A regression on the dashboard, in the report, and from the export with ppi-python."""

import csv
import io
import re
from base64 import b64decode
from pathlib import Path

import lxml.html
import numpy as np
import pytest

from adaicl_backend.cli.analyse import print_analysis
from adaicl_backend.errors import AdaICLError
from adaicl_backend.results.analysis import analysis
from tests.backend.server import Server, choices
from tests.backend.test_import import plan_of, project_of
from tests.fakes import TOPICS, texts, topic_of

FORMULA = "money ~ year + C(speaker)"
SPEAKERS = "Yellen", "<b>Powell</b>"
TEXTS = texts(150) + texts(9)  # with copies


def label_of(task):
    """The model cannot see that later texts about sport are about money."""
    topic = TOPICS[topic_of(TEXTS[task - 1])]
    return "money" if topic == "sport" and task % 10 > 5 else topic


def with_columns(server):
    own = server.studio.texts
    server.studio.fields = {
        t: {"year": str(2010 + t % 10), "speaker": SPEAKERS[t % 7 > 2]} for t in own
    }
    server.send("TASKS_CREATED")
    return server


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """Labels from before the audits, among them and after them, and a skipped audit."""
    server = with_columns(
        Server(tmp_path_factory.mktemp("analysis"), TEXTS, answers=[(20,), (21,)])
    )
    for _ in range(2):
        *drawn, last = server.project.session.audits.draw(25)
        for task in drawn:
            server.write(task, label_of(task))
        server.send("ANNOTATIONS_CREATED")
        server.skip(last)
        server.answer(task := server.head, label_of(task))
    server.figures()
    return server


def page(server, name="results", **asked):
    reply = server.client.get(f"/projects/1/{name}", query_string=asked)
    assert reply.status_code == 200
    return lxml.html.fromstring(reply.text)


def table(page, name):
    (address,) = page.xpath(f"//a[@download='{name}.csv']/@href")
    text = b64decode(address.partition(",")[2]).decode("utf-8-sig")
    return {term: list(map(float, rest)) for term, *rest in list(csv.reader(io.StringIO(text)))[1:]}


def coefficients(server, formula=FORMULA, is_logistic=False):
    return analysis(server.project.session.snapshot, formula, is_logistic).coefficients


@pytest.mark.parametrize("name", ["results", "report.html"])
@pytest.mark.parametrize("kind", [{}, {"logistic": "on"}])
def test_the_dashboard_and_the_report_give_the_coefficients_and_draw_the_trend(server, name, kind):
    found = page(server, name, formula=FORMULA, **kind)
    expected = coefficients(server, is_logistic=bool(kind))
    assert table(found, "coefficients") == {t: pytest.approx(one) for t, one in expected.items()}
    section = found.get_element_by_id("regression")
    (line,) = section.xpath(".//polyline/@points")
    first, *_, last = (1 - float(point.split(",")[1]) / 1000 for point in line.split())
    assert expected["year"].value > 0
    assert last > first
    assert {"2010", "2018"} <= set(section.xpath(".//text/text()"))
    assert not found.xpath("//b[text()='Powell']")


def test_the_terminal_gives_each_term_as_it_is_spelled(server, capsys):
    print_analysis(analysis(server.project.session.snapshot, "money ~ C(speaker, Yellen)", False))
    printed = capsys.readouterr().out
    assert re.search(r"C\(speaker\)\[T.<b>Powell</b>\].* -?0.\d+ to -?0.\d+", printed)
    assert "on all 159 tasks" in printed
    print(printed)


def test_counting_by_a_column_of_numbers_draws_each_trend(server):
    slopes = table(page(server, by="Year"), "trends")
    assert list(slopes) == list(TOPICS)
    assert slopes["money"] == pytest.approx(coefficients(server, "money ~ year")["year"])
    assert table(page(server, "report.html", by="year"), "trends") == slopes
    assert not page(server, by="speaker").xpath("//*[@id='trends']")


def test_a_fault_in_the_formula_stands_beside_it(server):
    section = page(server, formula="money ~ <i>yaer").get_element_by_id("regression")
    assert section.xpath(".//input[@name='formula']/@value") == ["money ~ <i>yaer"]
    assert "no column '<i>yaer'" in section.text_content()
    assert "The columns are year, speaker." in section.text_content()


def test_the_manuals_recipe_gives_our_coefficients(server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("labelled.csv").write_bytes(
        server.post("/projects/1/download", data={"format": "csv"}).data
    )
    manual = (Path(__file__).parents[2] / "docs" / "analyse.md").read_text(encoding="utf-8")
    (recipe,) = re.findall("```python\n(.*?)```", manual, re.DOTALL)
    exec(recipe.replace("Hawkish", "money"), theirs := {})
    ours = np.array(list(coefficients(server).values()))
    assert theirs["values"] == pytest.approx(ours[:, 0], rel=1e-3)
    assert theirs["high"] - theirs["low"] == pytest.approx(ours[:, 2] - ours[:, 1], rel=0.5)


def test_the_export_has_each_chance_and_no_prediction_that_knew_its_label(server):
    rows, audits = server.export(), server.project.session.study.records.audits
    labelled = {task: row for task, row in rows.items() if row["label_weight"] is not None}
    chances = [row["inclusion_probability"] for row in rows.values()]
    assert all(0 < one <= 1 for one in chances)
    assert sum(chances) == pytest.approx(len(labelled), abs=0.01)
    assert (rows[20]["inclusion_probability"], rows[20]["label_weight"]) == (1, 1)
    for task in (task for task in audits if task in labelled and 9 < task <= 150):
        even = 50 / len(TEXTS)
        assert rows[task]["inclusion_probability"] == pytest.approx(even / audits[task].weight, 0.3)
    # Nothing but their own labels says that these are about money.
    hidden = [
        row for row in labelled.values() if "sport" in row["text"] and row["label"] == "money"
    ]
    assert hidden
    assert max(row["prediction.money"] for row in hidden) < 0.8
    for first in range(1, 10):
        assert rows[first]["prediction.money"] == rows[first + 150]["prediction.money"]


def test_an_import_of_the_export_leaves_its_chances_behind(server, tmp_path):
    reply = server.post("/projects/1/download", data={"format": "csv"})
    (path := tmp_path / "labelled.csv").write_bytes(reply.data)
    first, *_ = plan_of(project_of([], server.project.session.form), path).tasks
    assert first["data"].keys() == {"id", "text", "year", "speaker"}


def test_it_needs_audits_or_every_label(tmp_path):
    server = with_columns(Server(tmp_path, TEXTS[:30], answers=[(t,) for t in range(2, 31)]))
    server.configure(choices(*TOPICS, attributes='choice="multiple"'))
    server.figures()
    with pytest.raises(AdaICLError, match="needs 10 audits, and the project has none"):
        coefficients(server)
    assert "inclusion_probability" not in server.export()[1]
    server.answer(1)
    server.studio.fields[30]["year"] = ""
    server.send("TASKS_CREATED")
    server.figures()
    tasks = np.arange(1, 30)
    slope, _ = np.polyfit(tasks % 10, tasks % 3 == 2, 1)
    found = analysis(server.project.session.snapshot, "money ~ year", False)
    assert (found.tasks, found.left_out, found.audits) == (29, 1, 0)
    assert found.coefficients["year"] == pytest.approx([slope] * 3)
    assert len(set(coefficients(server, is_logistic=True)["year"])) == 1


def test_a_task_outside_the_working_set_has_its_prediction_too(tmp_path):
    server = with_columns(Server(tmp_path, texts(330), working_set=200))
    for task in server.project.session.audits.draw(20):
        server.write(task)
    server.send("ANNOTATIONS_CREATED")
    server.figures()
    assert server.project.session.study.review.evidence.design.unread
    for row in server.export().values():
        assert row[f"prediction.{TOPICS[topic_of(row['text'])]}"] > 0.5
    assert coefficients(server, "money ~ 1")["Intercept"].holds(1 / 3)
