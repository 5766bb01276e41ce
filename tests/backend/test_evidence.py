"""What counts as a person's answer and as an audit, and how an export says so."""

import pytest

from adaicl_backend.results.labels import Labels
from adaicl_backend.studio.records import Annotation, StudioPrediction, Task
from tests.backend.harness import CONFIG, Project, exported
from tests.backend.test_dashboard import part, served
from tests.backend.test_goals import audit, status
from tests.fakes import TOPICS, texts, topic_of

WHEN = {"updated_at": "2026-01-01T00:00:00Z"}


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path, texts(90)).work()


@pytest.mark.parametrize("is_deleted", [False, True], ids=["its prediction kept", "deleted"])
def test_an_accepted_suggestion_is_no_label_and_no_audit(project, is_deleted):
    (task,) = project.session.audits.draw(1)
    marked = [project.result(2, task)[0] | {"id": "adaicl-0"}]
    project.answer(task, **({"result": marked} if is_deleted else {"parent_prediction": 5}))
    row = exported(project)[task]
    assert (row["source"], row["audit"], row["annotators"]) == ("accepted", False, 0)
    assert (status(project)["estimate"], status(project)["problems"]) == (None, [])
    assert not project.snapshot.study.learner.labels
    project.answer(task, id=1, result=marked, lead_time=3.0)  # someone opens it and saves
    assert (exported(project)[task]["source"], exported(project)[task]["audit"]) == ("human", False)


def test_an_audit_that_started_from_a_prediction_does_not_count(project):
    shown, blind = project.session.audits.draw(2)
    for task, result in ((shown, project.result(0)), (blind, [])):
        row = StudioPrediction(
            id=task, task=task, result=result, created_at=WHEN["updated_at"], **WHEN
        )
        answer = {"result": project.result(1), "parent_prediction": task, "lead_time": 2}
        project.tasks[task].predictions = [row]
        project.tasks[task].annotations = [Annotation(id=task, task=task, **answer, **WHEN)]
    project.sync(project.tasks)
    assert [row["id"] for row in exported(project) if row["audit"]] == [blind]
    assert status(project)["estimate"]["audited"] == 1


def test_with_overlap_nothing_of_an_earlier_answer_shows(tmp_path):
    project = Project(tmp_path, [*texts(9), texts(1)[0]]).work()
    project.session.snapshot.texts.overlap = {1: 2}
    project.answer(0, 2)
    assert [bool(project.suggest(task).result) for task in (0, 9, 1)] == [False, False, True]


def test_a_dispute_is_flagged_and_agreement_is_measured(project):
    for task, answers in enumerate([(0, 1), (1, 1), (2, 2), (0,)]):
        for person, answer in enumerate(answers, 1):
            project.answer(task, answer, completed_by=person)
    rows = [(row["annotators"], row["disputed"], row["confidence"]) for row in exported(project)]
    assert rows[:4] == [(2, True, None), (2, False, 1), (2, False, 1), (1, False, 1)]
    assert "alpha is 0.55, on 3 tasks" in part(served(project), "agreement", "/projects/1/review")
    assert "“sport” and “money”" in part(served(project), "agreement", "/projects/1/review")


def test_a_renamed_label_is_warned_of_and_can_be_mapped(tmp_path, project):
    old, config = project.result(0), CONFIG.replace("sport", "games")
    for renamed, source in (({}, None), ({"sport": "games"}, "human")):
        project = Project(tmp_path, texts(9), config=config, renamed=renamed)
        project.answer(0, result=old)
        assert exported(project)[0]["source"] == source
        told = Labels(project.session).with_notes(""), " ".join(status(project)["warnings"])
        assert ['"sport"' in one and '"renamed"' in one for one in told] == [not renamed] * 2


def test_audits_correct_the_confidence_of_a_model_that_is_sure_and_wrong(tmp_path):
    project = Project(tmp_path, texts(300)).work()
    for task in range(150):
        project.answer(task)
    for number, task in enumerate(project.session.audits.draw(40)):
        project.answer(task, (topic_of(texts(300)[task]) + number % 2) % 3)
    rows = [row for row in exported(project) if row["source"] == "model"]
    raw = project.snapshot.study.learner.guess(project.snapshot.study.pool.readings)
    assert sum(raw[row["id"]].confidence for row in rows) / len(rows) > 0.8
    assert sum(row["confidence"] for row in rows) / len(rows) < 0.7
    row = rows[0]
    assert row[f"probability.{row['label']}"] == row["confidence"]
    assert sum(row[f"probability.{name}"] for name in TOPICS) == pytest.approx(1, abs=1e-3)
    served(project)
    assert project.suggest(row["id"]).confidence == pytest.approx(row["confidence"], abs=0.05)


def test_a_new_wording_is_marked_and_compared_on_the_same_audits(tmp_path, project):
    audit(project, 12)
    served(project)
    before = project.session.journal.history()
    reworded = Project(tmp_path, texts(90), instructions="Think of money.")
    for task in project.snapshot.study.replies.labels:
        reworded.answer(task)
    assert "changed at 12 labels. On the same 12 audits" in part(
        served(reworded), "rewordings", "/projects/1/results"
    )
    assert reworded.session.journal.history() == before


def test_no_figure_leads_the_page_before_ten_audits(project):
    audit(project, 9)
    assert "%" not in part(served(project), "standing") + part(
        served(project), "main", "/projects/1/results"
    )
    audit(project, 1)
    assert "from 10 audits" in part(served(project), "picture")


def test_a_field_keeps_the_name_that_a_newer_column_wants(tmp_path):
    project = Project(tmp_path, [])
    project.sync([Task(id=0, data={"text": "food", "weight": "2 kg"})])
    audit(project, 1)
    (row,) = exported(project)
    assert (row["weight"], row["adaicl.weight"], row["audit"]) == ("2 kg", 1, True)
