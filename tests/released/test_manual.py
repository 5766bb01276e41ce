"""The examples in the manual of b0b8289 still run, here with tiny models."""

import ast
import json
import shlex
import sys
from importlib import import_module
from importlib.util import find_spec
from types import SimpleNamespace
from unittest.mock import patch

import pytest
from flask import Flask
from typer.main import get_command

from adaicl_backend.cli import app_for
from adaicl_core.models import DEFAULT_EMBEDDER, DEFAULT_MODEL
from tests.fakes import TOPICS, texts, topic_of
from tests.released import HERE, adaicl

COMMANDS = (HERE / "b0b8289" / "commands.txt").read_text(encoding="utf-8").splitlines()


@pytest.fixture
def run(tmp_path, monkeypatch):
    """A folder that has a model's name is taken in place of the model on the Hub."""
    monkeypatch.chdir(tmp_path)
    for name, tiny in {DEFAULT_EMBEDDER: "embedder", DEFAULT_MODEL: "language"}.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).symlink_to(HERE / "models" / tiny)

    def run(name):
        lines, names = (HERE / "b0b8289/examples" / f"{name}.txt").read_text(encoding="utf-8"), {}
        exec(lines, names)
        return SimpleNamespace(**names)

    return run


@pytest.mark.parametrize("line", COMMANDS)
def test_a_command_line_still_parses(line):
    _, name, *arguments = shlex.split(line.replace("PROJECT", "1"))
    get_command(app_for([name])).commands[name].make_context(name, arguments)


def test_the_labeller(run):
    example = run("labeller")
    assert len(example.labeller.labels) == 2
    assert [one.label in ("negative", "positive") for one in example.predictions] == [True, True]


def test_the_classifier(run):
    classifier = run("classifier").classifier
    assert classifier.predict(["Loved it.", "It broke in a day."]).tolist() == [1, 0]


def test_a_tuned_folder_with_transformers_alone(run, tmp_path, capsys):
    """The folder is one that today's `adaicl tune` writes."""
    rows = ({"text": text, "label": TOPICS[topic_of(text)]} for text in texts(15))
    (tmp_path / "in.jsonl").write_text("\n".join(map(json.dumps, rows)))
    flags = shlex.split("--out model --shots 2 --seeds 1 --steps 2")
    adaicl("tune", "in.jsonl", "--model", HERE / "models" / "encoder", *flags)
    run("tuned_folder")
    shares = ast.literal_eval(capsys.readouterr().out.splitlines()[-1])
    assert (shares.keys(), sum(shares.values())) == (set(TOPICS), pytest.approx(1))


def test_the_official_app(run):
    """label-studio-ml is optional, so a stand-in serves where it is absent."""
    official, stand_ins = "adaicl_backend.web.official", {}
    if not find_spec("label_studio_ml"):
        api = SimpleNamespace(BASIC_AUTH=None, init_app=lambda model_class: Flask(__name__))
        api.__name__ = "label_studio_ml.api"
        stand_ins = {
            "label_studio_ml": SimpleNamespace(api=api),
            "label_studio_ml.api": api,
            "label_studio_ml.model": SimpleNamespace(LabelStudioMLBase=object),
        }
    sys.modules.update(stand_ins)
    try:
        with (
            patch.object(import_module(official), "build_backend"),
            patch("adaicl_backend.web.server.started_app"),
        ):
            assert run("official_app").app.test_client().get("/health").json["status"] == "UP"
    finally:
        for name in (official, *stand_ins):
            sys.modules.pop(name, None)
