"""A further source needs only its entry in the registry, though it knows just some of the texts."""

from typing import ClassVar

import numpy as np
import pytest

from adaicl_core import Labeller
from adaicl_core.sources import reader, registry
from adaicl_core.sources.cache import MemoryCache
from adaicl_core.sources.source import Cost, Source
from adaicl_core.types import Output, Use
from tests.backend.server import Server
from tests.backend.test_slow_learner import truth
from tests.fakes import TOPICS, FakeEmbedder, FakeModel, reader_of

OPINION, VIEW = Output("list", "scores", Use.OPINION), Output("list", "marks", Use.VIEW)
TEXTS = [f"{('other', 'listed')[number % 2]} note {number}" for number in range(80)]
NEW = [f"listed note {number}" for number in range(100, 112)]


@pytest.fixture(params=Cost, autouse=True)
def lookup(request, monkeypatch):
    class Lookup(Source):
        name, identity, outputs, cost = "list", "list", (OPINION, VIEW), request.param
        seen: ClassVar = []

        def read(self, inputs):
            self.seen.extend(inputs)
            marks = {text: np.eye(3)[truth(text)] for (text,) in inputs if "listed" in text}
            return [
                {OPINION: 4 * marks[t], VIEW: marks[t]} if t in marks else {} for (t,) in inputs
            ]

    monkeypatch.setattr(reader, "sources_for", lambda *a: [*registry.sources_for(*a), Lookup()])
    return Lookup


def names(of):
    return [TOPICS[truth(text)] for text in of]


def test_that_it_had_nothing_to_say_is_cached_too(lookup):
    cache, items = MemoryCache(), [(text,) for text in TEXTS[:2]]
    for _ in range(2):
        other, listed = reader_of(cache=cache).read(items)
        assert (VIEW in other.arrays, VIEW in listed.arrays) == (False, True)
        assert other.sources == listed.sources
    assert lookup.seen == items


def test_the_blend_learns_from_it_and_a_saved_folder_keeps_that(tmp_path):
    models = {"model": FakeModel(), "embedder": FakeEmbedder()}
    labeller = Labeller(TEXTS, TOPICS, **models)
    for position, name in enumerate(names(TEXTS[:50])):
        labeller.teach(position, name)
    assert [one.label for one in labeller.predict(NEW)] == names(NEW)
    labeller.save(tmp_path)
    asked = [*NEW, "other news", *TEXTS]
    assert Labeller.load(tmp_path, **models).predict(asked) == labeller.predict(asked)


@pytest.mark.parametrize(("pool", "asked"), [(TEXTS[::2], NEW), (TEXTS[1::2], ["other news"])])
def test_it_may_know_none_or_all_of_the_pool(pool, asked):
    labeller = Labeller(pool, TOPICS, model=FakeModel(), embedder=FakeEmbedder())
    labeller.teach(labeller.next_batch()[0], "food")
    assert labeller.predict_proba(asked).sum(axis=1) == pytest.approx(1)


def test_a_server_suggests_and_exports_with_it(tmp_path, lookup):
    server = Server(tmp_path, TEXTS, answers=enumerate(names(TEXTS[:50]), 1), audit_share=0)
    tasks, rows = range(52, 81, 2), server.restart().export()
    assert [rows[task]["label"] for task in tasks] == names(TEXTS[51::2])
    assert [server.suggested(task) for task in tasks] == names(TEXTS[51::2])
    assert (server.figures()["state"], bool(server.suggested(51))) == ("ready", True)
    assert len(lookup.seen) == len(TEXTS)
