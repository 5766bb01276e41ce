from dataclasses import replace

import numpy as np
import pytest

from adaicl_core.learning.k_shot import KShotReadings
from adaicl_core.questions import Label, Pairwise
from adaicl_core.sources.cache import MemoryCache
from adaicl_core.sources.embedder import EMBEDDING
from adaicl_core.sources.language_model import SCORES, STATE
from adaicl_core.text.unreadable import UnreadableTextError
from adaicl_core.text.wording import Wording
from adaicl_core.types import Example
from tests.fakes import TASK, FakeEmbedder, FakeModel, reader_of

ITEMS = [("sport today",), ("money today",)]


@pytest.fixture
def cache():
    cache = MemoryCache()
    reader_of(TASK, FakeEmbedder(), FakeModel(), cache).read(ITEMS)
    return cache


def test_only_new_items_reach_the_models(cache):
    embedder, model = FakeEmbedder(), FakeModel()
    readings = reader_of(TASK, embedder, model, cache).read([("food today",), *ITEMS])
    assert (embedder.seen, len(model.seen)) == (["food today"], 1)
    assert [reading.arrays[SCORES].argmax() for reading in readings] == [2, 0, 1]


@pytest.mark.parametrize(
    "change",
    [
        {"wording": replace(TASK.wording, question="Which?")},
        {"wording": replace(TASK.wording, fields=("Post",))},
        {"wording": replace(TASK.wording, instructions="Be strict.")},
        {"wording": replace(TASK.wording, template="{{ text }}")},
        {"labels": (Label("sport", "games"), Label("money"), Label("food"))},
    ],
)
def test_another_prompt_keeps_the_embeddings_but_not_the_scores(cache, change):
    held = reader_of(replace(TASK, **change), FakeEmbedder(), FakeModel(), cache).cached(ITEMS)
    assert [list(held[item].arrays) for item in ITEMS] == [[EMBEDDING]] * 2


def test_another_model_does_not_use_the_cached_scores(cache):
    model = FakeModel()
    model.identity = "other"
    reader_of(TASK, FakeEmbedder(), model, cache).read(ITEMS)
    assert len(model.seen) == 2


def test_a_k_shot_reading_is_cached_by_its_examples(cache):
    model = FakeModel()
    reader = reader_of(TASK, FakeEmbedder(), model, cache)
    for label in (0, 0, 1):
        reader.prompter.read_k_shot([reader.prompter.prompt(ITEMS[0], [Example(ITEMS[1], label)])])
    assert len(model.seen) == 2


def test_an_overflow_is_not_cached():
    cache, embedder = MemoryCache(), FakeEmbedder()
    embedder.embed = lambda texts: np.full((len(texts), 4), np.nan)
    with pytest.raises(UnreadableTextError):
        reader_of(TASK, embedder, FakeModel(), cache).read(ITEMS, [EMBEDDING.source])
    assert not cache


def test_a_k_shot_reading_stands_only_while_its_examples_do():
    readings, (item, other) = KShotReadings(), ITEMS
    readings.add(item, (Example(other, 0),), "if sport")
    readings.add(item, (Example(other, 1),), "if money")
    assert readings.newest(item, {other: 0}).scores == "if sport"
    assert readings.newest(item, {other: 2}) is None
    assert readings.newest(item, {}) is None
    assert readings.held_out({other: 1, item: 0}) == {item: "if money"}


def test_a_text_whose_passages_are_all_longer_than_the_room_still_reaches_the_prompt():
    model = FakeModel()
    reader_of(TASK, FakeEmbedder(), model, MemoryCache()).read(
        [(f"Food.{' ' * 2000}sport. " * 401,)]
    )
    assert "Food." in model.seen[0]


def test_both_orders_of_a_pair_share_one_reading():
    model, pair = FakeModel(), ("sport today", "money today")
    reader = reader_of(Pairwise(wording=Wording(("a", "b"))), FakeEmbedder(), model, MemoryCache())
    one, other = (reader.read([item])[0].arrays for item in (pair, pair[::-1]))
    assert len(model.seen) == 2
    assert one[SCORES].tolist() == other[SCORES][::-1].tolist()
    assert one[STATE].tolist() == (-other[STATE]).tolist()
