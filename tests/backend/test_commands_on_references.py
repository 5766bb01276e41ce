"""The commands that work on files take references with decisions."""

import csv
import json

import pytest

from adaicl_backend.cli import simulate
from tests.backend.references import reference, saved
from tests.fakes import FakeEmbedder, FakeEncoder, FakeModel, texts
from tests.released import HERE, adaicl

MARKS = ["ASReview_relevant", 'RAYYAN-INCLUSION: {"A"=>"Excluded"}', "ASReview_not_seen"]
TITLES = [*texts(23), "=1+1"]


@pytest.fixture
def file(tmp_path, monkeypatch):
    monkeypatch.setenv("ADAICL_DATA_DIR", str(tmp_path / "data"))
    records = (
        reference(TI=title, AB="An abstract" * bool(n % 4), N1=MARKS[n % 3])
        for n, title in enumerate(TITLES)
    )
    return saved(tmp_path / "screened.ris", *records)


def test_simulate_searches_the_papers_that_were_decided(file, monkeypatch):
    models = FakeEmbedder(), FakeModel(), FakeEncoder()
    monkeypatch.setattr(simulate, "configured", lambda settings: models)
    report = json.loads(adaicl("simulate", file, "--find", "include", "--seeds", "1", "--json"))
    assert {row % 3 for row in report["picked"][0]} == {0, 1}
    assert report["find"][0]["recall_at_stop"] == 1


def test_a_model_is_tuned_on_decisions_and_labels_every_record(file, tmp_path):
    model, out = tmp_path / "model", tmp_path / "out.csv"
    flags = (
        "--shots",
        "2",
        "--seeds",
        "1",
        "--steps",
        "1",
        "--label-words",
        "include=food,exclude=sport",
    )
    adaicl("tune", file, "--model", HERE / "models" / "encoder", "--out", model, *flags)
    adaicl("predict", model, file, "--out", out)
    rows = list(csv.DictReader(out.open(encoding="utf-8")))
    assert [row["title"] for row in rows] == [*TITLES[:-1], "'=1+1"]
    assert [row["decision"] for row in rows[:3]] == ["include", "exclude", ""]
    assert {row["label"] for row in rows} <= {"include", "exclude"}
    assert rows[0]["databases"] == file.name
    assert "adaicl_records" not in rows[0]
