"""A project's reading, ranking and suggestions, with stand-in models and no Label Studio."""

import time
from datetime import UTC, datetime, timedelta
from itertools import count

import pytest

from adaicl_backend.labeling import parse_config
from adaicl_backend.models import Models
from adaicl_backend.project.mirror import Change, Texts
from adaicl_backend.project.pipeline import Pipeline
from adaicl_backend.records import Annotation, Task
from adaicl_backend.scheduler import Urgency
from adaicl_backend.services import Services
from adaicl_backend.settings import ProjectSettings, Settings
from adaicl_backend.store import Store
from adaicl_core.bulk import BulkReader
from adaicl_core.selection import STRATEGIES, SelectionOptions
from adaicl_core.simulation import Plan, Rows, simulate
from tests.fakes import TOPICS, FakeEmbedder, FakeModel, texts, topic_of

CONFIG = f"""<View><Text name="text" value="$text"/><Choices name="topic" toName="text">
{"".join(f'<Choice value="{topic}"/>' for topic in TOPICS)}</Choices></View>"""
LABELING = parse_config(CONFIG)


class Project:
    def __init__(self, folder, texts, model_ready=True, **settings):
        self.embedder, self.model = FakeEmbedder(), FakeModel()
        self.models = Models(self.embedder, self.model)
        self.models.embedder_ready, self.models.language_model_ready = True, model_ready
        services = Services(Settings(), None, Store(folder), self.models)
        self.pipeline = Pipeline(LABELING, ProjectSettings(**settings), services, lambda: None)
        self.study, self._clock = self.pipeline.study, count(1)
        self.load(texts)

    def load(self, texts, since=()):
        self.tasks = [Task(id=number, data={"text": text}) for number, text in enumerate(texts)]
        self.study.replace_tasks(Texts(LABELING, self.tasks), self.tasks, since)

    def work(self, *urgencies):
        while any(self.pipeline.step(urgency) for urgency in urgencies or Urgency):
            pass
        return self

    def answer(self, task, label=None, **fields):
        label = topic_of(self.tasks[task].data["text"]) if label is None else label
        tick = next(self._clock)
        fields = {"id": tick, "result": LABELING.control.result(label)} | fields
        updated_at = datetime(2026, 1, 1, tzinfo=UTC) + timedelta(seconds=tick)
        change = Change(saved=(Annotation(task=task, updated_at=updated_at, **fields),))
        self.study.apply(change)
        return change

    def suggest(self, task):
        return self.pipeline.suggest([self.tasks[task]])[0]

    @property
    def best(self):
        return self.study.ranking().best


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path, texts(30)).work()


def test_the_first_queue_needs_no_language_model(tmp_path):
    project = Project(tmp_path, texts(30), model_ready=False).work()
    project.answer(0)
    assert (len(project.best), project.study.ranking().labelled) == (29, 1)
    assert project.suggest(4).result == LABELING.control.result(1)
    assert not project.pipeline.first_read.is_done()

    project.models.language_model_ready = True
    assert project.work().pipeline.first_read.is_done()
    assert project.study.ranking().labelled == 1


def test_a_large_pool_uses_the_model_before_it_is_all_read(tmp_path):
    project = Project(tmp_path, texts(400)).work(Urgency.QUEUE)
    while not project.study.learner.pool.frame.uses_model:
        project.pipeline.step(Urgency.POOL)
        project.work(Urgency.QUEUE)
    assert len(project.model.seen) < 200

    readings, item_of = project.study.readings, project.study.texts.item_of
    project.answer(next(task for task in project.best if not readings[item_of[task]].scores))
    assert project.study.ranking().labelled == 0
    assert project.work(Urgency.QUEUE).study.ranking().labelled == 1
    assert len(project.work().study.learner.pool) == 400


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
    assert simulate(plan, [pool], None, BulkReader(project.study.reader)).runs[0].picked == served


def test_exact_duplicates_count_once(tmp_path):
    project = Project(tmp_path, texts(10) + texts(1) * 5).work()
    assert len(project.model.seen) == 10
    assert sorted(project.best) == list(range(10))
    project.answer(0)
    project.answer(10)
    ranking = project.study.ranking()
    assert (sorted(ranking.best), ranking.spare) == (list(range(1, 10)), [11, 12, 13, 14])
    assert (ranking.labelled, len(project.study.learner.labels)) == (2, 1)


@pytest.mark.parametrize("fields", [{"was_cancelled": True}, {"result": []}])
def test_a_skip_or_an_empty_answer_is_no_label_and_does_not_come_back(project, fields):
    head = project.best[0]
    project.answer(head, **fields)
    assert project.study.learner.labels == {}
    assert project.study.ranking().labelled == 0
    assert head not in project.best


def test_a_late_event_does_not_undo_an_edit(project):
    created = project.answer(0, label=0, id=1)
    project.answer(0, label=2, id=1)
    project.study.apply(created)
    assert list(project.study.learner.labels.values()) == [2]


def test_a_label_made_during_a_listing_survives_it(project):
    project.load(texts(30), since=[project.answer(0)])
    assert project.study.ranking().labelled == 1


def test_a_deleted_label_leaves_the_prompts_and_its_task_rejoins(project):
    project.answer(0, id=9)
    assert project.work().suggest(3).used_examples
    project.study.apply(Change(deleted=(9,)))
    assert not project.suggest(3).used_examples
    assert 0 in project.best


def test_deleted_tasks_leave_and_new_ones_join(project):
    project.load(texts(10))
    assert sorted(project.best) == list(range(10))
    project.load(texts(40))
    assert len(project.work().study.learner.pool) == 40
    project.load([])
    assert project.work().best == []
    assert project.pipeline.first_read.is_done()


def test_a_text_that_breaks_the_model_stops_no_other(tmp_path):
    project = Project(tmp_path, [*texts(10), "poison", ""]).work()
    assert project.pipeline.first_read.is_done()
    assert (sorted(project.best), project.study.ranking().spare) == (list(range(10)), [10, 11])
    suggestions = project.pipeline.suggest(project.tasks[9:])
    assert [bool(found.result) for found in suggestions] == [True, False, False]


def test_a_task_from_outside_is_answered_and_not_added(project):
    (found,) = project.pipeline.suggest([Task(id=999, data={"text": "food abroad"})])
    assert found.result == LABELING.control.result(2)
    assert len(project.work().study.learner.pool) == 30


@pytest.mark.parametrize("label", range(3))
def test_the_next_task_is_read_ahead_whatever_the_answer(tmp_path, label):
    project = Project(tmp_path, texts(60), deadline_seconds=0).work()
    for _ in range(5):
        served = project.best[0]
        project.study.mark_served(served)
        project.work(Urgency.NEXT_TASK)
        project.answer(served, label)
        assert project.suggest(project.best[0]).used_examples


def test_past_the_deadline_the_suggestion_goes_without_examples(tmp_path):
    project = Project(tmp_path, texts(30), deadline_seconds=0).work()
    project.answer(0)
    suggestion = project.suggest(5)
    assert (suggestion.result, suggestion.used_examples) == (LABELING.control.result(2), False)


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
    project.study.mark_served(head)
    assert head not in project.best


def test_the_version_changes_with_each_label_and_edit(project):
    versions = {project.study.version()}
    for label in (0, 1):
        project.answer(0, label, id=1)
        versions.add(project.study.version())
    assert len(versions) == 3
