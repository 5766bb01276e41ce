"""A project's reading, ranking and suggestions, with stand-in models and no Label Studio."""

import re
import time

import numpy as np
import pytest

from adaicl_backend.project.sync.annotations import Change
from adaicl_backend.runtime.scheduler import Urgency
from adaicl_backend.studio.records import Task
from adaicl_core.models import Role
from adaicl_core.selection import STRATEGIES, SelectionOptions
from adaicl_core.simulation import Plan, Rows, simulate
from adaicl_core.sources.bulk import BulkReader
from adaicl_core.sources.language_model import SCORES
from adaicl_core.types import Scores
from tests.backend.harness import Project
from tests.fakes import texts, topic_of


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path, texts(30)).work()


def test_the_first_queue_needs_no_language_model(tmp_path):
    project = Project(tmp_path, texts(30), model_ready=False).work()
    project.answer(0)
    assert (len(project.best), project.ranking.labelled) == (29, 1)
    assert project.suggest(4).result == project.result(1)
    assert not project.session.is_read()

    project.models.ready.add(Role.LANGUAGE_MODEL)
    assert project.work().session.is_read()
    assert project.ranking.labelled == 1


def test_a_large_pool_uses_the_model_before_it_is_all_read(tmp_path):
    project = Project(tmp_path, texts(400)).work(Urgency.QUEUE)
    while not project.uses_model:
        project.session.step(Urgency.POOL)
        project.work(Urgency.QUEUE)
    assert len(project.model.seen) < 200

    readings, item_of = project.snapshot.study.readings, project.snapshot.texts.item_of
    unread = next(task for task in item_of if SCORES not in readings[item_of[task]].arrays)
    project.answer(unread)
    assert project.ranking.labelled == 1
    borrowed = project.snapshot.study.learner.fit
    project.work(Urgency.QUEUE)
    assert SCORES in project.snapshot.study.readings[item_of[unread]].arrays
    assert project.snapshot.study.learner.fit is not borrowed
    assert len(project.work().snapshot.study.learner.pool) == 400


def test_after_a_restart_nothing_is_read_twice(tmp_path):
    def run():
        project = Project(tmp_path, texts(30)).work()
        for task in range(4):
            project.answer(task)
        return project.work()

    first, second = run(), run()
    assert len(first.model.seen) > 30
    assert second.model.seen == second.embedder.seen == []
    assert second.best == first.best


def test_cached_readings_serve_while_the_model_loads(tmp_path, project):
    assert Project(tmp_path, texts(30), model_ready=False).work().best == project.best


def test_the_metric_reaches_the_learner_and_costs_no_new_reading(tmp_path, project):
    exact = Project(tmp_path, texts(30), metric="Accuracy").work()
    assert [one.snapshot.study.learner.pool.question.aim for one in (project, exact)] == [
        "macro-f1",
        "accuracy",
    ]
    assert exact.model.seen == []


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_every_strategy_orders_the_queue_as_in_the_simulator(tmp_path, strategy):
    project = Project(tmp_path, texts(40), strategy=strategy, start=2, strategy_budget=4).work()
    served = []
    for _ in range(9):
        served.append(project.best[0])
        project.answer(served[-1])
    assert len(project.best) == 31

    items = {number: (text,) for number, text in enumerate(texts(40))}
    pool = Rows(items, {number: topic_of(text) for number, (text,) in items.items()})
    plan = Plan(9, strategy, SelectionOptions(start=2, strategy_budget=4))
    assert simulate(plan, [pool], None, BulkReader(project.reader)).runs[0].picked == served


def test_exact_duplicates_count_once(tmp_path):
    project = Project(tmp_path, texts(10) + texts(1) * 5).work()
    assert len(project.model.seen) == 10
    assert sorted(project.best) == list(range(10))
    project.answer(0)
    project.answer(10)
    ranking = project.ranking
    assert (sorted(ranking.best), ranking.spare) == (list(range(1, 10)), [11, 12, 13, 14])
    assert (ranking.labelled, len(project.snapshot.study.learner.labels)) == (2, 1)


@pytest.mark.parametrize("fields", [{"was_cancelled": True}, {"result": []}])
def test_a_skip_or_an_empty_answer_is_no_label_and_does_not_come_back(project, fields):
    head = project.best[0]
    project.answer(head, **fields)
    assert project.snapshot.study.learner.labels == {}
    assert project.ranking.labelled == 0
    assert head not in project.best


def test_a_late_event_does_not_undo_an_edit(project):
    created = project.answer(0, label=0, id=1)
    project.answer(0, label=2, id=1)
    project.session.apply(created)
    assert list(project.snapshot.study.learner.labels.values()) == [2]


def test_a_label_made_during_a_listing_survives_it(project):
    project.load(texts(30), since=[project.answer(0)])
    assert project.ranking.labelled == 1


def test_a_deleted_label_leaves_the_prompts_and_its_task_rejoins(project):
    project.answer(0, id=9)
    assert project.work().suggest(3).used_examples
    project.session.apply(Change(deleted=(9,)))
    assert not project.suggest(3).used_examples
    assert 0 in project.best


def test_deleted_tasks_leave_and_new_ones_join(project):
    project.load(texts(10))
    assert sorted(project.best) == list(range(10))
    project.load(texts(40))
    assert len(project.work().snapshot.study.learner.pool) == 40
    project.load([])
    assert project.work().best == []
    assert project.session.is_read()


def test_a_text_that_breaks_the_model_stops_no_other(tmp_path):
    project = Project(tmp_path, [*texts(10), "poison", ""]).work()
    assert project.session.is_read()
    assert (sorted(project.best), project.ranking.spare) == (list(range(10)), [10, 11])
    suggestions = project.session.suggest(project.tasks[9:])
    assert [bool(found.result) for found in suggestions] == [True, False, False]


def test_a_task_from_outside_is_answered_and_not_added(project):
    (found,) = project.session.suggest([Task(id=999, data={"text": "food abroad"})])
    assert found.result == project.result(2)
    assert len(project.work().snapshot.study.learner.pool) == 30


@pytest.mark.parametrize("label", range(3))
def test_the_next_task_is_read_ahead_whatever_the_answer(tmp_path, label):
    project = Project(tmp_path, texts(60), deadline_seconds=0).work()
    for _ in range(5):
        served = project.best[0]
        project.session.mark_served(served)
        project.work(Urgency.NEXT_TASK)
        project.answer(served, label)
        assert project.suggest(project.best[0]).used_examples


@pytest.mark.parametrize(("knows", "chosen"), [(False, {}), (True, {}), (False, {"examples": 5})])
def test_k_shot_readings_go_on_only_if_the_labels_show_a_gain(tmp_path, knows, chosen):
    """The labels follow a rule that only a k-shot reading may know."""
    project, rng = Project(tmp_path, texts(90), **chosen).work(), np.random.default_rng(0)
    truth = rng.integers(3, size=90)

    def score(prompts, answers):
        tasks = [int(re.findall(r"note (\d+)", prompt)[-1]) for prompt in prompts]
        return [Scores(3 * knows * np.eye(3)[truth[task]]) for task in tasks]

    project.model.score = score
    for task in range(41):
        project.answer(task, int(truth[task]))
        if task >= 39:
            project.work()
    assert project.suggest(project.best[0]).used_examples == bool(knows or chosen)


def test_past_the_deadline_the_suggestion_goes_without_examples(tmp_path):
    project = Project(tmp_path, texts(30), deadline_seconds=0).work()
    project.answer(0)
    suggestion = project.suggest(5)
    assert (suggestion.result, suggestion.used_examples) == (project.result(2), False)


def test_after_a_missed_deadline_the_annotator_is_not_kept_waiting_again(tmp_path):
    project = Project(tmp_path, texts(30), deadline_seconds=0.05).work()
    project.answer(0)
    begun, score = [], project.model.score

    def slow(prompts, answers):
        begun.extend(prompts)
        time.sleep(0.06)
        return score(prompts, answers)

    project.model.score = slow
    assert not any(project.suggest(task).used_examples for task in (5, 6, 7))
    assert len(begun) == 1


def test_a_task_in_hand_is_not_offered_to_the_next_annotator(project):
    head = project.best[0]
    project.session.mark_served(head)
    assert head not in project.best


def test_the_version_changes_with_each_label_and_edit(project):
    versions = {project.session.version()}
    for label in (0, 1):
        project.answer(0, label, id=1)
        versions.add(project.session.version())
    assert len(versions) == 3
