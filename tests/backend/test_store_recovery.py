"""The records outlast harm to any one file, and harm to the cache costs only its vectors."""

import os
import shutil
import sqlite3
from contextlib import closing, suppress

import numpy as np
import pytest

from adaicl_backend.errors import AdaICLError
from adaicl_backend.storage.journal import Journal
from adaicl_backend.storage.store import Store
from tests.backend.test_store import CACHE, COPY, RECORDS, WEBHOOK

PAGE = 4096
VECTOR = np.arange(20_000.0)


def overwrite(path, start, count):
    with path.open("r+b") as file:
        file.seek(start)
        file.write(b"x" * count)


def overwrite_behind_first_page(path):
    page = int.from_bytes(path.read_bytes()[16:18])  # SQLite's header holds the size
    overwrite(path, page, 9 * page)


DAMAGE = {
    "emptied": lambda path: os.truncate(path, 0),
    "halved": lambda path: os.truncate(path, path.stat().st_size // 2),
    "a few bytes short": lambda path: os.truncate(path, path.stat().st_size - 3),
    "overwritten": lambda path: overwrite(path, 0, path.stat().st_size),
    "overwritten behind its first page": overwrite_behind_first_page,
}
HARMS = DAMAGE | {"deleted": lambda path: path.unlink()}
each_harm = pytest.mark.parametrize("harm", HARMS.values(), ids=HARMS)


def filled(folder):
    store = Store(folder)
    store.cache.save_vectors({b"k": VECTOR})
    store.mark_connected(1, "monday", "AdaICL")
    store.remember_settings(1, {"sampling": "Uniform sampling"})
    store.remember_webhook(1, WEBHOOK)
    Journal(store, 1).set_note("order", [9, 5, 7])
    Journal(store, 1).set_target(0.85, 0.9)
    store.records.back_up()
    return store


def held(store):
    return store.project(1), Journal(store, 1).note("order"), Journal(store, 1).target(0.9)


def back_up(path, to):
    with closing(sqlite3.connect(path)) as source, closing(sqlite3.connect(to)) as target:
        source.backup(target)


def stopped(folder):
    """A copy of the files, as they are once every process has closed them."""
    (copy := folder / "copy").mkdir()
    for name in (CACHE, RECORDS, COPY):
        back_up(folder / name, copy / name)
    return copy


@each_harm
def test_the_records_survive_harm_to_each_file_in_turn(tmp_path, harm, caplog):
    before, folder = held(filled(tmp_path)), tmp_path
    for name in (CACHE, COPY, RECORDS):
        assert "records are taken from" not in caplog.text
        folder = stopped(folder)
        harm(folder / name)
        store = Store(folder)
        assert (held(store), store.faults.messages()) == (before, [])
        assert all((one == VECTOR).all() for one in store.cache.vectors([b"k"]).values())
    assert f"records are taken from {folder / COPY}" in caplog.text


@each_harm
def test_records_that_are_harmed_in_use_come_back(tmp_path, harm):
    store = filled(tmp_path)
    before = held(store)
    harm(tmp_path / RECORDS)
    with suppress(AdaICLError):
        Journal(store, 1).set_note("later", 1)
    for _ in range(2):  # the first may only find the damage
        store.records.back_up()
    assert (held(store), store.faults.messages()) == (before, [])
    (elsewhere := tmp_path / "elsewhere").mkdir()
    shutil.copy(tmp_path / COPY, elsewhere)
    assert held(Store(elsewhere)) == before


@each_harm
def test_a_cache_that_is_harmed_in_use_gives_no_wrong_vector_and_works_again(tmp_path, harm):
    filled(tmp_path)
    folder = stopped(tmp_path)
    store = Store(folder)
    harm(folder / CACHE)
    assert all((one == VECTOR).all() for one in store.cache.vectors([b"k"]).values())
    for _ in range(2):  # the first may only find the damage
        store.cache.save_vectors({b"k": -VECTOR})
    assert (store.cache.vectors([b"k"])[b"k"] == -VECTOR).all()


def test_damage_inside_a_vector_is_noticed(tmp_path):
    filled(tmp_path)
    path = stopped(tmp_path) / CACHE
    overwrite(path, path.read_bytes().index(VECTOR[500:504].astype("<f4").tobytes()), 4)
    assert Store(path.parent).cache.vectors([b"k"]) == {}


def test_damage_to_any_page_of_the_records_costs_no_record_and_no_reading(tmp_path):
    before, sound = held(filled(tmp_path)), stopped(tmp_path)
    with closing(sqlite3.connect(sound / RECORDS)) as db:
        (pages,), (free,) = (
            db.execute(f"PRAGMA {n}_count").fetchone() for n in ("page", "freelist")
        )
    kept, in_use = 0, pages - free  # damage to a free page is none
    for start in range(0, (sound / RECORDS).stat().st_size, PAGE):
        folder = shutil.copytree(sound, tmp_path / str(start))
        overwrite(folder / RECORDS, start, PAGE)
        store = Store(folder)
        assert (held(store), list(store.cache.vectors([b"k"]))) == (before, [b"k"])
        kept += len(list(folder.glob(f"{RECORDS}.damaged-*[0-9]")))
    assert kept >= in_use


@pytest.mark.parametrize("harm", DAMAGE.values(), ids=DAMAGE)
@pytest.mark.parametrize("copy_is", ["deleted", "emptied", "overwritten"])
def test_damaged_records_with_no_sound_copy_are_refused_and_kept(tmp_path, harm, copy_is):
    filled(tmp_path)
    folder = stopped(tmp_path)
    harm(folder / RECORDS)
    HARMS[copy_is](folder / COPY)
    damaged = (folder / RECORDS).read_bytes()
    for _ in range(2):
        with pytest.raises(AdaICLError, match=r"is damaged.*Put a backup"):
            Store(folder)
    assert (folder / RECORDS).read_bytes() == damaged


def test_a_folder_that_is_deleted_in_use_is_written_again(tmp_path):
    store = filled(tmp_path / "data")
    Journal(store, 1).set_note("order", "newer than the copy")
    before = held(store)
    shutil.rmtree(tmp_path / "data")
    Journal(store, 1).set_note("later", 1)
    again = Store(tmp_path / "data")
    assert (held(again), Journal(again, 1).note("later")) == (before, 1)


def test_a_backup_that_is_put_back_wins_over_the_copy(tmp_path):
    store = filled(tmp_path)
    before = held(store)
    back_up(tmp_path / RECORDS, tmp_path / "backup")
    store.mark_disconnected(1)
    store.records.back_up()
    folder = stopped(tmp_path)
    shutil.copy(tmp_path / "backup", folder / RECORDS)
    assert held(Store(folder)) == before
    (folder := stopped(folder)).joinpath(RECORDS).unlink()
    assert held(Store(folder)) == before


def test_what_another_command_writes_is_seen_and_copied(tmp_path):
    backend = filled(tmp_path)
    Store(tmp_path).mark_disconnected(1)
    backend.records.back_up()
    (folder := stopped(tmp_path)).joinpath(RECORDS).unlink()
    assert backend.connected_projects() == Store(folder).connected_projects() == []
