"""Save a project's labeller and label files with it, with stand-in models."""

import json
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from adaicl_backend.cli.predict import run as predict
from adaicl_backend.errors import AdaICLError
from adaicl_backend.predicting import saved_labeller
from adaicl_backend.predicting.save import labeller_files
from adaicl_core import Labeller
from adaicl_core.saved import write_folder
from tests.backend.harness import OPTIONS, Project, config, exported
from tests.backend.test_files import read, written
from tests.fakes import TOPICS, FakeEmbedder, FakeEncoder, FakeModel, texts, vector
from tests.kinds import KINDS, shifted


@pytest.fixture(autouse=True)
def models(monkeypatch):
    models = FakeEmbedder(), FakeModel(), FakeEncoder()
    monkeypatch.setattr(saved_labeller, "configured", lambda settings: models)
    return models


def saved(project, folder):
    write_folder(folder, labeller_files(project.work().session)[0])
    return folder


@pytest.fixture
def folder(tmp_path):
    project = Project(tmp_path / "store", texts(60))
    for task, text in enumerate(texts(15)):
        project.answer(task, shifted(text))
    return saved(project, tmp_path / "labeller")


def run(folder, file, out="out.jsonl", fields=(), **options):
    predict(folder, [file], file.parent / out, field=fields, **options)
    return file.parent / out


def file_of(folder, texts, name="in.jsonl"):
    return written(folder.parent / name, [{"text": text} for text in texts])


def as_exported(project, folder):
    file = written(folder.parent / "in.jsonl", [task.data for task in project.tasks])
    rows = read(run(saved(project, folder), file))
    assert {row.pop("error") for row in rows} == {None}
    assert sum(bool(row.pop("unfamiliar")) for row in rows) < len(rows) / 20
    return [{"id": task} | row for task, row in enumerate(rows)]


@pytest.mark.parametrize("kind", KINDS.values(), ids=KINDS)
def test_every_kind_gives_the_rows_of_its_export(tmp_path, kind):
    project = Project(tmp_path, texts(30), config=kind.config)
    for task, text in enumerate(texts(12)):
        project.answer(task, kind.truth(text))
    assert as_exported(project, tmp_path / "labeller") == exported(project)
    out = run(tmp_path / "labeller", tmp_path / "in.jsonl", "out.parquet", fast=True)
    assert pq.read_table(out)["label"].to_pylist() == [row["label"] for row in exported(project)]


def test_so_does_a_large_project_with_several_controls(tmp_path):
    when = 'visibleWhen="choice-selected" whenTagName="topic" whenChoiceValue="food"'
    form = config(
        f'<Choices name="topic" toName="text">{OPTIONS}</Choices>',
        f'<Rating name="taste" toName="text" {when}/>',
    )
    project = Project(tmp_path, texts(300), config=form, working_set=200)
    for task in range(290, 300):
        project.answer(task)
    assert as_exported(project, tmp_path / "labeller") == exported(project)


def test_the_folder_is_plain_data_and_its_card_says_what_it_holds(folder):
    names = {path.name for path in folder.iterdir()}
    assert names == {"README.md", "labeller.json", "readings.safetensors"}
    card = (folder / "README.md").read_text()
    assert "holds 15 labelled texts with their labels, and 45 other texts" in card


def test_a_notebook_and_the_command_open_each_others_folders(folder, models):
    labeller = Labeller.load(folder, embedder=models[0], model=models[1])
    assert [one.label for one in labeller.predict(["food news"])] == ["sport"]
    labeller.teach(position := labeller.texts.index("food note 59"), "money")
    labeller.save(again := folder.with_name("again"))
    rows = read(run(again, file_of(folder, ["food news", labeller.texts[position]])))
    assert [(row["label"], row["source"]) for row in rows] == [
        ("sport", "model"),
        ("money", "human"),
    ]


def test_fast_leaves_the_language_model_only_the_unclear_rows(
    tiny_embedder, folder, models, capsys
):
    new = [f"{text}00" for text in texts(90)]
    rows = read(run(folder, file_of(folder, [*new, "red red"]), fast=True))
    assert [row["label"] for row in rows[:-1]] == [TOPICS[shifted(text)] for text in new]
    assert (left := sum("00" in prompt for prompt in models[1].seen)) < 30
    assert any("red red" in prompt for prompt in models[1].seen)
    assert f"The faster model answered {90 - left}." in capsys.readouterr().out


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (
            "a.jsonl",
            b'{"text": "food a"}\n{"text": \n{"text": ""}\n{"text": "poison"}\n{"text": "food b"}',
        ),
        ("a.csv", b"text,n\nfood a,1\nfood,too,2\n,3\npoison,4\nfood b,5\n"),
    ],
)
def test_a_bad_row_is_marked_and_fails_the_command_once_all_are_written(folder, name, content):
    (file := folder.parent / name).write_bytes(content)
    with pytest.raises(AdaICLError, match=r"1 row.* --allow-bad-rows"):
        run(folder, file)
    rows = read(folder.parent / "out.jsonl")
    assert [row["label"] for row in rows] == ["sport", None, None, None, "sport"]
    errors = [row["error"] for row in rows]
    assert (errors[0], errors[-1]) == (None, None)
    assert [name in error for error in errors[1:-1]] == [True] * 3


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_printing_to_a_full_disk_names_the_cause(folder, monkeypatch):
    file = file_of(folder, ["food"])
    with Path("/dev/full").open("w") as full, monkeypatch.context() as patch:
        patch.setattr("sys.stdout", full)
        with pytest.raises(AdaICLError, match="output cannot be saved: No space left"):
            predict(folder, [file])


def test_every_column_is_kept_with_its_type(folder):
    rows = [{"n": 2**40, "Body": "food a", "label": "old", "error": 0.5}]
    file = written(folder.parent / "in.parquet", rows)
    with pytest.raises(AdaICLError, match=r"no column 'text' .*--field"):
        run(folder, file)
    (row,) = pq.read_table(run(folder, file, "out.parquet", ["body"])).to_pylist()
    assert list(row.values())[:5] == [*rows[0].values(), "sport"]
    assert (list(row)[2], list(row)[-2]) == ("data.label", "adaicl.error")


@pytest.mark.parametrize("changes", [False, True])
def test_an_interrupted_run_goes_on_unless_its_input_changed(folder, models, monkeypatch, changes):
    file = file_of(folder, every := [f"{text} again" for text in texts(1500)])
    whole, score = run(folder, file, "whole.csv").read_bytes(), models[1].score

    def interrupted(prompts, answers):
        if every[-1] in "".join(prompts):
            raise KeyboardInterrupt
        return score(prompts, answers)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(models[1], "score", interrupted) or run(folder, file, "out.csv")
    (answers,) = folder.parent.glob(".out.csv.unfinished/*.answers")
    answers.write_bytes(answers.read_bytes() + b'[[["cut off')
    assert not (folder.parent / "out.csv").exists()
    if changes:
        file.write_bytes(file.read_bytes() + b"\n")
    models[1].seen.clear()
    assert run(folder, file, "out.csv").read_bytes() == whole
    assert (every[0] in "".join(models[1].seen), answers.parent.exists()) == (changes, False)


def edit(folder, **changes):
    path = folder / "labeller.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda folder: edit(folder, format=3, questions=1), "format 3, from a newer AdaICL"),
        (lambda folder: edit(folder, questions=[]), "damaged at questions"),
        (lambda folder: (folder / "labeller.json").write_text("{"), "damaged"),
        (lambda folder: (folder / "readings.safetensors").write_text("x"), "damaged"),
        (lambda folder: (folder / "readings.safetensors").unlink(), "'readings.safetensors' is"),
        (lambda folder: (folder / "labeller.json").unlink(), "has no labeller.json"),
    ],
)
def test_a_folder_that_cannot_be_used_is_refused(folder, damage, cause):
    damage(folder)
    with pytest.raises(AdaICLError, match=cause):
        run(folder, file_of(folder, ["food"]))


def test_a_model_that_is_missing_or_another_is_refused(folder, models, monkeypatch):
    file = file_of(folder, ["food"])
    monkeypatch.setattr(models[0], "embed", lambda texts: [-vector(one, "") for one in texts])
    with pytest.raises(AdaICLError, match="'fake-embedder' is not the one that it was saved with"):
        run(folder, file)
    monkeypatch.delattr(models[0], "embed")
    monkeypatch.setattr(models[1], "load", (folder / "gone").read_text)
    with pytest.raises(AdaICLError, match="needs the language model 'fake-model', which cannot"):
        run(folder, file)
    assert {path.name for path in folder.parent.iterdir()} == {"store", "labeller", "in.jsonl"}
