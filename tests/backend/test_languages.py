"""Under the defaults, texts in another language than English get the multilingual models."""

import threading

import pytest

from adaicl_backend.predicting.save import labeller_files
from adaicl_backend.runtime.models import Models
from adaicl_backend.runtime.presets import for_texts
from adaicl_backend.settings import Settings
from adaicl_core.models import Role
from adaicl_core.saved.manifest import FILE
from tests.backend.fake_studio import Live
from tests.core.test_language import GERMAN
from tests.fakes import FakeEmbedder, FakeEncoder, FakeModel

ENGLISH = ["Where is my parcel?", "The battery will not charge"]


def fake_models(name):
    models = FakeEmbedder(), FakeModel(), FakeEncoder()
    for model in models:
        model.identity, model.garbled_share = name + model.name, lambda _: 0.0
    return Models(*models)


def live_with_both(folder, texts):
    live, other = Live(folder, texts), fake_models("multilingual")
    other.ready = set(Role)
    live.services.make_models = lambda settings: other
    return live.settle(), other.use(Role.EMBEDDER)


@pytest.mark.parametrize(
    ("texts", "named", "preset"),
    [
        (GERMAN, {}, "multilingual"),
        (ENGLISH, {}, "english"),
        (GERMAN, {"preset": "english"}, "english"),
        (GERMAN, {"model": "mine"}, "english"),
    ],
)
def test_a_command_goes_by_the_language_unless_a_model_is_named(texts, named, preset):
    settings = Settings(**named)
    assert for_texts(settings, [(text,) for text in texts]).preset == preset
    assert settings == Settings(**named)


def test_a_german_project_is_read_and_saved_with_the_multilingual_models(tmp_path):
    live, embedder = live_with_both(tmp_path, GERMAN)
    assert set(GERMAN) <= set(embedder.seen)
    assert (live.status.state, live.model.seen, len(live.studio.queue())) == ("ready", [], 3)
    session = live.project.session
    assert live.settle().project.session is session
    assert b"paraphrase-multilingual" in labeller_files(session)[0][FILE]


@pytest.mark.parametrize("first", [[], ENGLISH])
def test_a_project_changes_its_models_when_an_import_changes_its_language(tmp_path, first):
    live, embedder = live_with_both(tmp_path, first)
    assert not embedder.seen
    live.studio.texts |= dict(enumerate(GERMAN, 10))
    live.project.resync()
    assert live.settle().project.session.services.settings.preset == "multilingual"
    assert set(GERMAN + first) <= set(embedder.seen)
    assert len(live.studio.queue()) == len(GERMAN + first)


def test_the_multilingual_models_load_only_once_a_project_needs_them():
    english, other, loaded = fake_models("english"), fake_models("other"), threading.Semaphore(0)
    english.also_load(other)
    threading.Thread(target=english.load, args=[loaded.release], daemon=True).start()
    assert [loaded.acquire(timeout=30) for _ in range(2)] == [True, True]
    assert not other.ready
    other.use(Role.EMBEDDER)
    assert loaded.acquire(timeout=30)
    assert other.ready == {Role.EMBEDDER}
