"""Other families of model, as tiny ones with random weights: each works, or is refused."""

import numpy as np
import pytest
import torch
import transformers

from adaicl_core.models.device import Device
from adaicl_core.models.hub import Pretrained, UnusableModelError
from adaicl_core.models.loading import load_weights
from adaicl_core.models.network import Network
from adaicl_core.models.plain import score_plainly
from adaicl_core.models.self_check import check_answers_at_once, check_scores
from adaicl_core.models.tokenizer import PromptTokenizer
from adaicl_core.models.transformers_model import TransformersModel
from tests.core.test_language_models import CHAT_MODEL
from tests.core.test_network import CPU, ROWS

ANSWERS = [(5, 6), (5, 7), (8,)]
SIZES = {"vocab_size": 99, "hidden_size": 32, "intermediate_size": 48, "num_hidden_layers": 2}
SIZES |= {"num_attention_heads": 4, "num_key_value_heads": 2, "head_dim": 8}
FAMILIES = {
    "gemma3_text": ("CausalLM", SIZES | {"sliding_window": 8}),
    "lfm2": ("CausalLM", SIZES | {"layer_types": ["conv", "full_attention"]}),
    "t5gemma": ("Seq2SeqLM", {"encoder": SIZES, "decoder": SIZES, "vocab_size": 99}),
    "mt5": ("Seq2SeqLM", {"vocab_size": 99, "d_model": 32, "d_kv": 8, "d_ff": 48, "num_layers": 2}),
    "mistral3": (
        "ImageTextToText",
        {"text_config": SIZES | {"model_type": "mistral"}, "vision_config": SIZES},
    ),
}


def saved(folder, family, kind="CausalLM", sizes=SIZES):
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(family, **sizes)
    model = getattr(transformers, f"AutoModelFor{kind}").from_config(config)
    for weight in (one for one in model.parameters() if one.dim() == 2):
        torch.nn.init.normal_(weight, std=0.3)  # so that a wrong mask would show
    model.save_pretrained(folder)
    return Pretrained(str(folder))


@pytest.mark.parametrize("family", FAMILIES)
def test_a_family_scores_and_writes_in_a_batch_as_it_does_alone(tmp_path, family):
    model, _ = load_weights(saved(tmp_path, family, *FAMILIES[family]), CPU)
    network = Network(model, CPU)
    plainly = score_plainly(model, ROWS[0], ANSWERS)
    np.testing.assert_allclose(network.score(ROWS, ANSWERS)[0].log_probs, plainly, atol=1e-3)

    def written(rows, endings=()):
        return [one.tokens for one in network.write(rows, endings, lambda own: len(own) > 3)]

    endings = {written([ROWS[2]])[0][0]}  # a row that ends early spoils no other
    assert written(ROWS, endings) == [written([row], endings)[0] for row in ROWS]


def test_a_models_own_settings_for_writing_change_nothing(tmp_path):
    def written(**settings):
        model, _ = load_weights(saved(tmp_path, "llama"), CPU)
        model.generation_config.update(**settings)
        return Network(model, CPU).write(ROWS, (), lambda own: len(own) > 3)

    assert written(do_sample=True, repetition_penalty=9.0, num_beams=2) == written()


def test_gemma_is_never_run_in_float16(tmp_path):
    model, _ = load_weights(saved(tmp_path, "gemma3_text"), Device("cpu", torch.float16))
    assert model.dtype == torch.float32


@pytest.mark.parametrize(
    ("family", "extra", "reason"),
    [
        ("mamba", {}, "no attention"),
        ("llama", {"quantization_config": {"quant_method": "awq"}}, "awq, which needs an NVIDIA"),
        ("vit", {}, "does not predict words"),
    ],
)
def test_a_model_that_cannot_be_used_is_refused_with_the_reason(tmp_path, family, extra, reason):
    transformers.AutoConfig.for_model(family, **extra).save_pretrained(tmp_path)
    with pytest.raises(UnusableModelError, match=reason):
        load_weights(Pretrained(str(tmp_path)), CPU)


def test_a_model_that_ignores_its_mask_or_overflows_is_refused(tmp_path):
    network = Network(load_weights(saved(tmp_path, "llama"), CPU)[0], CPU)
    check_scores(network, ROWS, ANSWERS)
    with (
        network.model.register_forward_pre_hook(
            lambda _, given, named: (given, named | {"attention_mask": None}), with_kwargs=True
        ),
        pytest.raises(UnusableModelError, match="differently in a batch"),
    ):
        check_scores(network, ROWS, ANSWERS)
    torch.nn.init.constant_(network.model.lm_head.weight, torch.inf)
    with pytest.raises(UnusableModelError, match="ADAICL_PRECISION=float32"):
        check_scores(network, ROWS, ANSWERS)


def test_a_model_that_always_thinks_is_refused(tmp_path):
    network = Network(load_weights(saved(tmp_path, "llama"), CPU)[0], CPU)
    for answering in ("very good", "<think>\n\n</think>\n\nvery good"):
        check_answers_at_once(network, ROWS[0], lambda _, text=answering: text)
    for thinking in ("<think>\nOkay, so", "<|channel|>analysis", "[/INST][THINK]The"):
        with pytest.raises(UnusableModelError, match="always thinks"):
            check_answers_at_once(network, ROWS[0], lambda _, text=thinking: text)


def test_an_answer_ends_with_the_token_that_ends_a_turn(tmp_path):
    tokenizer = transformers.AutoTokenizer.from_pretrained(CHAT_MODEL, eos_token="<|endoftext|>")
    tokenizer.save_pretrained(tmp_path)
    saved(tmp_path, "llama", sizes=SIZES | {"vocab_size": 49152})
    model = TransformersModel(str(tmp_path), CPU)
    model.load()
    assert tokenizer.decode(model._encode_answer("spam")) == "spam<|im_end|>"


@pytest.mark.parametrize("name", ["google/flan-t5-small", "distilbert/distilgpt2", CHAT_MODEL])
def test_word_by_word_gives_the_tokenizers_own_tokens(name):
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    texts = ["", " a  b   c \n d\t e ", "it 's 1 234 (x) !\n\n- 你 好 👩‍👩‍👧", "b a b"]
    expected = [tuple(tokenizer.encode(text, add_special_tokens=False)) for text in texts]
    assert PromptTokenizer(tokenizer).encode(texts) == expected
