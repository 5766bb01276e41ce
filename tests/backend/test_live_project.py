"""Sync, the queue and the routes' calls together, with a Label Studio in memory."""

import threading
from unittest.mock import Mock

import pytest

from adaicl_backend.errors import AdaICLError
from adaicl_backend.results import upload
from adaicl_backend.results.labels import Labels
from adaicl_backend.studio.client import StudioError
from adaicl_backend.studio.records import SCORE_ORDERED
from adaicl_core.estimators.classes import Classifier
from adaicl_core.progress import silent
from tests.backend.fake_studio import Live
from tests.backend.harness import CONFIG
from tests.fakes import TOPICS, texts, topic_of


@pytest.fixture
def live(tmp_path):
    return Live(tmp_path, texts(30), reserve=10).settle()


def raising(error):
    def fail(*_, **__):
        raise error

    return fail


def test_a_connected_project_gets_its_queue_and_follows_each_label(live):
    assert (live.status.state, live.studio.info.sampling) == ("ready", SCORE_ORDERED)
    for labels in range(1, 4):
        live.submit(live.studio.queue()[0])
        live.project.queue.take_turn()
        assert live.studio.queue()[:5] == live.project.session.ranking().best[:5]
        assert (live.status.labelled, live.status.queue) == (labels, live.studio.queue())


def test_a_restart_takes_over_the_rows_that_are_there(live):
    before = dict(live.studio.rows)
    assert live.restart().settle().studio.rows == before


def test_ranking_draws_no_audit_and_the_queue_does(tmp_path):
    live = Live(tmp_path, texts(60), examples=0).settle()
    for task in range(1, 31):
        live.submit(task)
    live.project.session.ranking()
    assert live.status.audits == []
    live.project.queue.take_turn()
    assert live.status.audits == live.studio.queue()[:1]


@pytest.mark.parametrize("call", ["tasks", "create_queue_row"])
def test_a_failed_call_stands_in_the_status_until_it_works(tmp_path, call):
    live = Live(tmp_path, texts(9))
    setattr(live.studio, call, raising(StudioError("It is down.")))
    assert live.settle().status.error == "It is down."
    delattr(live.studio, call)
    assert (live.settle().status.state, len(live.studio.queue())) == ("ready", 9)


def test_nothing_waits_for_a_slow_fit_and_the_queue_catches_up(live, monkeypatch):
    began, may_end, fit = threading.Event(), threading.Event(), Classifier.fit

    def slow(*arguments):
        began.set()
        assert may_end.wait(60)
        return fit(*arguments)

    monkeypatch.setattr(Classifier, "fit", slow)
    first, second, third = live.studio.queue()[:3]
    live.submit(first)
    (ranking := threading.Thread(target=live.project.queue.take_turn)).start()
    assert began.wait(60)
    live.submit(second, webhook_age=0)
    assert live.suggested(third) == TOPICS[topic_of(live.studio.texts[third])]
    assert live.project.set_up("first").startswith("adaicl-2-")
    assert (live.sync().status.labelled, ranking.is_alive()) == (0, True)

    may_end.set()
    ranking.join()
    live.project.queue.take_turn()
    assert live.status.labelled == 2


@pytest.mark.parametrize(("seconds", "waits"), [(0, False), (5, True)])
def test_a_hurried_annotator_waits_for_no_k_shot_reading(live, monkeypatch, seconds, waits):
    monkeypatch.setattr("adaicl_backend.project.project._WEBHOOK_SECONDS", -60)
    live.suggested(task := live.studio.queue()[0])
    live.submit(task, webhook_age=-seconds)
    live.model.seen.clear()
    assert (bool(live.suggested(live.studio.queue()[0])), bool(live.model.seen)) == (True, waits)


@pytest.mark.parametrize(("import_id", "waits"), [(None, 1), (7, 0)])
def test_an_imported_label_does_not_wait_for_the_queue(live, monkeypatch, import_id, waits):
    monkeypatch.setattr("adaicl_backend.project.project.wait", wait := Mock())
    live.submit(1, import_id=import_id)
    assert (wait.call_count, len(live.project.session.snapshot.study.replies.item_labels)) == (
        waits,
        1,
    )


def test_a_snapshot_stays_as_it_was(live):
    before = live.project.session.study
    live.submit(1)
    live.suggested(live.studio.queue()[0])
    assert (before.replies.labels, before.learner.labels, before.in_hand) == ({}, {}, ())
    assert len(live.project.session.snapshot.study.learner.labels) == 1


@pytest.mark.parametrize("error", [TypeError, ValueError, KeyError, ZeroDivisionError])
def test_a_bug_in_a_model_is_an_error_and_is_tried_again(tmp_path, monkeypatch, error):
    monkeypatch.setattr("adaicl_backend.project.project._READING_RETRY_SECONDS", 0.05)
    live, recovered = Live(tmp_path, texts(9)).sync(), threading.Event()
    score, seen = live.model.score, []

    def broken_once(prompts, answers):
        seen.append(live.status)
        if len(seen) == 1:
            raise error("a bug")
        recovered.set()
        return score(prompts, answers)

    live.model.score = broken_once
    scheduler = live.services.scheduler  # which nothing but the retry wakes
    threading.Thread(target=scheduler.run, args=[lambda: [live.project]], daemon=True).start()
    assert recovered.wait(60)
    assert (seen[1].state, seen[1].unreadable, "a bug" in seen[1].error) == ("error", 0, True)


def test_a_bug_fails_an_export_and_shows_after_a_suggestion(live):
    live.project.session.driver.reader.read_steps = raising(TypeError("a bug"))
    with pytest.raises(TypeError):
        list(Labels(live.project.session).each(silent))
    live.studio.texts[99] = "new food"
    assert (live.suggested(99), "a bug" in live.status.error) == (None, True)


def test_a_model_that_can_read_no_text_is_an_error(tmp_path):
    live = Live(tmp_path, [f"poison {text}" for text in texts(5)]).settle()
    assert live.status.state == "error"
    with pytest.raises(AdaICLError, match="No text of this project can be used"):
        Labels(live.project.session)


def test_priorities_go_through_the_queues_own_rows(live):
    head, project = live.studio.queue()[:5], live.project
    upload.write_priorities(live.services, 1, project.session, project.queue.rows, silent)
    assert (live.studio.queue()[:5], len(live.studio.queue())) == (head, 30)
    for _ in range(12):  # with no sync in between, the worker still knows every row
        live.submit(live.studio.queue()[0])
        project.queue.take_turn()
    assert len(live.studio.rows) == 30


def test_a_copy_of_a_row_newer_than_the_listing_is_no_label(tmp_path):
    live = Live(tmp_path, texts(9))
    live.studio.info.label_config = CONFIG.replace("toName", 'choice="multiple" toName')
    row = next(iter(live.settle().studio.rows.values()))
    live.submit(row.task, result=[], parent_prediction=row.id)
    assert (
        live.project.session.snapshot.study.replies.item_labels
        == live.sync().project.session.snapshot.study.replies.item_labels
        == {}
    )


def test_an_edited_text_gets_a_new_suggestion(live):
    task, version = live.studio.queue()[0], live.project.version()
    old = live.suggested(task)
    assert live.project.version() != version  # else Label Studio would show what it has kept
    live.studio.texts[task] = new = next(topic for topic in TOPICS if topic != old)
    assert live.suggested(task) == new
    assert live.project._sync._requested.is_set()

    version, live.studio.texts[30] = live.sync().project.version(), "edited food"
    assert live.sync().project.version() != version


def test_a_removed_connection_leaves_the_project_as_it_was_found(live):
    live.studio.connection, delete = None, live.studio.delete_webhook
    live.studio.delete_webhook = raising(StudioError("It is down."))
    assert live.settle().status.error == "It is down."
    live.studio.delete_webhook = delete
    studio = live.settle().studio
    assert (studio.hooks, studio.rows) == ([], {})
    assert (studio.info.sampling, studio.info.model_version) == ("Sequential", "")


def test_a_project_that_moved_to_another_adaicl_is_left_to_it(live):
    update = {"url": "http://other", "model_version": "adaicl-0-00000000"}
    live.studio.connection = live.studio.connection.model_copy(update=update)
    assert live.settle().project.session is None
    assert (len(live.studio.queue()), live.studio.info.sampling) == (10, SCORE_ORDERED)


def test_a_changed_config_is_fetched_and_what_still_fits_goes_on_serving(live):
    changed = CONFIG.replace('"sport"', '"sport games"')
    live.studio.info = live.studio.info.model_copy(update={"label_config": changed})
    assert ([live.suggested(task) for task in (1, 2, 3)], live.status.state) == (
        [None, "money", "food"],
        "reading",
    )
    assert live.project._sync._requested.is_set()
    assert [live.sync().suggested(task) for task in (1, 2, 3)] == [None, "money", "food"]
    assert (live.settle().suggested(1), live.status.state) == ("sport games", "ready")


def test_an_export_waits_for_a_sync_and_fails_with_it(live):
    threading.Thread(target=live.project._sync.run, daemon=True).start()
    live.studio.texts[31] = "more food"
    live.project.wait_for_sync()
    assert live.status.tasks == 31
    live.studio.tasks = raising(StudioError("It is down."))
    with pytest.raises(StudioError):
        live.project.wait_for_sync()
    live.project._sync.stop()
