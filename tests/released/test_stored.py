"""What each release stored opens whole."""

import sqlite3
from contextlib import closing

import pytest

from adaicl_core import Labeller
from tests.fakes import TOPICS, FakeEmbedder
from tests.released import recorded, stored
from tests.released.internals import Project, served
from tests.released.outputs import CHOICES, config


@pytest.fixture
def folder(release, tmp_path):
    for dump in (release / "store").iterdir():
        with closing(sqlite3.connect(tmp_path / f"{dump.stem}.sqlite3")) as db:
            db.executescript(dump.read_text(encoding="utf-8"))
    return tmp_path


def as_far_as(then, today):
    """Today's value, less the keys that came later."""
    if isinstance(then, dict):
        return {key: as_far_as(then[key], today[key]) for key in then if key in today}
    if isinstance(then, list) and len(then) == len(today):
        return list(map(as_far_as, then, today))
    return today


def test_a_store_keeps_its_projects_and_their_journals(release, folder):
    then = recorded(release, "stored")["projects"]
    for _ in range(2):  # the first opening may migrate it
        assert as_far_as(then, stored.projects(folder)) == then


def test_a_store_keeps_the_readings_of_every_kind(release, folder):
    models = stored.stand_ins()
    assert stored.readings(folder, models) == recorded(release, "stored")["readings"]
    assert [model.seen for model in models] == [[], [], []]


def test_a_project_is_served_from_the_store_with_no_model_call(folder):
    project = Project(folder, stored.TEXTS, model_ready=False, config=config(CHOICES))
    client = served(project)
    asked = {"project": 1, "tasks": [{"id": 1, "data": {"text": stored.TEXTS[1]}}]}
    (prediction,) = client.post("/predict", json=asked).json["results"]
    status = client.get("/api/projects/1/status").json
    assert prediction["result"][0]["value"]["choices"] == ["money"]
    assert (status["read"], status["audits"], status["target"]) == (6, [5, 3], 0.825)
    assert project.embedder.seen == project.model.seen == []


@pytest.mark.parametrize("method", stored.METHODS)
def test_a_tuned_folder_predicts_as_it_did(release, tmp_path, method):
    then = recorded(release, "stored")["predictions"][method]
    today = stored.predictions(tmp_path, release / "tuned" / method)
    assert today == [[label, pytest.approx(confidence, abs=0.001)] for label, confidence in then]


def test_a_tuned_folder_serves_as_the_language_model(release):
    model = str(release / "tuned" / "prompt")
    labeller = Labeller(stored.TEXTS, TOPICS, model=model, embedder=FakeEmbedder())
    labeller.teach(labeller.next_batch()[0], "sport")
    assert [one.label in TOPICS for one in labeller.predict()] == [True] * len(stored.TEXTS)
