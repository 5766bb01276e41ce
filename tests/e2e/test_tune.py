"""`adaicl tune` and `adaicl predict` as a user runs them, for a few steps on a small model."""

import csv
import json
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

from adaicl_backend.cli import processes
from benchmarks.saving.common import write_rows
from tests.e2e.driver import SMALL_ENCODER, SMALL_MODEL, TEXTS, TRUTH, adaicl, result, suggested
from tests.e2e.forked import Forked
from tests.e2e.test_simulate import CONFIG, POOL

QUICK = ("--model", SMALL_ENCODER, "--steps", 2)
MANUAL = Path(__file__).parents[2] / "docs" / "models.md"


@pytest.fixture(scope="module")
def tuned(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tuned") / "model"
    flags = ("--shots", 2, "--seeds", 2, "--test-size", 20, "--out", folder, "--json")
    done = adaicl({}, "tune", POOL, "--test", POOL, "--config", CONFIG, *QUICK, *flags)
    assert done.returncode == 0, done.stderr
    assert "minute(s)" in done.stderr
    return folder, json.loads(done.stdout)


def test_the_report_is_the_mean_over_splits(tuned):
    _, report = tuned
    first, second = (run["score"] for run in report["runs"])
    assert (report["metric"], report["runs"][0]["train"]) == ("accuracy", 10)
    assert (report["score"], report["std"]) == ((first + second) / 2, abs(first - second) / 2)


def test_the_manuals_lines_and_predict_agree_on_a_file_as_people_save_it(tuned, tmp_path):
    folder, _ = tuned
    (lines,) = re.findall("```python\n(.*?)```", MANUAL.read_text(), re.DOTALL)
    usual = "Where is my parcel? It has not arrived."  # an unfamiliar text gets less confidence
    lines = lines.replace("A fine film.", usual)
    printed = subprocess.check_output([sys.executable, "-c", lines], cwd=folder.parent, text=True)
    odds = json.loads(printed.replace("'", '"'))

    saved = f"\ufeffInbox, May\r\n\r\n Text ;id\r\n{usual};1\r\n\r\n;2\r\n=SUM(A1);3\r\n"
    (tmp_path / "new.csv").write_bytes(saved.encode())
    done = adaicl({}, "predict", folder, tmp_path / "new.csv", "--out", tmp_path / "out.csv")
    assert "1 row(s) have no text" in done.stderr
    with (tmp_path / "out.csv").open(encoding="utf-8-sig") as file:
        first, empty, formula = csv.DictReader(file)
    assert json.loads((folder / "prompt.json").read_text())["temperature"] != 1
    assert first["label"] == max(odds, key=odds.get)
    assert float(first["confidence"]) == pytest.approx(max(odds.values()), abs=1e-3)
    assert (empty["id"], empty["label"], formula["Text"]) == ("2", "", "'=SUM(A1)")


def test_it_is_served_with_the_answers_and_marks_of_predict(tuned, tmp_path):
    folder, _ = tuned
    texts = [*TEXTS[:40], *(f"美联储第{number}次宣布维持利率不变" for number in range(10))]
    file = write_rows(tmp_path / "in.jsonl", [{"text": text} for text in texts])
    done = adaicl({}, "predict", folder, file)
    assert "differs from the project" in done.stderr
    rows = list(map(json.loads, done.stdout.splitlines()))
    assert [row["unfamiliar"] for row in rows] == [False] * 40 + [True] * 10
    port, log = processes.free_port(), tmp_path / "log"
    with processes.serving(Forked(("serve", folder, "--port", port), {}, log, log), port, log):
        reply = httpx.post(f"http://127.0.0.1:{port}/predict", json={"texts": texts}, timeout=60)
    assert [
        {"text": t} | one for t, one in zip(texts, reply.json()["results"], strict=True)
    ] == rows


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["--shots", 40], "Too few labels"),
        (["--template", "{text} is about"], "has no mask"),
        (["--label-words", "weather=rain"], "'weather' is not one of"),
        (["--model", SMALL_MODEL], "not a masked language model"),
        (["--out", "."], "exists already"),
        (["--project", 1], "Give either"),
    ],
)
def test_a_mistake_gets_one_line_before_any_training(arguments, named):
    done = adaicl({}, "tune", POOL, "--config", CONFIG, *arguments)
    (line,) = done.stderr.splitlines()
    assert (done.returncode, done.stdout) == (1, "")
    assert named in line


def test_a_run_that_is_stopped_while_it_saves_leaves_nothing(tmp_path):
    flags = (*QUICK, "--method", "zero-shot", "--seeds", 1, "--out", tmp_path / "model")
    command = [sys.executable, "-m", "adaicl_backend.cli", "tune", POOL, *map(str, flags)]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as run:
        while run.poll() is None and not list(tmp_path.glob("*/model/config.json")):
            os.sched_yield()
        run.send_signal(signal.SIGTERM)
    assert (run.returncode, list(tmp_path.iterdir())) == (130, [])


def test_a_projects_labels_become_a_model_that_goes_back_into_the_loop(
    new_project, own_backend, owner
):
    project, folder = new_project(0), own_backend.folder / "model"
    labelled = [
        [text for text in TEXTS if TRUTH[text] == name][-2:] for name in set(TRUTH.values())
    ]
    project.add([{"text": text} for text in TEXTS[:20]])
    command = ("tune", "--project", project.id, "--out", folder, *QUICK)
    assert "Nothing is labelled yet" in adaicl(own_backend.environment, *command).stderr

    project.add(
        [
            {"data": {"text": text}, "annotations": [{"result": result(TRUTH[text])}]}
            for pair in labelled
            for text in pair
        ]
    )
    assert "10 labels" in adaicl(own_backend.environment, *command).stdout
    project.connect(own_backend.start(ADAICL_MODEL=str(folder))).wait_for(read=30, labelled=10)
    task = owner.next_task(project)
    assert suggested(task) in TRUTH.values()
    assert task["predictions"][0]["score"] < 1
