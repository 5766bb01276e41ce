"""A real llama-server as the language model, and as a chat model beside the local one."""

import numpy as np
import pytest
import torch
import transformers

from adaicl_backend.cli import processes
from adaicl_backend.errors import ModelAwayError, UnreadableError
from adaicl_backend.remote.model import RemoteModel, _with_legend
from adaicl_backend.settings import Settings
from tests.e2e.driver import TEXTS, eventually, program, suggested
from tests.e2e.gguf_file import convert

MODEL, KEY = "HuggingFaceTB/SmolLM2-135M-Instruct", "a-key-for-this-test"
pytestmark = pytest.mark.usefixtures("label_studio")  # so one worker converts the model


@pytest.fixture(scope="module")
def llama(tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("llama"), processes.free_port()
    command = [program("llama-server"), "-m", folder / "model.gguf", "--port", str(port)]
    command += ["--api-key", KEY, "--ctx-size", "1024", "--parallel", "1", "--threads", "1"]
    convert(MODEL, folder / "model.gguf")

    def start():
        return processes.running(command, {}, port, folder / "log")

    start.url = f"http://127.0.0.1:{port}/v1"
    return start


def test_it_scores_and_writes_as_the_same_model_does_here(llama, tmp_path, monkeypatch):
    monkeypatch.setenv("ADAICL_DATA_DIR", str(tmp_path))
    model = RemoteModel(Settings(model="smol", model_url=llama.url, model_api_key=KEY))
    prompt, answers = "The lid broke.\nIs the customer happy?\n", ["yes", "no"]
    with llama():
        model.load()
        assert model._listed()["meta"][0] > 10**8  # the count of its weights
        RemoteModel(Settings(model="smol", model_url=llama.url, model_api_key=KEY)).load()
        (scores,) = model.score([prompt], answers)
        (written,) = model.write(["What is the capital of France? Answer in one word."])
        with pytest.raises(UnreadableError, match="too long"):
            model.score(["word " * 2000], answers)
        with pytest.raises(ModelAwayError, match="refused the key"):
            RemoteModel(Settings(model="smol", model_url=llama.url)).load()

    tokenizer = transformers.AutoTokenizer.from_pretrained(MODEL)
    turn = [{"role": "user", "content": _with_legend(prompt, answers)}]
    inputs = tokenizer.apply_chat_template(turn, add_generation_prompt=True, return_tensors="pt")
    local = transformers.AutoModelForCausalLM.from_pretrained(MODEL, dtype=torch.float32)
    log_probs = local(**inputs).logits[0, -1].log_softmax(-1).detach()
    expected = log_probs[tokenizer.convert_tokens_to_ids(["A", "B"])]
    np.testing.assert_allclose(scores.log_probs, expected, atol=0.15)
    assert "Paris" in written.text
    assert -2 < written.log_probs[0] < 0


def test_labelling_goes_on_without_the_server_and_it_is_taken_up_again(
    llama, new_project, own_backend, owner
):
    project = new_project(8)
    with llama():
        own_backend.start(ADAICL_MODEL="smol", ADAICL_MODEL_URL=llama.url, ADAICL_MODEL_API_KEY=KEY)
        requests = project.connect(own_backend).wait_for(read=8)["requests"]
    assert requests == {"spent": 1 + 8, "cap": 10_000}
    assert "Up to 10,000 requests" in own_backend.log

    new = project.add([{"text": text} for text in TEXTS[8:12]])
    assert "cannot be reached" in project.wait_for("error", embedded=12, read=8)["error"]
    owner.submit({"id": new[0]}, "delivery")
    for _ in range(3):
        task = owner.next_task(project)
        assert suggested(task)
        owner.submit(task)
    project.wait_for("error", labelled=4)

    with llama():
        project.wait_for(read=12, labelled=4, error=None)
        assert suggested(owner.next_task(project))
    assert KEY not in own_backend.log


def test_it_joins_the_local_model_within_its_budget(llama, new_project, own_backend, owner):
    project = new_project(8)
    for task, text in zip(project.task_ids[:4], TEXTS, strict=False):
        owner.submit({"id": task, "data": {"text": text}})
    with llama():
        own_backend.start(
            ADAICL_CHAT_URL=llama.url, ADAICL_CHAT_MODEL="smol", ADAICL_CHAT_API_KEY=KEY
        )
        project.connect(own_backend, extra_params={"chat_budget": 3}).wait_for(read=8)
        eventually(lambda: project.status()["chat"]["answered"])
        eventually(lambda: project.status()["chat"]["state"] in ("spent", "waiting"))
    chat = project.status()["chat"]
    assert chat["answered"] + chat["unreadable"] == chat["spent"] <= 3
    assert suggested(owner.next_task(project))
    assert f"will go to the chat model at {llama.url}" in own_backend.log
    assert KEY not in own_backend.log
