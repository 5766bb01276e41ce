"""Labels in, a labeller out, and files labelled with it: here, and on a real Ray cluster."""

import io
import pickle
import zipfile
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from adaicl_backend.cli.import_labels import import_labels
from adaicl_backend.cli.predict import run as predict
from adaicl_backend.importing.run import ImportRequest
from adaicl_backend.settings import Settings
from adaicl_backend.studio.client import Studio
from adaicl_core import Labeller
from adaicl_core.models import DEFAULT_EMBEDDER
from benchmarks.saving.cluster import on_cluster
from benchmarks.saving.common import ADAICL, made_up, rows_in, save_demo_labeller, write_rows
from benchmarks.saving.local_cluster import local_cluster
from tests.backend.test_files import read, workbook
from tests.backend.test_small_model import by_the_card
from tests.e2e.driver import SMALL_MODEL, TEXTS, TRUTH, adaicl
from tests.e2e.relay import Relay


def test_imported_labels_teach_a_labeller_that_gives_the_exports_rows(
    new_project, backend, owner, tmp_path
):
    project = new_project(20).connect(backend)
    other = next(label for label in TRUTH.values() if label != TRUTH[TEXTS[0]])
    owner.submit({"id": project.task_ids[0], "data": {"text": TEXTS[0]}}, other)
    rows = [[text, TRUTH[text].upper()] for text in (*TEXTS[:5], *TEXTS[20:22])]
    book = workbook(tmp_path / "mine.xlsx", Labels=[["Coded in May"], ["Text", "Label"], *rows])
    command = (backend.environment, "import", project.id, book)
    assert "Nothing was imported" in adaicl(*command).stderr
    assert "Labelled 4 tasks, and added 2." in adaicl(*command, "--yes").stdout
    assert "nothing to import" in adaicl(*command, "--yes").stdout
    assert sorted(project.labels().values()) == sorted([other, *(TRUTH[t] for t, _ in rows[1:])])
    project.wait_for(labelled=7, read=22)

    def download(button, **form):
        route, headers = f"{backend.url}/projects/{project.id}/{button}", {"Origin": backend.url}
        return httpx.post(route, data=form, headers=headers, timeout=60).raise_for_status().content

    (tmp_path / "export.parquet").write_bytes(download("download", format="parquet"))
    zipfile.ZipFile(io.BytesIO(download("labeller"))).extractall(tmp_path)
    saved = adaicl(backend.environment, "save", project.id, "--out", tmp_path / "saved")
    assert "holds 7 labelled texts" in saved.stdout
    exported = read(tmp_path / "export.parquet")
    file = write_rows(tmp_path / "in.jsonl", [{"text": row["text"]} for row in exported])
    for folder in ("saved", f"project-{project.id}-labeller"):
        predict(tmp_path / folder, [file], tmp_path / "out.jsonl")
        for row, again in zip(exported, rows_in(tmp_path / "out.jsonl"), strict=True):
            assert row | again == pytest.approx(
                row | {"error": None, "unfamiliar": None}, abs=0.001
            )

    adaicl(backend.environment, "save", project.id, "--small", "--out", small := tmp_path / "small")
    assert sum(file.stat().st_size for file in small.iterdir()) < 100e6
    predict(small, [file], tmp_path / "out.jsonl")
    labels = [row["label"] for row in rows_in(tmp_path / "out.jsonl")]
    assert sum(own == row["label"] for own, row in zip(labels, exported, strict=True)) >= 18
    assert by_the_card(small, [[row["text"]] for row in exported]) == (labels, labels)


def test_labels_that_label_studio_drops_from_an_import_are_added(new_project, access, tmp_path):
    def as_after_a_lock(request):
        if "/import" in request.path:  # a key of the same length, which Label Studio ignores
            request = request._replace(body=request.body.replace(b"annotations", b"left_behind"))
        return relay.pass_on(request)

    project = new_project(0)
    file = write_rows(tmp_path / "in.jsonl", [{"text": t, "label": TRUTH[t]} for t in TEXTS[:3]])
    with Relay(access["LABEL_STUDIO_URL"]) as relay, relay.handling(as_after_a_lock):
        environment = access | {"LABEL_STUDIO_URL": relay.url, "ADAICL_DATA_DIR": str(tmp_path)}
        assert "added 3." in adaicl(environment, "import", project.id, file, "--yes").stdout
    texts = {task["id"]: task["data"]["text"] for task in project.tasks()}
    assert project.labels() == {task: TRUTH[text] for task, text in texts.items()}
    assert len(texts) == 3


def test_imports_that_overlap_add_each_task_once_and_mark_its_label(new_project, access, tmp_path):
    project = new_project(1)
    file = write_rows(tmp_path / "in.jsonl", [{"text": t, "label": TRUTH[t]} for t in TEXTS[:4]])
    settings = Settings(**access, ADAICL_DATA_DIR=tmp_path)
    runs = [import_labels(settings, project.id, ImportRequest(file), False) for _ in range(2)]
    assert [next(run) for run in runs] == ["1 task(s) will get a label."] * 2  # both have planned
    with ThreadPoolExecutor() as threads:
        reports = sorted(lines[-1] for lines in threads.map(list, runs))
    assert reports[1] == "Labelled 1 task, and added 3."
    tasks = list(Studio(settings).tasks(project.id))
    assert [task.data["text"] for task in tasks] == TEXTS[:4]
    marks = [[(bool(one.import_id), one.ground_truth) for one in t.annotations] for t in tasks]
    assert marks == [[(True, False)]] * 4


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    save_demo_labeller(
        folder := tmp_path_factory.mktemp("saved"), 51, SMALL_MODEL, DEFAULT_EMBEDDER
    )
    return folder


def test_a_labeller_survives_pickling_without_its_models(folder):
    labeller = Labeller.load(folder)
    assert len(pickled := pickle.dumps(labeller)) < 1e6
    assert pickle.loads(pickled).predict(TEXTS[-3:]) == labeller.predict(TEXTS[-3:])


def test_ray_gives_the_local_file_although_a_node_is_killed(folder, tmp_path):
    texts = [*(text for text in made_up(range(32)) for _ in range(128)), ""]  # many cheap chunks
    file = write_rows(tmp_path / "in.jsonl", [{"text": text} for text in texts])
    predict(folder, [file], tmp_path / "local.csv")
    with local_cluster() as cluster:
        command = [*ADAICL, "predict", folder, file]
        assert on_cluster(cluster, command, tmp_path / "ray.csv", kills=True)["killed_in_mid_run"]
    assert (tmp_path / "ray.csv").read_bytes() == (tmp_path / "local.csv").read_bytes()
