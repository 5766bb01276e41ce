"""No record that was acknowledged is lost to another process, a kill or a full disk."""

import subprocess
import sys
from contextlib import ExitStack

import pytest

from adaicl_backend.storage.store import Store

# It prints each number once its pair of rows is written. `limit` is the largest file in bytes.
WRITER = """
import resource, sys
from pathlib import Path
import numpy as np
from adaicl_backend.errors import AdaICLError
from adaicl_backend.storage.store import Store

folder, project, count, limit = Path(sys.argv[1]), *map(int, sys.argv[2:])
print("ready", flush=True)
sys.stdin.readline()
store, usual = Store(folder), resource.getrlimit(resource.RLIMIT_FSIZE)
for number in range(count):
    is_full = limit and number < count - 1
    resource.setrlimit(resource.RLIMIT_FSIZE, (limit, usual[1]) if is_full else usual)
    try:
        with store.records.transaction():
            for half in "ab":
                values = project, f"{number}{half}", "0" * 900
                store.records.write("INSERT INTO notes VALUES (?, ?, ?)", *values)
        print(number, flush=True)
    except AdaICLError as error:
        print("refused:", error, flush=True)
    store.cache.save_vectors({bytes(number): np.ones(9000)})
    if number % 5 == 0:
        store.records.back_up()
store.records.back_up()
sys.exit(" ".join(store.faults.messages()) or 0)
"""


@pytest.fixture
def writers(tmp_path):
    def start(projects, count, limit=0):
        """They open the store at the same moment."""
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        started = []
        for project in projects:
            command = sys.executable, "-c", WRITER, tmp_path, *map(str, (project, count, limit))
            started.append(stack.enter_context(subprocess.Popen(command, **pipes)))
            stack.callback(started[-1].kill)
        assert all(one.stdout.readline() == "ready\n" for one in started)
        for one in started:
            one.stdin.close()
        return started

    with ExitStack() as stack:
        yield start


def kept(folder, project):
    """The numbers whose rows are there. None has only one of its two."""
    rows = Store(folder).records.read("SELECT name FROM notes WHERE project = ?", project)
    numbers = {int(name[:-1]) for (name,) in rows}
    assert len(rows) == 2 * len(numbers)
    assert not list(folder.glob("*.damaged-*"))
    return numbers


def test_processes_that_write_at_once(writers, tmp_path):
    for project, writer in enumerate(writers(range(3), 60)):
        assert (writer.stdout.read().split(), writer.wait()) == (list(map(str, range(60))), 0)
        assert kept(tmp_path, project) == set(range(60))


def test_processes_that_are_killed_while_they_write(writers, tmp_path):
    acknowledged = []
    for project, writer in enumerate(writers(range(3), 10**6)):
        lines = [writer.stdout.readline() for _ in range(20 + project)]
        writer.kill()
        acknowledged.append(set(map(int, lines + writer.stdout.readlines())))
    for project, numbers in enumerate(acknowledged):
        assert numbers <= kept(tmp_path, project)


def test_a_full_disk_refuses_writes_until_there_is_room(writers, tmp_path):
    (writer,) = writers([1], 80, limit=130_001)
    lines = writer.stdout.read().splitlines()
    refusals = [line for line in lines if line.startswith("refused")]
    assert (lines[0], lines[-1], writer.wait()) == ("0", "79", 0)
    assert refusals
    assert all("make room" in line for line in refusals)
    assert kept(tmp_path, 1) == {int(line) for line in lines if line not in refusals}
