"""The real embedder and word encoder, on long and odd texts."""

import numpy as np
import pytest

from adaicl_core.estimators.views import unit_rows
from adaicl_core.models import DEFAULT_EMBEDDER
from adaicl_core.models.device import best_device
from adaicl_core.models.sentence_embedder import SentenceEmbedder
from adaicl_core.models.word_encoder import WordEncoder
from adaicl_core.text.words import word_bounds
from tests.core.devices import CPU, INT8, needs_avx2
from tests.e2e.driver import SMALL_ENCODER


def test_the_end_of_a_long_text_counts_in_its_embedding():
    embedder = SentenceEmbedder(DEFAULT_EMBEDDER, CPU)
    embedder.load()
    start = "The committee met again and approved the minutes. " * 40
    endings = ["The striker scored a late goal. ", "Bake the dough until golden. "]
    long = embedder.embed([start + ending * 40 for ending in endings])
    similarities = long @ embedder.embed(["football", "cooking"]).T
    assert (similarities.diagonal() > similarities[::-1].diagonal() + 0.05).all()
    np.testing.assert_allclose(np.linalg.norm(long, axis=1), 1, atol=1e-5)


def test_a_static_embedder_works_and_e5_gets_its_prefix(tmp_path):
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer.modules import StaticEmbedding
    from transformers import AutoTokenizer

    table = StaticEmbedding(AutoTokenizer.from_pretrained(DEFAULT_EMBEDDER), embedding_dim=8)
    plain, e5 = (SentenceEmbedder(str(tmp_path / name), CPU) for name in ("plain", "e5-small"))
    for embedder in (plain, e5):
        SentenceTransformer(modules=[table]).save(embedder.name, create_model_card=False)
        embedder.load()
    assert (plain.garbled_share("my parcel is late"), plain.garbled_share("ꦲꦤꦕ")) == (0, 1)
    np.testing.assert_allclose(e5.embed(["late"]), plain.embed(["query: late"]), atol=1e-6)


def _vectors_and_identities(device):
    texts = ["Where is my parcel?", "It came broken. " * 90]
    embedder = SentenceEmbedder(DEFAULT_EMBEDDER, device)
    encoder = WordEncoder(SMALL_ENCODER, device)
    embedder.load()
    encoder.load()
    words = unit_rows(encoder.encode(texts, list(map(word_bounds, texts)))[0])
    return (embedder.embed(texts), words), (embedder.identity, encoder.identity)


@pytest.mark.gpu
def test_a_gpu_embeds_and_encodes_as_the_cpu_does():
    (plain, _), (fast, _) = map(_vectors_and_identities, (CPU, best_device()))
    for on_cpu, on_gpu in zip(plain, fast, strict=True):
        assert np.vecdot(on_cpu, on_gpu).min() > 0.99


@needs_avx2
def test_vectors_stored_in_float32_still_serve_beside_an_int8_language_model():
    plain, stored_as = _vectors_and_identities(CPU)
    packed, wanted_as = _vectors_and_identities(INT8)
    assert stored_as == wanted_as
    for before, after in zip(plain, packed, strict=True):
        np.testing.assert_allclose(after, before, atol=1e-5)


def test_every_word_gets_a_vector_whatever_the_length_and_the_batch():
    encoder = WordEncoder(SMALL_ENCODER, CPU)
    encoder.load()
    texts = ["Zoë 👩‍👩‍👧 left [SEP] Köln", "", "one more word " * 150]
    words = list(map(word_bounds, texts))
    short, empty, long = encoder.encode(texts, words)
    assert (len(short), len(empty), len(long)) == (7, 0, 450)
    assert np.linalg.norm(np.vstack([short, long]), axis=1).min() > 1
    np.testing.assert_allclose(encoder.encode(texts[:1], words[:1])[0], short, atol=1e-3)
