"""The commands are imported on demand."""

import subprocess
import sys

import pytest
from typer.main import get_command

from adaicl_backend.cli import app_for


@pytest.mark.parametrize("name", get_command(app_for([])).commands)
def test_a_command_that_is_named_is_the_real_one(name):
    assert get_command(app_for([name])).commands[name].callback.__name__ == "run"


def test_the_list_of_commands_imports_none_of_them():
    code = "import sys; sys.modules['scipy'] = None; from adaicl_backend.cli import main; main()"
    run = subprocess.run([sys.executable, "-c", code, "--help"], capture_output=True, text=True)
    assert (run.returncode, "remove-blanks" in run.stdout) == (0, True)
