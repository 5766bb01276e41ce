"""Save a project's small model and use it, with a tiny network and stand-in teachers."""

import io
import json
import re
import subprocess
import sys
import threading
import zipfile
from contextlib import chdir

import numpy as np
import pytest
from safetensors.numpy import load

from adaicl_backend.cli.predict import run as predict
from adaicl_backend.errors import AdaICLError
from adaicl_backend.predicting.save_small import place_of, small_model_files
from adaicl_core.learning.lessons import lessons_of
from adaicl_core.progress import silent
from adaicl_core.saved import write_folder
from tests.backend.harness import OPTIONS, Project, config
from tests.backend.server import Server
from tests.backend.test_files import read, written
from tests.fakes import TOPICS, texts
from tests.kinds import KINDS, several, shifted

pytestmark = pytest.mark.usefixtures("tiny_embedder")

NEW = [f"{text}00" for text in texts(30)]


def taught(folder, truth=shifted, count=90, **settings):
    project = Project(folder, texts(count), **settings)
    for task, text in enumerate(texts(15)):
        project.answer(task, truth(text))
    return project.work()


def predicted(folder, rows, **options):
    out = folder.parent / "out.jsonl"
    predict(folder, [written(folder.parent / "in.jsonl", rows)], out, **options)
    return read(out)


def by_the_card(folder, texts):
    """The labels by its code for ONNX, which must do without torch, and by its pipeline."""
    onnx, piped = re.findall("```python\n(.*?)```", (folder / "README.md").read_text(), re.DOTALL)
    without = "import sys; sys.modules.update(torch=None, transformers=None, adaicl_core=None)\n"
    code = f"{without}{onnx}print(json.dumps([label(*one) for one in {texts!r}]))"
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=folder, text=True)
    *setup, call = piped.splitlines()
    with chdir(folder):
        exec("\n".join(setup), names := {})
    call = re.sub(r"classify\(\[.*?\]", "classify([given]", call.removeprefix("print"))
    given = (one[0] if len(one) == 1 else {"text": one[0], "text_pair": one[1]} for one in texts)
    return json.loads(printed.splitlines()[-1]), [eval(call, names | {"given": g}) for g in given]


def test_an_audited_project_s_model_is_made_on_the_dashboard_and_judged_on_its_card(tmp_path):
    server = Server(tmp_path / "store", texts(200), answers=[(task,) for task in range(1, 13)])
    for task in server.audits(2):
        server.answer(task)
    assert server.client.get("/projects/1/small-model.zip").status_code == 404
    server.client.post("/projects/1/small-model", headers={"Origin": "http://localhost"})
    for thread in threading.enumerate():
        if thread.name == "export-1":
            thread.join()
    assert "Download the small model</a>" in server.client.get("/projects/1/export").text
    with server.client.get("/projects/1/small-model.zip") as reply:
        zipfile.ZipFile(io.BytesIO(reply.data)).extractall(tmp_path)
    folder = tmp_path / "project-1-small-model"

    card = (folder / "README.md").read_text()
    assert "from 12 labels by people" in card
    assert f"for {188 - len(server.project.session.study.records.audits)} other texts" in card
    assert "These figures are from 20 audits" in card
    assert re.search(r"\| This model \| 100.0% \(8\d.\d% to 100.0%\) \| 100.0% \(", card)
    assert not any(re.search(rb"note \d", file.read_bytes()) for file in folder.iterdir())

    odd = ["good", "the red and the late", "money " * 500, "é 🙂 [SEP]"]
    rows = predicted(folder, [{"text": text} for text in [*NEW, *odd, ""]])
    labels = [row["label"] for row in rows]
    assert labels[:30] == [*TOPICS] * 10
    assert by_the_card(folder, [[text] for text in [*NEW, *odd]]) == (labels[:-1], labels[:-1])
    assert (labels[-1], rows[0]["source"]) == (None, "model")
    assert rows[0]["confidence"] == rows[0]["probability.sport"] > 0.5
    (alone,) = predicted(folder, [{"text": odd[0]}])
    assert alone["confidence"] == pytest.approx(rows[30]["confidence"], abs=2e-4)

    (folder / "model.onnx").write_bytes(b"cut")
    with pytest.raises(AdaICLError, match="cannot be loaded"):
        predicted(folder, [{"text": "food"}])
    (folder / "small.json").write_text("{")
    with pytest.raises(AdaICLError, match=r"small\.json is damaged"):
        predicted(folder, [{"text": "food"}])


def test_several_labels_for_a_pair_of_texts_and_no_prose_of_the_config(tmp_path):
    form = config(
        '<!-- {"text": "secret"} --><Header value="As in: secret"/><Text name="b" value="$other"/>',
        '<Choices name="topic" toName="text" choice="multiple">',
        OPTIONS.replace("/>", ' hint="Such as secret"/>'),
        '</Choices><Rating name="stars" toName="text"/>',
    )
    project = taught(tmp_path / "store", several, config=form)
    files, message = small_model_files(project.session, silent)
    assert "It answers only 'topic'." in message
    assert not any(b"secret" in content for content in files.values())
    write_folder(folder := tmp_path / "small", files)
    rows = [task.data for task in project.tasks[60:]]
    labels = [row["label"] for row in predicted(folder, rows)]
    assert labels == [[TOPICS[at] for at in several(row["text"])] for row in rows]
    by_onnx, by_pipeline = by_the_card(folder, [[row["text"], row["other"]] for row in rows])
    assert by_onnx == labels
    assert list(map(set, by_pipeline)) == list(map(set, labels))


def test_training_goes_on_after_an_interruption_unless_the_labels_have_changed(
    tmp_path, tiny_embedder
):
    project, trained = taught(tmp_path, count=100), []

    def weights(stop=None):
        def progress(steps, description):
            for step in steps:
                if description.startswith("Training"):
                    if step == stop:
                        raise KeyboardInterrupt
                    trained.append(step)
                yield step

        trained.clear()
        return load(small_model_files(project.session, progress)[0]["model.safetensors"])

    whole = weights()
    words = "embeddings.word_embeddings.weight"
    untrained = load((tiny_embedder / "model.safetensors").read_bytes())[words]
    np.testing.assert_array_equal(whole[f"bert.{words}"], untrained.astype(np.float16))
    with pytest.raises(KeyboardInterrupt):
        weights(stop=27)
    np.testing.assert_equal(weights(), whole)
    assert trained[0] == 25
    assert not list(place_of(project.session).parent.iterdir())

    with pytest.raises(KeyboardInterrupt):
        weights(stop=27)
    project.answer(20, 0)
    with pytest.raises(KeyboardInterrupt):
        weights(stop=1)
    assert trained == [0]


def test_audits_and_their_copies_shape_no_lesson(tmp_path):
    audited = "sport: the long report of all that was said about the late match of the red team"
    every = [*texts(400), audited, f"{audited}!"]

    def lessons(answer):
        project = Project(tmp_path / str(answer), every, working_set=200)
        for task in range(12):
            project.answer(task)
        project.answer(400, answer)
        project.answer(401, answer)
        study = project.work().session.study
        return lessons_of(study.predictor, study.tasks.tasks_of, {(audited,)})

    one, other = lessons(0), lessons(2)
    assert set(one.items) == {(text,) for text in texts(400)}
    assert one.is_labelled.sum() == 12
    np.testing.assert_array_equal(one.probabilities, other.probabilities)


@pytest.mark.parametrize(
    ("kind", "count", "cause"),
    [("pair", 40, "needs the full labeller"), ("single", 16, "it needs 20 different texts")],
)
def test_what_cannot_be_small_is_refused(tmp_path, kind, count, cause):
    project = taught(tmp_path, KINDS[kind].truth, count, config=KINDS[kind].config)
    with pytest.raises(AdaICLError, match=cause):
        small_model_files(project.session, silent)
