"""Saved labellers, pickles and tuned folders predict as they did in the release that wrote them."""

import json
import pickle

import numpy as np
import pytest

from adaicl_core import Labeller
from tests.fakes import FakeEmbedder, FakeModel
from tests.released import HERE, adaicl, recorded

FOLDERS = {
    f"{release}/{folder}": rows
    for release in ("532c647", "b0b8289")
    for folder, rows in recorded(release, "predictions").items()
}
PYTHON = recorded("b0b8289", "python")


def about(value):
    return pytest.approx(value, abs=0.001)


def unpickled(name):
    return pickle.loads((HERE / "b0b8289" / "pickles" / f"{name}.pickle").read_bytes())


@pytest.mark.parametrize("folder", FOLDERS)
def test_the_command_gives_the_same_rows(folder, tmp_path):
    file = tmp_path / "new.jsonl"
    file.write_text("\n".join(json.dumps(one["row"]) for one in FOLDERS[folder]))
    adaicl("predict", folder, file, "--out", out := tmp_path / "out.jsonl")
    rows = map(json.loads, out.read_text(encoding="utf-8").splitlines())
    for row, then in zip(rows, (one["added"] for one in FOLDERS[folder]), strict=True):
        assert {name: row[name] for name in then} == then | {
            "confidence": about(then["confidence"])
        }


@pytest.mark.parametrize("name", ["single", "tuned"])
def test_a_projects_labeller_opens_in_python_and_can_be_saved_again(name, tmp_path):
    new = FOLDERS[folder := f"b0b8289/labellers/{name}"][1:]
    Labeller.load(folder).save(again := tmp_path / "again")
    for saved in (folder, again):
        found = Labeller.load(saved).predict([one["row"]["text"] for one in new])
        assert found == [(one["added"]["label"], about(one["added"]["confidence"])) for one in new]


@pytest.mark.parametrize("is_pickled", [False, True], ids=["folder", "pickle"])
def test_a_notebooks_labeller_keeps_its_texts_and_labels_and_learns_on(is_pickled, tmp_path):
    old = unpickled("labeller") if is_pickled else Labeller.load("b0b8289/labellers/notebook")
    old.save(tmp_path / "again")
    for labeller in (old, Labeller.load(tmp_path / "again")):
        assert labeller.texts == PYTHON["texts"]
        assert list(map(list, labeller.labels.items())) == PYTHON["labels"]
        then = [(label, about(confidence)) for label, confidence in PYTHON["labeller"]]
        assert labeller.predict(PYTHON["new"]) == then
        labeller.teach(position := labeller.next_batch()[0], "food")
        assert labeller.predict()[position].label == "food"


def test_a_pickled_classifier():
    classifier = unpickled("classifier")
    assert classifier.predict(PYTHON["new"]).tolist() == PYTHON["classes"]
    assert classifier.predict_proba(PYTHON["new"]) == about(np.array(PYTHON["probabilities"]))


def test_a_labeller_whose_models_are_given_as_objects():
    labeller = Labeller.load("b0b8289/with-stand-ins", model=FakeModel(), embedder=FakeEmbedder())
    found = labeller.predict(["sport note 0", "food news"])
    assert [one.label for one in found] == ["money", "sport"]


@pytest.mark.parametrize("release", ["532c647", "b0b8289"])
def test_a_tuned_folder_serves_as_the_language_model(release):
    models = {"model": f"{release}/tuned/prompt", "embedder": "models/embedder"}
    labeller = Labeller(PYTHON["texts"], ["sport", "money", "food"], **models)
    labeller.teach(position := labeller.next_batch()[0], "sport")
    assert labeller.predict()[position].label == "sport"
