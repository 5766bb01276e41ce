"""Audits and the estimate in a project, with stand-in models and no Label Studio."""

import pytest

from adaicl_backend.project.sync.annotations import Change
from adaicl_backend.studio.records import Task
from adaicl_core.study import Study
from tests.backend.harness import Project
from tests.fakes import texts
from tests.kinds import KINDS


def label(project, count, truth=lambda text: None):
    """Answer the head of the queue. Returns the tasks that came without a pre-fill."""
    blank = []
    for _ in range(count):
        project.work().session.draw_due_audit()
        task = project.session.ranking().best[0]
        blank += [] if project.suggest(task).result else [task]
        project.answer(task, truth(project.tasks[task].data["text"]))
    return blank


def reviewed(project):
    project.work().session.refresh_figures()
    return project.session.study.review


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path, texts(120), examples=0).work()


def test_after_thirty_labels_one_task_in_five_is_a_blank_audit_that_also_teaches(project):
    assert label(project, 30) == []
    assert reviewed(project).estimate is None
    blank, order = label(project, 20), list(project.snapshot.study.replies.labels)
    assert [order.index(task) for task in blank] == [30, 35, 40, 45]
    assert (reviewed(project).estimate.audited, len(project.snapshot.study.learner.labels)) == (
        4,
        50,
    )


def test_audits_that_nobody_answers_neither_block_others_nor_pile_up(project):
    for task in range(110):
        if task not in project.session.audits.pending():
            project.answer(task)
        project.session.draw_due_audit()
    assert len(project.session.audits.pending()) == 10


def test_a_share_of_nothing_turns_audits_off(tmp_path):
    assert label(Project(tmp_path, texts(60), audit_share=0, examples=0), 36) == []


def test_audits_come_from_the_whole_project_and_not_only_the_working_set(tmp_path):
    project = Project(tmp_path, texts(900), working_set=200, examples=0).work()
    drawn = project.session.audits.draw(30)
    assert any(
        project.snapshot.texts.item_of[t] not in project.snapshot.study.learner.pool for t in drawn
    )
    assert label(project, 30) == drawn
    assert reviewed(project).estimate.low > 0.85


def test_no_audit_is_a_task_whose_suggestion_or_label_is_known(tmp_path):
    project = Project(tmp_path, [*texts(3), *texts(3), ""]).work()
    project.answer(0)
    project.session.mark_served(1)
    assert project.session.audits.draw(10) in ([2], [5])
    assert project.session.audits.draw(10) == []


def test_a_task_that_is_answered_during_its_draw_is_no_audit(tmp_path, monkeypatch):
    project, draw = Project(tmp_path, texts(1)).work(), Study.draw_audit

    def slow(study, rng):
        project.answer(0)
        return draw(study, rng)

    monkeypatch.setattr(Study, "draw_audit", slow)
    assert project.session.audits.draw(1) == []


@pytest.mark.parametrize("kind", KINDS.values(), ids=KINDS)
def test_a_config_is_recorded_once_and_outdates_no_answer(tmp_path, kind):
    for _ in range(2):
        project = Project(tmp_path, texts(3), config=kind.config)
    project.answer(1, kind.truth(texts(3)[1]))
    assert len(project.snapshot.answers.codebooks.each) == 1
    assert project.session.study.replies.every[0].codebook == project.session.study.records.names


def test_an_audit_survives_a_restart_and_stays_blank_in_hand(project, tmp_path):
    version, (task,) = project.session.version(), project.session.audits.draw(1)
    assert project.session.version() != version
    again = Project(tmp_path, texts(120)).work()
    assert again.session.ranking().best.count(task) == 1
    assert again.session.ranking().best[0] == task
    again.session.mark_served(task)
    assert task not in again.session.ranking().best
    assert not again.suggest(task).result
    assert again.session.suggest([Task(id=task, data={"text": "other food"})])[0].result


def test_a_skipped_audit_counts_and_a_deleted_answer_reopens_one(project):
    skipped, answered = project.session.audits.draw(2)
    project.answer(skipped, was_cancelled=True)
    (annotation,) = project.answer(answered).saved
    assert reviewed(project).estimate.audited == 2
    project.session.apply(Change(deleted=(annotation.id,)))
    assert reviewed(project).estimate.audited == 1
    assert list(project.session.audits.pending()) == [answered]


def test_the_history_follows_the_labels_down_as_well_as_up(project):
    for task in range(3):
        (last,) = project.answer(task).saved
        reviewed(project)
    project.session.apply(Change(deleted=(last.id,)))
    reviewed(project)
    assert [milestone.labels for milestone in project.session.journal.history()] == [1, 2]


def test_the_target_that_was_set_last_holds(project, tmp_path):
    project.session.set_target(0.8)
    assert Project(tmp_path, []).session.study.target == 0.8
    assert Project(tmp_path, [], target=0.7).session.study.target == 0.7


def test_ordering_without_pre_filling(tmp_path, project):
    plain = Project(tmp_path / "plain", texts(120), prefill=False)
    label(project, 5)
    assert label(plain, 5) == list(project.snapshot.study.replies.labels)
    assert not any("\nA: " in prompt for prompt in plain.model.seen)
    assert plain.session.suggest([Task(id=999, data={"text": "food"})])[0].result


@pytest.mark.parametrize("kind", KINDS.values(), ids=KINDS)
def test_every_kind_gets_an_estimate_in_its_own_metric(tmp_path, kind):
    project = Project(tmp_path, texts(60), config=kind.config).work()
    project.session.audits.draw(27)
    for task in list(project.session.study.records.audits):
        project.answer(task, kind.truth(project.tasks[task].data["text"]))
    accuracy, low, high, audited = reviewed(project).estimate
    assert 0 < low <= accuracy <= high <= 1
    assert (accuracy > 0.8, audited) == (True, 27)
