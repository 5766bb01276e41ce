"""What `adaicl import` plans, and when it stops."""

import pytest

from adaicl_backend.cli.import_labels import check_makers, describe
from adaicl_backend.errors import AdaICLError
from adaicl_backend.importing import plan as reasons
from adaicl_backend.importing.run import ImportRequest, make_plan, read_labels
from adaicl_backend.labeling import parse_config
from adaicl_backend.project.sync.fetch import Fetched
from adaicl_backend.results.labels import Labels
from adaicl_backend.results.table import lines
from adaicl_backend.settings import ProjectSettings
from adaicl_backend.studio.records import Annotation, Task
from adaicl_core.progress import silent
from tests.backend.fake_studio import THEN
from tests.backend.harness import CONFIG, Project
from tests.fakes import texts
from tests.kinds import KINDS

FORM = parse_config(CONFIG)


def project_of(rows, form=FORM, **results):
    """`results` are people's annotations, by "task" and its number."""
    tasks = [Task(id=number, data=data) for number, data in enumerate(rows, 1)]
    for task in tasks:
        if result := results.get(f"task{task.id}"):
            task.annotations.append(Annotation(id=1, task=task.id, updated_at=THEN, result=result))
    return Fetched(ProjectSettings(), form, tasks, frozenset())


def result(label):
    return FORM.result({"topic": label}, ("",))


def planned(tmp_path, project, content, label_column=None, id_column=None):
    (path := tmp_path / "labels.csv").write_text(content, encoding="utf-8")
    return plan_of(project, path, label_column, id_column)


def plan_of(project, *arguments):
    request = ImportRequest(*arguments)
    return make_plan(project, read_labels(project, request), request)


def test_rows_label_their_tasks_or_are_added_and_no_answer_is_overwritten(tmp_path):
    rows = [{"text": text} for text in ("café  au lait", "b", "c", "d", "café au lait")]
    project = project_of(rows, task2=result(0), task3=result(0))
    cells = ["cafe\u0301 au lait;FOOD;", "b;sport;", "c;money;", "d;food;", "d;money;", "e;food;7"]
    plan = planned(tmp_path, project, "\n".join(["Mine", "Text;Label;n", *cells, "f;;"]))
    assert plan.annotations == {1: result(2), 5: result(2)}
    (added,) = plan.tasks
    assert (added["data"]["text"], added["data"]["n"]) == ("e", "7")
    assert added["annotations"] == [{"result": result(2), "id": 1, "ground_truth": False}]
    assert {reason: len(places) for reason, places in plan.left.items()} == {
        reasons.SAME: 1,
        reasons.OTHER_ANSWER: 1,
        reasons.CONFLICTING: 2,
        reasons.NO_LABEL: 1,
    }
    assert "2 task(s) will get a label." in describe(plan)


def test_an_id_column_is_a_field_of_the_tasks_or_their_own_id(tmp_path):
    project = project_of([{"text": "a", "ref": 70}, {"text": "b", "ref": 71}])
    for content, column in [("ref,label\n71.0,food", "REF"), ("id,label\n2,food", "id")]:
        assert planned(tmp_path, project, content, id_column=column).annotations == {2: result(2)}


def test_labels_can_come_from_the_tasks_own_data():
    project = project_of([{"text": "a", "kind": "money"}, {"text": "b", "kind": ""}, {"text": "c"}])
    plan = plan_of(project, None, "kind")
    assert (plan.annotations, plan.tasks) == ({1: result(1)}, [])


@pytest.mark.parametrize(
    ("content", "id_column", "cause"),
    [
        ("text,label\na,news", None, 'line 2 has the label "news"'),
        ("body,label\na,food", None, "no column 'text'.*--id-column"),
        ("text,label\na,food", "ref", "no column 'ref'"),
        ("ref,label\n1,food", "ref", "tasks have no field 'ref'"),
        ("id,text,label\n1,b,food", "id", "has the id of task 1, and another text"),
    ],
)
def test_a_file_that_does_not_fit_is_refused_whole(tmp_path, content, id_column, cause):
    with pytest.raises(AdaICLError, match=cause):
        planned(tmp_path, project_of([{"text": "a"}]), content, id_column=id_column)


@pytest.mark.parametrize("ending", ["csv", "xlsx", "parquet"])
@pytest.mark.parametrize("kind", KINDS.values(), ids=KINDS)
def test_an_export_brings_back_what_people_answered_and_no_suggestion(tmp_path, kind, ending):
    source = Project(tmp_path, texts(6), config=kind.config)
    for task, text in enumerate(texts(3)):
        source.answer(task, kind.truth(text))
    labels = Labels(source.work().session)
    (path := tmp_path / f"a.{ending}").write_bytes(
        b"".join(lines(labels, labels.each(silent), ending))
    )
    plan = plan_of(project_of([], source.form), path)
    assert all(task["data"].keys() == {"id", *kind.data("?")} for task in plan.tasks)
    items = [source.form.read_item(task["data"])[0] for task in plan.tasks]
    assert items == list(map(kind.item, texts(3)))
    results = [task["annotations"][0]["result"] for task in plan.tasks]
    answers = map(source.form.driver.answer, results, items)
    assert list(answers) == list(map(kind.truth, texts(3)))


@pytest.mark.parametrize("in_file", ["'@name", "''@name", "@name"])
def test_a_text_matches_its_task_with_or_without_a_guard(tmp_path, in_file):
    plan = planned(tmp_path, project_of([{"text": "'@name"}]), f"text,label\n{in_file},food")
    assert (list(plan.annotations), plan.tasks) == ([1], [])


@pytest.mark.parametrize(
    ("name", "content", "column", "said", "goes_on"),
    [
        ("a.csv", "text,label,email\na,food,b", None, None, True),
        ("a.csv", "text,label\na,food", None, "model", False),
        ("a.csv", "text,ChatGPT\na,food", "ChatGPT", None, False),
        ("a.csv", "text,aiLabel\na,food", "aiLabel", None, False),
        ("a.csv", "text,label,confidence\na,food,0.9", None, None, False),
        ("a.csv", "text,label,source\na,food,model", None, None, False),
        ("predictions.csv", "text,label\na,food", None, None, False),
        ("predictions.csv", "text,label\na,food", None, "people", True),
    ],
)
def test_a_models_labels_are_not_imported(
    tmp_path, monkeypatch, name, content, column, said, goes_on
):
    (tmp_path / name).write_text(content)
    labels = read_labels(project_of([]), ImportRequest(tmp_path / name, column))
    monkeypatch.setattr("typer.confirm", lambda *_: said == "people")
    lines = check_makers(labels, column, may_ask=bool(said))
    if goes_on:
        assert "people's answers" in list(lines)[-1]
    else:
        with pytest.raises(AdaICLError, match="A model's labels cannot be imported"):
            list(lines)
