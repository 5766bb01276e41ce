"""Either of the store's two files restores the records of the other."""

import os
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from threading import Barrier
from types import SimpleNamespace

import numpy as np
import pytest

from adaicl_backend.storage.journal import Journal
from adaicl_backend.storage.store import Store
from tests.backend.test_store import CACHE, RECORDS, WEBHOOK, write_format

PAGE = 4096


def overwrite(path, start, count):
    with path.open("r+b") as file:
        file.seek(start)
        file.write(b"x" * count)


def overwrite_behind_first_page(path):
    page = int.from_bytes(path.read_bytes()[16:18])  # SQLite's header holds the size
    overwrite(path, page, 9 * page)


HARMS = {
    "deleted": lambda path: path.unlink(),
    "emptied": lambda path: os.truncate(path, 0),
    "halved": lambda path: os.truncate(path, path.stat().st_size // 2),
    "a few bytes short": lambda path: os.truncate(path, path.stat().st_size - 3),
    "overwritten": lambda path: overwrite(path, 0, path.stat().st_size),
    "overwritten behind its first page": overwrite_behind_first_page,
}
each_harm = pytest.mark.parametrize("harm", HARMS.values(), ids=HARMS)
each_file = pytest.mark.parametrize(("name", "other"), [(CACHE, RECORDS), (RECORDS, CACHE)])


def filled(folder):
    store = Store(folder)
    store.save_vectors({b"k": np.array([1.0])})
    store.mark_connected(1, "monday", "AdaICL")
    store.remember_settings(1, {"sampling": "Uniform sampling"})
    store.remember_webhook(1, WEBHOOK)
    journal = Journal(store, 1)
    for task in (9, 5, 7):
        journal.add_audit(task, 30)
    journal.add_milestone(SimpleNamespace(labels=31, confidence=0.9, estimate=(0.8, 0.2, 1.0)))
    journal.set_target(0.85, 0.9)
    store.count_suggestions_with_examples(1, 3)
    return store


def held(store):
    journal = Journal(store, 1)
    return store.project(1), list(journal.audits().items()), journal.history(), journal.target(0.9)


def stopped(folder):
    """A copy of the two files, as they are once every process has closed them."""
    (copy := folder / "copy").mkdir()
    for name in (CACHE, RECORDS):
        source, target = sqlite3.connect(folder / name), sqlite3.connect(copy / name)
        with closing(source), closing(target):
            source.backup(target)
    return copy


@each_harm
@each_file
def test_the_records_survive_harm_to_one_file_and_then_to_the_other(tmp_path, harm, name, other):
    before, folder = held(filled(tmp_path)), tmp_path
    for harmed in (name, other):
        folder = stopped(folder)
        harm(folder / harmed)
        store = Store(folder)
        assert (held(store), store.faults.messages()) == (before, [])


@each_harm
@each_file
def test_a_file_that_is_harmed_in_use_is_written_again(tmp_path, harm, name, other):
    store = filled(tmp_path)
    store.run("PRAGMA wal_checkpoint(TRUNCATE)")
    harm(tmp_path / name)
    Journal(store, 1).add_audit(2, 40)
    store.mend()
    assert (list(Journal(store, 1).audits()), store.faults.messages()) == ([9, 5, 7, 2], [])

    folder = stopped(tmp_path)
    (folder / other).unlink()
    assert held(Store(folder)) == held(store)


def test_damage_to_any_page_of_the_records_costs_no_record_and_no_reading(tmp_path):
    before, sound = held(filled(tmp_path)), stopped(tmp_path)
    for start in range(0, (sound / RECORDS).stat().st_size, PAGE):
        folder = shutil.copytree(sound, tmp_path / str(start))
        overwrite(folder / RECORDS, start, PAGE)
        store = Store(folder)
        assert (held(store), list(store.vectors([b"k"]))) == (before, [b"k"])
        assert len(list(folder.glob(f"{RECORDS}.damaged-*[0-9]"))) == 1


def test_a_backup_of_the_records_alone_is_complete_and_wins_over_the_cache(tmp_path):
    store = filled(tmp_path)
    store.mend()
    before, backup = held(store), shutil.copy(tmp_path / RECORDS, tmp_path / "backup")
    store.mark_connected(1, "friday", "Another")
    folder = stopped(tmp_path)
    shutil.copy(backup, folder / RECORDS)
    assert held(Store(folder)) == before


def test_what_another_command_writes_is_seen_and_kept(tmp_path):
    backend = filled(tmp_path)
    Store(tmp_path).mark_disconnected(1)
    backend.mend()
    folder = stopped(tmp_path)
    (folder / RECORDS).unlink()
    assert backend.connected_projects() == Store(folder).connected_projects() == []


def test_commands_that_start_together_migrate_an_older_store_once(tmp_path):
    write_format(tmp_path / CACHE, 2)
    together = Barrier(4)

    def audit(task):
        together.wait()
        Journal(Store(tmp_path), 7).add_audit(task, 40)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(audit, range(4)))
    assert sorted(Journal(Store(tmp_path), 7).audits()) == [0, 1, 2, 3, 12]
