import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest

from adaicl_backend.errors import AdaICLError
from adaicl_backend.storage.claim import claim
from adaicl_backend.storage.database import Database
from adaicl_backend.storage.journal import Journal, Milestone
from adaicl_backend.storage.schema import FORMAT_VERSION, SCHEMA
from adaicl_backend.storage.store import ProjectRecord, Store

CACHE, RECORDS = "adaicl.sqlite3", "records.sqlite3"
WEBHOOK = "http://127.0.0.1:9090/webhook"


def write_format(path, version):
    with closing(sqlite3.connect(path)) as db:
        for step in range(1, version + 1):
            db.executescript((Path(__file__).parent / f"store_format_{step}.sql").read_text())


@pytest.mark.parametrize("version", [1, 2, 3, 4])
def test_a_store_of_each_format_opens_whole_and_then_outlives_its_cache(tmp_path, version):
    write_format(tmp_path / CACHE, version)
    if version > 2:
        write_format(tmp_path / RECORDS, version)
    migrated = Store(tmp_path)
    assert migrated.vectors([b"k"])[b"k"].tolist() == [1.0, -2.0]
    (elsewhere := tmp_path / "elsewhere").mkdir()
    shutil.copy(tmp_path / RECORDS, elsewhere)

    for store in (migrated, Store(elsewhere)):
        assert store.project(7) == ProjectRecord(
            *("2026-01-02T03:04:05+00:00", True, ["AdaICL"], {"sampling": "Uniform sampling"}, 4),
            webhook_url=WEBHOOK if version > 2 else None,
        )
        journal = Journal(store, 7)
        kept = {12: 30}, [Milestone(31, 0.9, 0.8, 0.2, 1.0)], 0.85
        found = journal.audits(), journal.history(), journal.target(0.9)
        assert found == (kept if version > 1 else ({}, [], 0.9))
        newer = journal.audit_weights(), journal.screened("food", 40), journal.note("rewordings")
        evenly = dict.fromkeys(journal.audits(), 1), [], None
        assert newer == (({12: 0.5}, [13], [[31, 1, 0, 1]]) if version > 3 else evenly)


def test_a_migration_that_is_cut_short_is_done_again(tmp_path):
    write_format(tmp_path / CACHE, 2)
    interrupted = patch.object(Database, "records", side_effect=KeyboardInterrupt)
    with interrupted, pytest.raises(KeyboardInterrupt):
        Store(tmp_path)
    assert Journal(Store(tmp_path), 7).audits() == {12: 30}


def test_what_is_saved_survives_a_restart(tmp_path):
    store = Store(tmp_path)
    store.save_vectors({b"a": np.array([0.5, 2.0])})
    store.mark_connected(1, "monday", "First")
    store.remember_settings(1, {"sampling": "Uniform sampling"})
    store.count_suggestions_with_examples(1, 3)
    store.mark_connected(1, "monday", "Second")
    store.mark_connected(2, "monday", "Gone")
    store.mark_disconnected(2)

    store = Store(tmp_path)
    assert {key: v.tolist() for key, v in store.vectors([b"a", b"b"]).items()} == {b"a": [0.5, 2]}
    assert store.connected_projects() == [1]
    assert store.project(1) == ProjectRecord(
        "monday", True, ["First", "Second"], {"sampling": "Uniform sampling"}, 3
    )


def test_another_project_with_the_same_id_starts_afresh(tmp_path):
    store = Store(tmp_path)
    store.mark_connected(1, "monday", "Old")
    store.remember_settings(1, {"sampling": "Uniform sampling"})
    store.remember_webhook(1, WEBHOOK)
    Journal(store, 1).add_audit(5, 30)
    store.mark_connected(1, "friday", "New")
    assert Journal(store, 1).audits() == {}
    assert store.project(1) == ProjectRecord("friday", True, ["New"], {}, 0)


def test_the_webhooks_url_outlives_the_connection_until_it_is_forgotten(tmp_path):
    store = Store(tmp_path)
    store.mark_connected(1, "monday", "AdaICL")
    store.remember_webhook(1, WEBHOOK)
    store.mark_disconnected(1)
    assert Store(tmp_path).project(1).webhook_url == WEBHOOK
    store.remember_webhook(1, None)
    assert store.project(1).webhook_url is None


@pytest.mark.parametrize("name", [CACHE, RECORDS])
def test_a_newer_store_is_refused_and_left_untouched(tmp_path, name):
    path = tmp_path / name
    with closing(sqlite3.connect(path)) as db:
        db.execute(f"PRAGMA user_version = {FORMAT_VERSION + 1}")
    before = path.read_bytes()
    with pytest.raises(AdaICLError, match="Upgrade AdaICL"):
        Store(tmp_path)
    assert path.read_bytes() == before


@pytest.mark.parametrize("kept", [0, 4096], ids=["all of it", "behind its first page"])
def test_a_damaged_store_is_set_aside_and_rebuilt(tmp_path, kept):
    path = tmp_path / CACHE
    with closing(sqlite3.connect(path)) as db:
        db.executescript(SCHEMA)
    damaged = path.read_bytes()[:kept].ljust(path.stat().st_size, b"x")
    path.write_bytes(damaged)

    store = Store(tmp_path)
    store.mark_connected(1, "monday", "AdaICL")
    store.mend()
    assert (Store(tmp_path).connected_projects(), store.faults.messages()) == ([1], [])
    (aside,) = tmp_path.glob("*.damaged-*[0-9]")
    assert aside.read_bytes()[4096:] == damaged[4096:]


def test_a_store_that_is_deleted_in_use_is_written_again(tmp_path):
    store = Store(tmp_path / "data")
    store.mark_connected(1, "monday", "AdaICL")
    Journal(store, 1).add_audit(5, 30)
    shutil.rmtree(tmp_path / "data")
    store.mend()
    assert Journal(Store(tmp_path / "data"), 1).audits() == {5: 30}


def test_a_store_has_one_backend_at_a_time(tmp_path):
    first = claim(tmp_path)
    with pytest.raises(AdaICLError, match="Another backend is already serving"):
        claim(tmp_path)
    first.release()
    assert claim(tmp_path).is_locked
