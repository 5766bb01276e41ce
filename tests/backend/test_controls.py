"""The contract that every control keeps, in a project and in a file, and what counts as a label."""

import csv
import json

import pytest

from adaicl_backend.labeling import MisfitError, parse_config
from adaicl_backend.project.queue.worker import QueueWorker
from adaicl_backend.project.status import describe
from adaicl_backend.runtime.scheduler import Urgency
from adaicl_backend.studio.records import Task
from adaicl_backend.tables.labelled import load_dataset
from adaicl_core.questions.prompting import ReadingLimits
from adaicl_core.types import Span
from tests.backend.harness import QUEUE_ROW, Project, config
from tests.fakes import texts
from tests.kinds import KINDS

each_kind = pytest.mark.parametrize("kind", KINDS.values(), ids=KINDS)


def status(project):
    queue = QueueWorker(project.services, None, None, None, None)
    return describe([project.session], queue, None, [], False, project.services)


@each_kind
def test_a_project_is_ordered_and_prefilled_with_no_wait(tmp_path, kind):
    project = Project(tmp_path, texts(60), config=kind.config, deadline_seconds=0).work()
    right = []
    for _ in range(24):
        head = project.best[0]
        text = project.tasks[head].data["text"]
        guess = project.form.driver.answer(project.suggest(head).result, kind.item(text))
        right.append((guess, kind.truth(text)))
        project.session.mark_served(head)
        project.answer(head, kind.truth(text))
        project.work(Urgency.QUEUE, Urgency.NEXT_TASK)
    assert project.form.driver.question.score(*zip(*right[-9:], strict=True)) > 0.75
    assert (project.ranking.labelled, len(project.best)) == (24, 36)
    assert project.session.is_read()


@each_kind
@pytest.mark.parametrize(
    "value",
    [
        None,
        {},
        {"choices": "sport", "taxonomy": ["sport"], "rating": 6, "number": "1", "text": [1]},
        {"choices": ["cars"], "taxonomy": [["sport"]], "rating": True, "number": 1e999, "text": 1},
    ],
)
def test_an_annotation_of_another_shape_is_skipped_and_counted(tmp_path, kind, value):
    project = Project(tmp_path, texts(3), config=kind.config).work()
    project.answer(1, result=[{"from_name": "answer", "value": value}])
    project.answer(2, result=[{"from_name": "renamed", "value": {"choices": ["sport"]}}])
    found = status(project)
    assert (project.snapshot.study.learner.labels, found.misfits) == ({}, 2)
    assert [problem.task for problem in found.problems if "skipped" in problem.message] == [1, 2]


@each_kind
@pytest.mark.parametrize("ending", ["json", "csv"])
def test_label_studios_exports_give_the_answers_back(tmp_path, kind, ending):
    control, path = parse_config(kind.config).driver.control, tmp_path / f"export.{ending}"
    results = {text: control.result(kind.truth(text), kind.item(text)) for text in texts(6)}
    with path.open("w", newline="") as file:
        if ending == "json":
            tasks = [
                {"data": kind.data(t), "annotations": [{"result": r}]} for t, r in results.items()
            ]
            json.dump(tasks, file)
        else:
            cells = {text: [one["value"] for one in result] for text, result in results.items()}
            flat = {t: v[0] if control.kind == "textarea" else v for t, v in cells.items()}
            rows = [kind.data(text) | {"answer": value} for text, value in flat.items()]
            written = ([c if type(c) is str else json.dumps(c) for c in r.values()] for r in rows)
            csv.writer(file).writerows([rows[0], *written])
    (tmp_path / "config.xml").write_text(kind.config)
    labels = load_dataset(path, None, tmp_path / "config.xml").pool.labels
    assert list(labels.values()) == list(map(kind.truth, results))


@pytest.mark.parametrize(
    ("kind", "cells", "answer"),
    [
        ("multiple", [["food", "sport"], "Sport; food", "sport,food", '["sport", "food"]'], (0, 2)),
        ("multiple", [[], "[]"], ()),
        ("taxonomy", [["talk", "food"], [["talk", "food"]], "Talk > food", ["talk/food"]], (7,)),
        ("taxonomy", [[["news"], ["talk", "food"]], "news; talk / food"], (0, 7)),
        ("open number", [2.5, " 2.5", "2,5"], 2.5),
        ("text", [42, "42", ["42"]], "42"),
        ("text", ['{"a": [1]}'], '{"a": [1]}'),
        ("spans", [[{"start": 1, "end": 3, "label": "B"}], [[0, 4, "b"]]], (Span(1, 3, 1),)),
    ],
)
def test_an_answer_as_people_write_it_in_a_file(tmp_path, kind, cells, answer):
    path = tmp_path / "rows.json"
    path.write_text(json.dumps([{"text": " é😀 x", "label": cell} for cell in cells]))
    (tmp_path / "config.xml").write_text(KINDS[kind].config)
    labels = load_dataset(path, None, tmp_path / "config.xml").pool.labels
    assert list(labels.values()) == [answer] * len(cells)


@pytest.mark.parametrize("span", [{"start": 3, "end": 7, "text": "Köln"}, {"start": 2, "end": 9}])
def test_a_span_that_is_not_where_it_says_does_not_fit(span):
    control = parse_config(KINDS["spans"].config).driver.control
    with pytest.raises(MisfitError, match="not at that place"):
        control.answer([span | {"labels": ["a"]}], ("😀 Köln!",))


@pytest.mark.parametrize("kind", ["multiple", "spans"])
@pytest.mark.parametrize(
    ("fields", "labels"),
    [
        ({}, [()]),
        ({"parent_prediction": QUEUE_ROW + 1, "updated_by": 1}, [()]),
        ({"parent_prediction": QUEUE_ROW + 1}, []),
        ({"parent_prediction": QUEUE_ROW, "lead_time": 4.2}, [()]),
        ({"parent_prediction": QUEUE_ROW}, []),
        ({"was_cancelled": True}, []),
    ],
)
def test_none_of_these_is_a_label_unless_copied_from_a_queue_row(tmp_path, kind, fields, labels):
    project = Project(tmp_path, texts(3), config=KINDS[kind].config).work()
    project.answer(0, result=[], **fields)
    assert list(project.snapshot.study.learner.labels.values()) == labels


@pytest.mark.parametrize(
    ("labels", "ground_truth", "counts"),
    [
        ([0, 1, 1], 0, [0]),
        ([1, 1, 2], None, [1]),
        ([0, 1, 2], None, []),
        ([1, 0, 1, 0, 2], None, []),
    ],
)
def test_ground_truth_then_the_majority_and_no_tie(tmp_path, labels, ground_truth, counts):
    project = Project(tmp_path, texts(3)).work()
    for number, label in enumerate(labels):
        project.answer(0, label, ground_truth=number == ground_truth)
    assert list(project.snapshot.study.learner.labels.values()) == counts


def test_every_control_learns_from_one_annotation(tmp_path):
    kinds = {name: KINDS[name] for name in ("rating", "single", "spans", "text")}
    controls = (kind.control.replace('"answer"', f'"{name}"') for name, kind in kinds.items())
    chosen = {"control": "single", "write": ["text"]}
    project = Project(tmp_path, texts(40), config=config(*controls), **chosen).work()

    def result(task):
        text = project.tasks[task].data["text"]
        return project.form.result({name: one.truth(text) for name, one in kinds.items()}, (text,))

    for task in range(30):
        project.answer(task, result=result(task))
    assert project.work().suggest(31).result == result(31)
    assert status(project).controls == ["single", "rating", "spans", "text"]


def test_writing_runs_ahead_for_the_head_and_nobody_waits_for_the_rest(tmp_path):
    project = Project(tmp_path, texts(30), config=KINDS["text"].config, deadline_seconds=0)
    project.work(Urgency.QUEUE, Urgency.NEXT_TASK)
    assert project.suggest(project.best[0]).result
    assert not project.suggest(project.best[-1]).result
    assert len(project.model.seen) == 3
    assert project.session.suggest([Task(id=99, data={"text": "food abroad"})])[0].result


@pytest.mark.parametrize("kind", ["text", "spans"])
def test_dear_readings_stop_at_a_limit_and_the_rest_is_still_queued(tmp_path, monkeypatch, kind):
    monkeypatch.setattr("adaicl_core.questions.prompting._WRITING_LIMITS", ReadingLimits(20, 20, 8))
    monkeypatch.setattr("adaicl_backend.project.learning.pool_builder._MOST_TABLE_BYTES", 20)
    project = Project(tmp_path, texts(100), config=KINDS[kind].config).work()
    assert project.session.is_read()
    assert len(project.snapshot.study.learner.pool) < 50 == len(project.best)


def test_a_model_that_lacks_the_script_is_named_and_left_out(tmp_path):
    project = Project(tmp_path, [f"{text} 新闻" for text in texts(30)]).work()
    project.answer(0)
    assert project.work().suggest(4).result == project.result(1)
    assert (project.model.seen, project.session.is_read()) == ([], True)
    assert any(
        "'fake-model' cannot read" in warning and "ADAICL_PRESET=multilingual" in warning
        for warning in status(project).warnings
    )
    project.load(texts(40))
    assert (project.work().uses_model, status(project).warnings) == (
        True,
        [],
    )
