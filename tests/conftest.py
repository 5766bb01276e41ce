from pathlib import Path

import pytest
import torch
from hypothesis import settings

from tests.fakes import TOPICS, FakeEmbedder

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def tiny_bert(tmp_path_factory):
    """Its first token gathers the words of a text, among which only the topics stand out."""
    from transformers import AutoTokenizer, BertConfig, BertModel

    folder, source = tmp_path_factory.mktemp("bert"), Path(__file__).parent / "released/models"
    tokenizer = AutoTokenizer.from_pretrained(source / "embedder")
    sizes = {"hidden_size": 12, "intermediate_size": 12, "num_attention_heads": 2}
    torch.manual_seed(0)
    model = BertModel(BertConfig(vocab_size=len(tokenizer), num_hidden_layers=4, **sizes))
    words = model.embeddings.word_embeddings.weight.data
    words += torch.randn(12)
    words[tokenizer.convert_tokens_to_ids([*TOPICS, "red"])] += torch.randn(4, 12)
    attention = model.encoder.layer[-1].attention
    for linear in (attention.self.value, attention.output.dense):
        linear.weight.data = torch.eye(12)
    for part in (model, tokenizer):
        part.save_pretrained(folder)
    return folder


@pytest.fixture
def tiny_embedder(tiny_bert, monkeypatch):
    """A small model starts from the embedder's files, so the stand-in names some."""
    monkeypatch.setattr(FakeEmbedder, "name", str(tiny_bert))
    return tiny_bert


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Two workers, each with a Label Studio. Two files change sides, for balance."""
    for item in items:
        if item.get_closest_marker("gpu") and not torch.cuda.is_available():
            item.add_marker(pytest.mark.skip(reason="there is no CUDA card"))
        is_shared = "label_studio" in item.fixturenames and item.path.name != "test_faults.py"
        group = "studio" if is_shared or item.path.name == "test_tune.py" else "rest"
        item.add_marker(pytest.mark.xdist_group(group))
