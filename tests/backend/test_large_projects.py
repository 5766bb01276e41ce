"""A project with more tasks than the language model reads."""

import pytest

from adaicl_backend.project.sync.tasks import Texts
from adaicl_backend.runtime.scheduler import Urgency
from adaicl_core.records.tasks import Tasks
from adaicl_core.sources.language_model import SCORES
from tests.backend.harness import CONFIG, Project
from tests.fakes import TOPICS, texts
from tests.kinds import KINDS


def large(folder, **settings):
    return Project(folder, texts(900), working_set=200, examples=0, **settings)


def label(project, count):
    for _ in range(count):
        project.answer(project.best[0])
        project.work()


def test_all_is_embedded_and_the_model_reads_a_sample_from_all_over(tmp_path):
    project = large(tmp_path).work()
    assert project.session.is_read()
    assert (len(project.snapshot.study.readings), len(project.model.seen)) == (900, 200)
    numbers = [int(text.split()[-1]) for (text,) in project.snapshot.study.learner.pool.items]
    assert 80 < sum(number < 450 for number in numbers) < 120
    assert large(tmp_path).work().model.seen == []


def test_the_first_queue_does_not_wait_for_the_rest(tmp_path):
    project = large(tmp_path).work(Urgency.QUEUE)
    assert len(project.snapshot.study.readings) == len(project.snapshot.study.learner.pool) == 200
    assert not project.session.is_read()


def test_an_unfinished_listing_gives_a_queue_and_costs_no_reading(tmp_path):
    project = large(tmp_path)
    part = project.tasks[:300]
    project.session.replace_tasks(Texts(project.form, part, is_whole=False), part, ())
    assert max(project.work().best) < 300
    assert (project.model.seen, project.session.is_read()) == ([], False)


def test_neighbours_of_the_hardest_join_the_pool_and_leave_its_statistics_alone(tmp_path):
    project = large(tmp_path).work()
    first, before = project.snapshot.study.learner.pool, project.best[:3]
    label(project, 2)
    pool = project.snapshot.study.learner.pool
    sought = set(pool.items) - set(first.items)
    assert 32 <= len(sought) == len(project.model.seen) - 200
    assert project.session.is_read()
    assert (pool.estimator.sample.precision == first.estimator.sample.precision).all()
    assert project.best[:3] != before

    label(project, 10)
    assert len(project.snapshot.study.learner.pool) == 200 + 100


def test_a_rare_class_is_reached_outside_the_working_set(tmp_path):
    common = [text for text in texts(1350) if "food" not in text]
    inside = set(
        Project(tmp_path, common, working_set=200).work().snapshot.study.learner.pool.items
    )
    food = [(text,) for text in texts(30) if "food" in text]
    order = Tasks(dict(enumerate([*inside, *food]))).shuffled
    rare = [text for (text,) in food if inside <= {*order[: order.index((text,))]}][:4]
    project = Project(tmp_path, common + rare, working_set=200, examples=0).work()
    assert set(project.snapshot.study.learner.pool.items) == inside
    label(project, 12)
    assert TOPICS.index("food") in project.snapshot.study.replies.item_labels.values()


def test_a_second_control_reads_ahead_what_the_first_has_sought(tmp_path):
    rated = CONFIG.replace("</View>", '<Rating name="stars" toName="text"/></View>')
    project = large(tmp_path, config=rated).work()
    label(project, 2)
    second = project.session.controls[1].snapshot
    assert len(project.snapshot.neighbours) >= 32
    assert all(SCORES in second.study.readings[item].arrays for item in project.snapshot.neighbours)


def test_the_papers_strategies_keep_their_pool(tmp_path):
    project = large(tmp_path, strategy="margin").work()
    label(project, 4)
    assert len(project.model.seen) == 200


def test_the_working_set_is_refilled_as_it_is_labelled(tmp_path):
    project = large(tmp_path, strategy="random").work()
    for _ in range(5):
        for task in project.best:
            project.answer(task)
        project.work()
    learner = project.snapshot.study.learner
    assert (len(learner.labels), len(learner.pool)) == (250, 450)


def test_without_the_model_a_task_outside_the_working_set_is_prefilled_and_teaches(tmp_path):
    project = large(tmp_path).work()
    project.models.ready.discard("language model")
    pool, item_of = project.snapshot.study.learner.pool, project.snapshot.texts.item_of
    outside = next(task for task in range(2, 900, 3) if item_of[task] not in pool)
    assert project.suggest(outside).result == project.result(2)
    project.answer(outside)
    assert (project.work().ranking.labelled, len(project.model.seen)) == (1, 200)


def test_annotators_at_once_are_sent_to_different_regions(tmp_path):
    project = large(tmp_path).work()
    for _ in range(4):
        project.session.mark_served(project.best[0])
    pool = project.snapshot.study.learner.pool
    covered = pool.joined.graph("nearest", 15)[
        pool.rows(project.snapshot.study.items_in_hand().values())
    ]
    assert covered.shape[0] == 4
    assert (covered.sum(axis=0) > 0).sum() > 0.85 * covered.sum()


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_works_on_part_of_a_project(tmp_path, kind):
    project = Project(tmp_path, texts(2100), config=KINDS[kind].config, working_set=200).work()
    assert project.session.is_read()
    pool = project.snapshot.study.learner.pool
    assert len(pool) == (200 if project.snapshot.slow else 2000)


def test_a_fast_model_reads_more_than_the_default_working_set_also_after_a_restart(tmp_path):
    for _ in range(2):
        assert len(Project(tmp_path, texts(1200)).work().snapshot.study.pool) == 1200
    assert len(Project(tmp_path, texts(1200), working_set=1000).work().snapshot.study.pool) == 1000
