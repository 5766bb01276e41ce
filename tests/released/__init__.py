"""What a release stored opens in every later one, and the examples of its manual still run.

Each folder named after a commit holds files that this release wrote, and what it read from them.
Never write them again with newer code. `models/` holds the tiny random models that they name.
Only those names were edited, from absolute paths to relative ones.
"""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from unittest.mock import patch

from typer.testing import CliRunner

from adaicl_backend.cli import app_for

HERE = Path(__file__).parent


def recorded(release, name):
    return json.loads((HERE / release / f"{name}.json").read_text(encoding="utf-8"))


def data_folder(release, folder):
    """As the release left it. Its SQLite files are kept here as SQL."""
    shutil.copytree(HERE / release / "store", folder, dirs_exist_ok=True)
    for dump in folder.glob("*.sql"):
        with closing(sqlite3.connect(dump.with_suffix(".sqlite3"))) as db:
            db.executescript(dump.read_text(encoding="utf-8"))
    return folder


def adaicl(*arguments):
    """What the command prints."""
    with patch("signal.signal"):
        given = list(map(str, arguments))
        result = CliRunner().invoke(app_for(given), given, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout
