"""All that these tests use of names that are not released. Mend it when those move."""

import sys
from contextlib import contextmanager
from importlib import import_module
from importlib.util import find_spec
from types import SimpleNamespace
from unittest.mock import patch

from flask import Flask
from typer.main import get_command
from typer.testing import CliRunner

from adaicl_backend.cli import app
from adaicl_backend.settings import ProjectSettings, Settings
from adaicl_backend.storage.journal import Journal
from adaicl_backend.storage.store import Store
from adaicl_core.sources.reader import Reader
from adaicl_core.types import Example
from tests.backend.harness import Project
from tests.backend.test_dashboard import served
from tests.fakes import FakeEmbedder, FakeEncoder, FakeModel

__all__ = [
    "Example",
    "Journal",
    "Project",
    "ProjectSettings",
    "Reader",
    "Settings",
    "Store",
    "served",
]


def commands():
    return get_command(app).commands


def adaicl(data, *arguments):
    """What the command prints, with stand-ins for the simulator's models."""
    fakes = FakeEmbedder(), FakeModel(), FakeEncoder()
    with (
        patch("adaicl_backend.commands.simulate.configured", return_value=fakes),
        patch("signal.signal"),
    ):
        environment = {"ADAICL_DATA_DIR": str(data)}
        result = CliRunner().invoke(
            app, list(map(str, arguments)), env=environment, catch_exceptions=False
        )
    assert result.exit_code == 0, result.output
    return result.stdout


def count_requests(project):
    """As with a model server."""
    project.models.allowance = SimpleNamespace(spent=0, cap=1)


@contextmanager
def no_backend_starts():
    """label-studio-ml is optional, so a stand-in serves where it is absent."""
    official, stand_ins = "adaicl_backend.web.official", {}
    if not find_spec("label_studio_ml"):
        api = SimpleNamespace(BASIC_AUTH=None, init_app=lambda model_class: Flask(__name__))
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
            yield
    finally:
        for name in (official, *stand_ins):
            sys.modules.pop(name, None)
