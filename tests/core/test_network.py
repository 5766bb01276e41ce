"""The fast paths, on small models with random weights."""

import copy
import subprocess
import sys

import numpy as np
import pytest
import torch
import transformers

from adaicl_core.models.answer_tree import telling_prefixes
from adaicl_core.models.batches import Batches
from adaicl_core.models.device import Device
from adaicl_core.models.linear import Int8Linear
from adaicl_core.models.network import Network
from adaicl_core.models.plain import score_plainly
from tests.core.devices import CPU, INT8, needs_avx2

START = tuple(range(20, 40))
ROWS = [START + tuple(range(50, 50 + length)) for length in (3, 9, 1, 14)]
ANSWERS = [(5, 6, 1), (5, 7, 1), (8, 1)]


@pytest.fixture(params=["llama", "t5"])
def model(request):
    torch.manual_seed(0)
    if request.param == "t5":
        sizes = {"d_model": 64, "d_kv": 16, "d_ff": 96, "num_layers": 2, "num_heads": 4}
        config = transformers.T5Config(
            vocab_size=99, feed_forward_proj="gated-gelu", decoder_start_token_id=0, **sizes
        )
        return transformers.T5ForConditionalGeneration(config)
    sizes = {"hidden_size": 64, "intermediate_size": 96, "num_attention_heads": 4}
    config = transformers.LlamaConfig(vocab_size=99, num_hidden_layers=2, **sizes)
    return transformers.LlamaForCausalLM(config)


def scored(model, device, rows=ROWS):
    network = Network(copy.deepcopy(model).to(device.kind, device.dtype), device)
    return np.stack([scores.log_probs for scores in network.score(rows, ANSWERS)])


@needs_avx2
def test_int8_stays_near_float32_whatever_else_is_in_the_batch(model):
    rounded = scored(model, INT8)
    assert 0 < abs(rounded - scored(model, CPU)).max() < 0.1
    np.testing.assert_allclose(scored(model, INT8, ROWS[2:3])[0], rounded[2], atol=0.03)


def test_bfloat16_stays_near_float32(model):
    assert 0 < abs(scored(model, Device("cpu", torch.bfloat16)) - scored(model, CPU)).max() < 0.15


@pytest.mark.parametrize("model", ["t5"], indirect=True)
def test_a_batch_that_the_encoder_splits_is_scored_as_by_t5_itself(model):
    rows = [tuple(range(2, 99)) * 4 + row for row in ROWS] + ROWS
    plainly = [score_plainly(model.eval(), row, telling_prefixes(ANSWERS)) for row in rows]
    np.testing.assert_allclose(scored(model, CPU, rows), plainly, atol=1e-3)


@needs_avx2
def test_int8_does_not_overflow_and_keeps_the_bias():
    linear = torch.nn.Linear(256, 8)
    torch.nn.init.ones_(linear.weight)
    states = torch.tensor([1e4, -1e-3, 0.0])[:, None].expand(3, 256)
    with torch.inference_mode():
        torch.testing.assert_close(Int8Linear(linear)(states), linear(states), rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("model", ["llama"], indirect=True)
def test_a_decoder_reads_the_start_that_its_prompts_share_once(model):
    network, fed = Network(model, CPU), []
    model.get_input_embeddings().register_forward_hook(lambda _, ids, __: fed.append(ids[0].shape))
    network.score(ROWS, ANSWERS[1:])
    network.score([(*START, 70, 71)], ANSWERS[1:])
    assert fed == [(1, len(START)), (4, 14), (1, 2)]


@pytest.mark.parametrize(
    "error", [torch.OutOfMemoryError, RuntimeError("MPS backend out of memory")]
)
def test_a_batch_that_runs_out_of_memory_is_halved_for_good(error):
    batches, sizes = Batches(1000), []

    def read(rows):
        sizes.append(len(rows))
        if len(rows) * len(rows[0]) > 30:
            raise error
        return [row[0] for row in rows]

    rows = [(number,) * 10 for number in range(8)]
    assert batches.run(rows, read) == batches.run(rows, read) == list(range(8))
    assert sizes == [8, 4, *[2] * 8]
    with pytest.raises(RuntimeError):
        batches.run([(1,) * 40], read)


def test_the_scorer_needs_only_torch_and_transformers():
    absent = ["accelerate", "pydantic", "rapidfuzz", "scipy", "sklearn"]
    code = f"import sys; sys.modules.update(dict.fromkeys({absent})); import benchmarks.gpu as g"
    command = [sys.executable, "-c", f"{code}; g.main(['--tiny', '--prompts', '3'])"]
    run = subprocess.run(command, capture_output=True, text=True)
    assert '"same_answer_as_cpu": 1.0' in run.stdout, run.stderr


@pytest.mark.gpu
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16, torch.float16])
def test_a_gpu_scores_as_the_cpu_does(model, dtype):
    tolerance = 1e-3 if dtype == torch.float32 else 0.15
    np.testing.assert_allclose(
        scored(model, Device("cuda", dtype)), scored(model, CPU), atol=tolerance
    )
