"""What the store keeps, and for which project."""

import sqlite3
import time
from contextlib import closing
from datetime import timedelta
from unittest.mock import patch

import numpy as np
import pytest

from adaicl_backend.cli.offline import OfflineProject
from adaicl_backend.errors import AdaICLError
from adaicl_backend.settings import Settings
from adaicl_backend.storage.cache import UNUSED_DAYS
from adaicl_backend.storage.claim import claim
from adaicl_backend.storage.journal import Journal
from adaicl_backend.storage.schema import FORMAT_VERSION
from adaicl_backend.storage.store import ProjectRecord, Store
from tests.backend.fake_studio import THEN, FakeStudio, Live
from tests.fakes import texts

CACHE, RECORDS, COPY = "adaicl.sqlite3", "records.sqlite3", "records-copy.sqlite3"
WEBHOOK = "http://127.0.0.1:9090/webhook"


def test_what_is_saved_survives_a_restart(tmp_path):
    store = Store(tmp_path)
    store.cache.save_vectors({b"a": np.array([0.5, 2.0]), b"none": np.array([])})
    store.mark_connected(1, "monday", "First")
    store.remember_settings(1, {"sampling": "Uniform sampling"})
    store.count_suggestions_with_examples(1, 3)
    store.mark_connected(1, "monday", "Second")
    store.mark_connected(2, "monday", "Gone")
    store.mark_disconnected(2)

    store = Store(tmp_path)
    found = store.cache.vectors([b"a", b"b", b"none"])
    assert {key: one.tolist() for key, one in found.items()} == {b"a": [0.5, 2], b"none": []}
    assert store.connected_projects() == [1]
    assert store.project(1) == ProjectRecord(
        "monday", True, ["First", "Second"], {"sampling": "Uniform sampling"}, 3
    )


def test_related_writes_are_kept_together_or_not_at_all(tmp_path):
    store = Store(tmp_path)
    journal = Journal(store, 1)

    def write_both():
        with store.records.transaction():
            journal.set_note("first", 1)
            journal.set_target(None, 0.9)

    with pytest.raises(AdaICLError, match="NOT NULL"):
        write_both()
    assert journal.note("first") is None


def test_the_webhooks_url_outlives_the_connection_until_it_is_forgotten(tmp_path):
    store = Store(tmp_path)
    store.mark_connected(1, "monday", "AdaICL")
    store.remember_webhook(1, WEBHOOK)
    store.mark_disconnected(1)
    assert Store(tmp_path).project(1).webhook_url == WEBHOOK
    store.remember_webhook(1, None)
    assert store.project(1).webhook_url is None


def test_projects_that_share_an_id_keep_their_own_records(tmp_path):
    first, second = Store(tmp_path), Store(tmp_path)
    first.mark_connected(1, "monday", "Old")
    first.remember_settings(1, {"sampling": "Uniform sampling"})
    first.remember_webhook(1, WEBHOOK)
    Journal(first, 1).set_note("goal", "old")
    before = first.project(1)

    second.mark_connected(1, "friday", "New")
    assert Journal(second, 1).note("goal") is None
    assert second.project(1) == ProjectRecord("friday", True, ["New"], {}, 0)
    Journal(second, 1).set_note("goal", "new")
    second.mark_disconnected(1)
    assert (first.project(1), Journal(first, 1).note("goal")) == (before, "old")

    for created_at, goal in [("monday", "old"), ("friday", "new"), ("sunday", None)]:
        (store := Store(tmp_path)).identify(1, created_at)
        assert Journal(store, 1).note("goal") == goal


def opened_by_a_command(studio, folder):
    with patch("adaicl_backend.cli.offline.Studio", return_value=studio):
        return Journal(OfflineProject(Settings(ADAICL_DATA_DIR=folder), 1).services.store, 1)


def test_a_command_stops_without_the_records_of_a_project_that_was_served(tmp_path):
    live = Live(tmp_path / "served", texts(9)).settle()
    Journal(live.services.store, 1).set_note("kept", 1)
    assert opened_by_a_command(live.studio, tmp_path / "served").note("kept") == 1
    with pytest.raises(AdaICLError, match="Set ADAICL_DATA_DIR"):
        opened_by_a_command(live.studio, tmp_path / "other")

    live.studio.create_queue_row(1, "adaicl-3-0123abcd", 0.5)  # a suggestion
    live.studio.connection = None
    with pytest.raises(AdaICLError, match="Set ADAICL_DATA_DIR"):
        opened_by_a_command(live.studio, tmp_path / "other")


def test_a_command_does_not_take_the_records_of_another_project_with_that_id(tmp_path):
    live = Live(tmp_path, texts(9)).settle()
    Journal(live.services.store, 1).set_note("kept", 1)
    other = FakeStudio(texts(9))
    other.update_project(1, {"created_at": THEN + timedelta(days=1)})
    with pytest.raises(AdaICLError, match="Set ADAICL_DATA_DIR"):
        opened_by_a_command(other, tmp_path)
    other.connection = None
    assert opened_by_a_command(other, tmp_path).note("kept") is None


def test_what_was_read_for_a_deleted_project_leaves_no_trace(tmp_path):
    store = Live(tmp_path, texts(9)).settle().services.store
    secret = np.frombuffer(b"a written answer" * 9, np.float32)
    store.cache_of(1).save_vectors({b"secret": secret, b"large": np.ones(10**6)})
    store.cache_of(2).save_vectors({b"other": np.ones(1)})
    store.cache.save_vectors({b"simulated": np.ones(1)})
    store.cache.prune([1, 2])
    assert store.cache.vectors([b"secret"])

    store.cache.prune([2])
    with closing(sqlite3.connect(tmp_path / CACHE)) as db:
        assert {key for (key,) in db.execute("SELECT key FROM vectors")} == {b"other", b"simulated"}
    held = b"".join(path.read_bytes() for path in tmp_path.glob(f"{CACHE}*"))
    assert b"a written answer" not in held
    assert len(held) < 10**6


def test_a_vector_stays_until_the_last_project_that_used_it_is_deleted(tmp_path):
    store = Store(tmp_path)
    store.cache_of(1).save_vectors({b"shared": np.ones(1)})
    store.cache_of(11).vectors([b"shared"])
    for left, is_kept in (([1], True), ([11], True), ([2], False)):
        store.cache.prune(left)
        assert bool(store.cache.vectors([b"shared"])) == is_kept


def test_a_vector_is_dropped_once_it_has_long_been_unused(tmp_path):
    store, now = Store(tmp_path), time.time()
    store.cache.save_vectors({b"used": np.ones(1), b"unused": np.ones(1)})
    with patch("time.time", return_value=now + (UNUSED_DAYS - 1) * 86_400):
        store.cache.prune([])
        assert store.cache.vectors([b"used"])
    with patch("time.time", return_value=now + (UNUSED_DAYS + 2) * 86_400):
        store.cache.prune([])
        assert list(store.cache.vectors([b"used", b"unused"])) == [b"used"]


@pytest.mark.parametrize("name", [CACHE, RECORDS, COPY])
def test_a_newer_store_is_refused_and_left_untouched(tmp_path, name):
    path = tmp_path / name
    with closing(sqlite3.connect(path)) as db:
        db.execute(f"PRAGMA user_version = {FORMAT_VERSION + 1}")
    before = path.read_bytes()
    with pytest.raises(AdaICLError, match="Upgrade AdaICL"):
        Store(tmp_path)
    assert path.read_bytes() == before


def test_a_store_has_one_backend_at_a_time(tmp_path):
    first = claim(tmp_path)
    with pytest.raises(AdaICLError, match="Another backend is already serving"):
        claim(tmp_path)
    first.release()
    assert claim(tmp_path).is_locked


def test_a_tilde_in_the_data_folder_means_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("ADAICL_DATA_DIR", "~/data")
    assert Settings().data_dir == tmp_path / "data"
