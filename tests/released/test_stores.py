"""The data folder of each release opens whole."""

import json
import sqlite3
from contextlib import closing
from dataclasses import asdict
from unittest.mock import patch

import pytest

from adaicl_backend.errors import AdaICLError
from adaicl_backend.project.backend import Backend
from adaicl_backend.storage.journal import Journal
from adaicl_backend.storage.schema import MIGRATIONS
from adaicl_backend.storage.store import Store
from adaicl_backend.web.routes import create_app
from adaicl_core.records.records import Way
from tests.backend.fake_studio import Live
from tests.backend.test_store import CACHE, RECORDS
from tests.released import data_folder, recorded

RELEASES = ["74aa358", "532c647", "b0b8289"]


def held(store, project_id, then):
    """In the shape of records.json, and only what the release could hold."""
    record, journal = (
        store.identify(project_id, then["record"]["created_at"]),
        Journal(store, project_id),
    )
    audits = [one for one in journal.servings() if one.way is Way.AUDIT]
    found = {
        "record": {name: asdict(record)[name] for name in then["record"]},
        "audits": [(one.task, one.labels) for one in audits],
        "weights": [(one.task, one.weight) for one in audits],
        "searched": [one.task for one in journal.servings() if one[1:3] == (Way.SEARCH, "food")],
        "history": journal.history(),
        "target": journal.target(0.9),
        "notes": {name: journal.note(name) for name in then.get("notes", ())},
    }
    return json.loads(json.dumps({name: found[name] for name in then}))


def assert_whole(release, folder):
    store = Store(folder)
    assert store.connected_projects() == [1]
    for project_id, then in recorded(release, "records").items():
        assert held(store, int(project_id), then) == then


@pytest.mark.parametrize("release", RELEASES)
def test_a_store_opens_whole_and_then_outlives_its_cache(release, tmp_path):
    assert_whole(release, data_folder(release, tmp_path))
    for path in tmp_path.glob(f"{CACHE}*"):
        path.unlink()
    assert_whole(release, tmp_path)


@pytest.mark.parametrize("name", [CACHE, RECORDS])
@pytest.mark.parametrize("is_damaged", [False, True], ids=["deleted", "damaged"])
def test_either_of_the_two_files_of_format_4_is_enough(tmp_path, name, is_damaged):
    (data_folder("b0b8289", tmp_path) / name).unlink()
    if is_damaged:
        (tmp_path / name).write_text("damaged " * 1000)
    assert_whole("b0b8289", tmp_path)


def test_a_damaged_store_of_one_file_is_refused_and_kept(tmp_path):
    path = data_folder("532c647", tmp_path) / CACHE
    path.write_bytes(damaged := b"x" * 100 + path.read_bytes()[100:])
    with pytest.raises(AdaICLError, match="cannot be taken from"):
        Store(tmp_path)
    assert path.read_bytes() == damaged


def test_a_backup_from_before_the_upgrade_can_be_put_back(tmp_path):
    Store(folder := data_folder("b0b8289", tmp_path / "used")).mark_disconnected(1)
    for path in folder.glob(f"{RECORDS}*"):
        path.unlink()
    (data_folder("b0b8289", tmp_path / "backup") / RECORDS).rename(folder / RECORDS)
    assert_whole("b0b8289", folder)


@pytest.mark.parametrize("release", RELEASES)
def test_a_migration_that_is_cut_short_is_done_again(release, tmp_path):
    failing = patch("adaicl_backend.storage.records.MIGRATIONS", [*MIGRATIONS, (99, "FAIL")])
    with failing, pytest.raises(AdaICLError):
        Store(data_folder(release, tmp_path))
    assert_whole(release, tmp_path)


@pytest.mark.parametrize("release", RELEASES)
def test_a_migrated_store_has_the_mark_at_which_older_releases_refuse_it(release, tmp_path):
    Store(data_folder(release, tmp_path))
    for name in (CACHE, RECORDS):
        with closing(sqlite3.connect(tmp_path / name)) as db:
            assert db.execute("PRAGMA user_version").fetchone()[0] > 4


def test_a_project_goes_on_with_its_audits_its_search_and_its_tuned_model(tmp_path):
    then, folder = recorded("b0b8289", "project"), data_folder("b0b8289", tmp_path)
    settings = {"encoder": "models/encoder", "examples": 0, "audit_share": 0, "tune": "on"}
    live = Live(folder, then["texts"], **settings)
    for task, label in then["answers"]:
        live.submit(task, label)
    live.settle().project._tuning.take_turn()
    live.project.session.refresh_figures()
    backend = Backend(live.services)
    backend._projects[1] = live.project

    status = create_app(backend).test_client().get("/api/projects/1/status").json
    assert {name: status[name] for name in then["status"]} == then["status"]
    assert (status["estimate"]["audited"], status["tuning"]["trained_on"]) == (20, 80)
    # Only the stored weights know these answers: a new round would learn too slowly.
    assert [[task, live.suggested(task)] for task, _ in then["suggested"]] == then["suggested"]
