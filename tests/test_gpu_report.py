"""CI has no card to run the GPU report on, so it checks that our command line takes its flags."""

import typer

from adaicl_backend.cli import app_for
from benchmarks.gpu_report import checks


def test_the_round_of_tuning_is_a_valid_command(tmp_path):
    for name in ("pool.jsonl", "config.xml"):
        (tmp_path / name).touch()
    _, name, *arguments = checks(tmp_path, 300, fits_7b=False)["One round of tuning"]
    command = typer.main.get_command(app_for([name])).commands[name]
    assert command.make_context(name, arguments).params["tune"] == "on"
