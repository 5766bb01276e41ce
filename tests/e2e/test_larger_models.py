"""The larger models take over in a running server. Small real ones stand in for both sizes."""

from types import SimpleNamespace

import httpx

from adaicl_backend.cli import processes
from adaicl_backend.settings import PRESETS
from adaicl_core.models import DEFAULT_EMBEDDER, DEFAULT_MODEL
from adaicl_core.models.hub import Pretrained, cache_folder
from tests.e2e.driver import SMALL_MODEL, eventually

STAND_INS = {
    DEFAULT_EMBEDDER: DEFAULT_EMBEDDER,
    DEFAULT_MODEL: SMALL_MODEL,
    PRESETS["large"]["embedder"]: DEFAULT_EMBEDDER,
    PRESETS["large"]["model"]: SMALL_MODEL,
}


def hub_of_stand_ins(folder):
    def place(name):
        return f"models--{name.replace('/', '--')}"

    folder.mkdir()
    for name, real in STAND_INS.items():
        Pretrained(real).download()
        (folder / place(name)).symlink_to(cache_folder() / place(real))
    return {"HF_HUB_CACHE": str(folder), "HF_HUB_OFFLINE": "1", "CUDA_VISIBLE_DEVICES": ""}


def test_they_take_over_and_step_back_while_labelling_goes_on(tmp_path, access, owner, new_project):
    environment = access | hub_of_stand_ins(tmp_path / "hub") | {"ADAICL_DATA_DIR": str(tmp_path)}
    with processes.backend(tmp_path / "log", processes.free_port(), environment) as server:
        project = new_project(20).connect(SimpleNamespace(url=server.url, log=server.log))
        assert project.wait_for()["larger"]["state"] == "offered"
        page = f"{server.url}/projects/{project.id}"
        for use, state, model in (("larger", "serving", "large"), ("smaller", "offered", "base")):
            httpx.post(f"{page}/larger-models", data={"use": use}, headers={"Origin": server.url})
            owner.submit(owner.next_task(project))
            eventually(lambda state=state: project.status()["larger"]["state"] == state)
            assert f"is google/flan-t5-{model}" in httpx.get(f"{page}/results", timeout=60).text
            project.wait_for_its_labels()
            assert any(one["result"] for one in owner.next_task(project)["predictions"])
