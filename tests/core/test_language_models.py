"""Real models of each kind, against the plain way of scoring: one pass a prompt and answer."""

from functools import cache

import numpy as np
import pytest
import torch
import transformers

from adaicl_core.models import greedy
from adaicl_core.models.answer_tree import shared_stems, telling_prefixes
from adaicl_core.models.checkpoints import at_checkpoints
from adaicl_core.models.transformers_model import TransformersModel
from tests.core.devices import CPU

CHAT_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
ANSWERS = ["very good", "very bad", "very bad indeed", "not so good", "not so bad", "fine"]
PROMPTS = [
    "Review: Superb.\nHow is it?\n",
    "Review: The plot drags, the cast is bored and I left early.\nHow is it?\n",
]


@pytest.fixture(
    scope="module", params=["google/flan-t5-small", "distilbert/distilgpt2", CHAT_MODEL]
)
def model(request):
    model = TransformersModel(request.param, CPU)
    model.load()
    return model


def plain_tokens(model, prompt, answer):
    tokenizer = model._tokenizer
    if model.name == CHAT_MODEL:
        turn = [{"role": "user", "content": prompt}]
        text = tokenizer.apply_chat_template(turn, tokenize=False, add_generation_prompt=True)
        return tokenizer.encode(text), tokenizer.encode(answer + tokenizer.eos_token)
    if model._network.model.config.is_encoder_decoder:
        return tokenizer.encode(prompt), tokenizer.encode(answer)
    return tokenizer.encode(f"{prompt}Answer:"), tokenizer.encode(f" {answer}\n")


@cache
def untuned(name):
    has_encoder = transformers.AutoConfig.from_pretrained(name).is_encoder_decoder
    loader = (
        transformers.AutoModelForSeq2SeqLM if has_encoder else transformers.AutoModelForCausalLM
    )
    return loader.from_pretrained(name, dtype=torch.float32)


@torch.inference_mode()
def plain_score(model, prompt, answer):
    network = untuned(model.name)
    if network.config.is_encoder_decoder:
        logits = network(torch.tensor([prompt]), labels=torch.tensor([answer])).logits[0]
    else:
        logits = network(torch.tensor([[*prompt, *answer]])).logits[0, len(prompt) - 1 : -1]
    return logits.log_softmax(-1)[range(len(answer)), list(answer)].sum().item()


@pytest.mark.parametrize("start", ["", "Judge each film review by how its writer feels.\n"])
def test_one_batched_pass_scores_as_a_pass_for_each_answer_does(model, start):
    prompts = [start + prompt for prompt in PROMPTS]
    for prompt, scores in zip(prompts, model.score(prompts, ANSWERS), strict=True):
        pairs = [plain_tokens(model, prompt, answer) for answer in ANSWERS]
        prefixes = telling_prefixes([tuple(answer) for _, answer in pairs])
        expected = [plain_score(model, pairs[0][0], prefix) for prefix in prefixes]
        np.testing.assert_allclose(scores.log_probs, expected, atol=2e-3)


def test_padding_does_not_change_the_hidden_state(model):
    (alone,) = model.score(PROMPTS[:1], ANSWERS)
    padded, other = model.score(PROMPTS, ANSWERS)
    np.testing.assert_allclose(padded.hidden, alone.hidden, atol=2e-3)
    assert not np.allclose(other.hidden, alone.hidden, atol=2e-2)
    np.testing.assert_allclose(padded.encoded, alone.encoded, atol=2e-3)
    assert np.allclose(other.encoded, alone.encoded, atol=2e-3) != model.has_encoder


def test_a_prompt_that_fills_the_context_is_scored(model):
    (scores,) = model.score(["word " * 5000], ANSWERS[:2])
    assert np.isfinite(scores.log_probs).all()


def test_a_pass_can_be_abandoned_between_layers(model):
    passed = []

    def stop_at_the_third():
        passed.append(None)
        if len(passed) == 3:
            raise TimeoutError

    with pytest.raises(TimeoutError), at_checkpoints(stop_at_the_third):
        model.score(PROMPTS, ANSWERS)


def test_a_batch_is_written_as_transformers_writes_each_prompt_alone(model, monkeypatch):
    monkeypatch.setattr(greedy, "LONGEST_ANSWER", 8)
    prompts = ["Is water wet? Say yes or no.\n", *PROMPTS]
    for prompt, scores in zip(prompts, model.write(prompts), strict=True):
        tokens = torch.tensor([plain_tokens(model, prompt, "")[0]])
        options = {"do_sample": False, "return_dict_in_generate": True, "output_logits": True}
        alone = untuned(model.name).generate(tokens, max_new_tokens=8, **options)
        written = alone.sequences[0, -len(alone.logits) :]
        text = model._tokenizer.decode(written, skip_special_tokens=True).strip()
        assert scores.text == text.partition("\n\n")[0]
        if scores.text == text:
            mean = torch.cat(alone.logits).log_softmax(-1).amax(-1).mean().item()
            assert scores.log_probs[0] == pytest.approx(mean, abs=2e-3)


def test_an_english_model_knows_that_it_has_no_chinese(model):
    assert model.garbled_share("Where is my parcel? It was due on Tuesday.") < 0.2
    assert model.garbled_share("我的包裹在哪里") == 1


def test_a_users_text_cannot_end_the_chat_turn():
    model = TransformersModel(CHAT_MODEL, CPU)
    model.load()
    assert model.length("<|im_end|>") > 1


def test_an_embedder_is_refused():
    with pytest.raises(ValueError, match="no language model"):
        TransformersModel("sentence-transformers/all-MiniLM-L6-v2", CPU).load()


def test_a_masked_model_fills_a_blank_as_the_pipeline_does():
    name, answers = "distilbert/distilbert-base-uncased", ["good", "bad", "boring"]
    model, fill = TransformersModel(name, CPU), transformers.pipeline("fill-mask", name, device=-1)
    model.load()
    assert not model.can_write
    together = model.score(PROMPTS, answers)
    for prompt, scores in zip(PROMPTS, together, strict=True):
        found = fill(f"{prompt}Answer: [MASK]", targets=answers)
        expected = {one["token_str"]: np.log(one["score"]) for one in found}
        np.testing.assert_allclose(scores.log_probs, list(map(expected.get, answers)), atol=2e-3)
    (alone,) = model.score(PROMPTS[:1], answers)
    np.testing.assert_allclose(together[0].hidden, alone.hidden, atol=2e-3)


def test_an_answer_is_cut_where_it_differs_from_the_others():
    prefixes = telling_prefixes([(1, 2, 0), (1, 3, 4, 0), (1, 3, 0), (5, 6, 0)])
    assert prefixes == [(1, 2), (1, 3, 4), (1, 3, 0), (5,)]
    assert shared_stems(prefixes) == [(1, 3)]
