"""Larger models read behind the smaller ones, and take over unless the labels speak against it."""

from types import SimpleNamespace

import lxml.html
import pytest

from adaicl_backend.cli import offline
from adaicl_backend.errors import AdaICLError
from adaicl_backend.predicting.save import labeller_files
from adaicl_backend.runtime import sizes
from adaicl_backend.runtime.models import Models
from adaicl_backend.runtime.presets import for_texts
from adaicl_backend.runtime.services import Services
from adaicl_backend.runtime.sizes import Room
from adaicl_backend.settings import Settings
from adaicl_backend.storage.store import Store
from adaicl_core.models import Role
from adaicl_core.models.hub import Pretrained
from adaicl_core.saved.manifest import FILE
from adaicl_core.sources.language_model import SCORES
from tests.backend.server import Server, choices
from tests.core.test_language import GERMAN
from tests.fakes import TOPICS, FakeEmbedder, FakeEncoder, FakeModel, texts, topic_of

GB = 10**9
# The fakes see the topic in these, and the learner's view of the words does not.
TEXTS = [f"{text.split()[0]}{number}" for number, text in enumerate(texts(90))]


class Blind(FakeModel):
    def _queries(self, prompts):
        return [query.upper() for query in super()._queries(prompts)]


class BlindEmbedder(FakeEmbedder):
    def embed(self, texts):
        return super().embed([text.upper() for text in texts])


@pytest.fixture(autouse=True)
def machine(monkeypatch):
    """Its room, its downloads, and the kinds of fake that stand for a larger preset."""
    own = SimpleNamespace(room=Room("int8", 64 * GB, 500 * GB), held=set(), is_online=True)
    own.kinds, own.loads = (FakeEmbedder, FakeModel), True

    def download(files):
        if not own.is_online:
            raise OSError("no network")
        own.held.add(files.name)

    def make_models(settings):
        embedder, model = (kind() for kind in own.kinds)
        for one in (embedder, model):
            one.identity, one.garbled_share = settings.preset + one.name, lambda _: 0.0
        own.models = Models(embedder, model, FakeEncoder())
        if own.loads:
            own.models.ready = set(Role)
        else:
            own.models.faults[Role.EMBEDDER].report("loading", AdaICLError("It is damaged."))
        return own.models

    own.make_models = make_models
    monkeypatch.setattr(sizes, "room_here", lambda settings: own.room)
    monkeypatch.setattr(Pretrained, "download", download)
    monkeypatch.setattr(Pretrained, "is_downloaded", lambda files: files.name in own.held)
    return own


class Sized(Server):
    def __init__(self, folder, machine, texts=TEXTS, labels=0, **settings):
        self._machine = machine
        answers = [(task,) for task in range(1, labels + 1)]
        super().__init__(folder, texts, answers=answers, **settings)

    def restart(self):
        old = self.services
        parts = old.settings, self.studio, Store(old.settings.data_dir), old.models
        self.services = Services(*parts, make_models=self._machine.make_models)
        return super().restart()

    def turn(self):
        self.project.larger.take_turn()
        return self.work()

    def idle(self):
        """Until the larger models have nothing left to do."""
        while self.turn().project.larger._requested.is_set():
            pass
        return self

    def press(self, button):
        (found,) = self.part().xpath(f".//button[starts-with(normalize-space(), '{button}')]")
        self.post("/projects/1/larger-models", data={found.get("name"): found.get("value")})
        return self

    def part(self):
        page = lxml.html.fromstring(self.client.get("/projects/1/results").text)
        return page.get_element_by_id("larger-models")

    def said(self):
        return " ".join(self.part().text_content().split())

    @property
    def now(self):
        """The preset that serves, and the state of the larger one."""
        return self.project.session.services.settings.preset, self.status.larger.state


def preset_of_commands(server, monkeypatch):
    monkeypatch.setattr(offline, "Studio", lambda settings: server.studio)
    monkeypatch.setattr(offline, "configured", lambda _: (FakeEmbedder(), FakeModel(), None))
    return offline.OfflineProject(server.services.settings, 1).services.settings.preset


def test_the_button_states_its_cost_and_nothing_happens_unless_it_is_pressed(tmp_path, machine):
    server = Sized(tmp_path, machine).idle()
    assert (server.now, machine.held) == (("english", "offered"), set())
    reader = server.project.session.driver.reader
    reader.note_speed(90 / 20, "embedding speed")
    reader.note_speed(sum(len(text) + 120 for text in TEXTS) / 120, "reading speed")
    # 20 s of embedding take 6 times as long, and 120 s of reading 3.5 times.
    assert "(3.6 GB to download, about 9 minutes of reading)" in server.restart().said()
    machine.held.add("google/flan-t5-large")
    assert "(0.4 GB to download" in server.said()


def test_they_take_over_only_with_all_read_and_the_figures_made(tmp_path, machine, monkeypatch):
    server = Sized(tmp_path, machine, labels=30)
    for task in server.audits():
        server.answer(task)
    server.figures()
    in_hand, _ = server.serve()
    assert server.press("Use larger").now == ("english", "downloading")
    while server.turn().now == ("english", "reading"):
        assert (server.status.state, server.status.error) == ("ready", None)
        assert preset_of_commands(server, monkeypatch) == "english"
        if len(server.studio.annotations) < 45:
            server.answer(server.serve()[0])
    study = server.project.session.study
    assert server.now == ("large", "serving")
    assert (len(study.pool), SCORES.source in study.pool.sources) == (90, True)
    assert len(study.learner.labels) == len(server.studio.annotations)
    assert in_hand in study.in_hand
    assert server.status.estimate
    assert "did not show them to be worse" in server.said()
    assert len(server.figures()["rewordings"]) == 1
    assert b"flan-t5-large" in labeller_files(server.project.session)[0][FILE]
    assert preset_of_commands(server, monkeypatch) == "large"


def test_the_choice_and_the_way_back_outlast_a_restart(tmp_path, machine, monkeypatch):
    server = Sized(tmp_path, machine).press("Use larger").turn().restart().idle()
    assert server.now == server.restart().now == ("large", "serving")
    assert not machine.models.use(Role.LANGUAGE_MODEL).seen
    server.configure(choices(*TOPICS, "other"))
    assert server.idle().now == ("large", "serving")
    assert server.press("Go back").now == ("large", "leaving")
    assert server.idle().now == server.restart().idle().now == ("english", "offered")
    assert preset_of_commands(server, monkeypatch) == "english"


def test_worse_models_do_not_take_over(tmp_path, machine):
    machine.kinds = BlindEmbedder, Blind
    server = Sized(tmp_path, machine, labels=30).press("Use larger").idle()
    assert server.now == server.restart().idle().now == ("english", "worse")
    assert "On 30 of your labels the larger ones did worse" in server.said()


def test_later_labels_can_send_them_back(tmp_path, machine):
    machine.kinds = BlindEmbedder, Blind
    server = Sized(tmp_path, machine).press("Use larger").idle()
    assert server.now == ("large", "serving")
    for _ in range(25):
        server.answer(server.serve()[0])
    assert server.idle().now == ("english", "worse")
    task, suggested = server.serve()
    assert suggested[0]["value"]["choices"] == [TOPICS[topic_of(server.studio.texts[task])]]


@pytest.mark.parametrize("cause", ["search", "speed"])
def test_the_pool_does_not_shrink(tmp_path, machine, monkeypatch, cause):
    server = Sized(tmp_path, machine, texts(240 if cause == "search" else 1030))
    if cause == "search":
        server.configure(choices(*TOPICS), working_set=200)
        server.press("Use larger").turn().turn().choose(job="find", find="food")
    else:
        monkeypatch.setattr("adaicl_backend.project.learning.pool_reader._LEAST_TIMED", 10**6)
        server.press("Use larger")
    assert len(server.project.session.study.pool) == len(server.studio.texts)
    while server.turn().now[0] == "english":
        pass
    assert SCORES.source in server.project.session.study.pool.sources
    assert len(server.project.session.study.pool) == len(server.studio.texts)


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"is_online": False}, "all-mpnet-base-v2' cannot be downloaded (no network)"),
        ({"room": Room("int8", 2 * GB, 500 * GB)}, "4.1 GB of memory, and 2.0 GB is free"),
        ({"room": Room("int8", 64 * GB, GB)}, "4.1 GB of disk"),
    ],
)
def test_the_smaller_ones_go_on_if_the_larger_cannot_come(tmp_path, machine, fault, message):
    sound = dict(vars(machine))
    vars(machine).update(fault)
    server = Sized(tmp_path, machine).press("Use larger").idle()
    assert (server.now, server.status.state) == (("english", "failed"), "ready")
    assert message in server.said()
    assert server.serve()[1]
    vars(machine).update(sound)
    assert server.idle().now == ("english", "failed")
    assert server.press("Try again").idle().now == ("large", "serving")


def test_models_that_lose_texts_do_not_take_over(tmp_path, machine):
    class Fussy(FakeModel):
        def _queries(self, prompts):
            return super()._queries([one.replace("food2", "poison") for one in prompts])

    machine.kinds = FakeEmbedder, Fussy
    server = Sized(tmp_path, machine).press("Use larger").idle()
    assert server.now == ("english", "failed")
    assert "cannot read some texts" in server.said()


@pytest.mark.parametrize("fault", ["memory", "files", "loading"])
def test_the_smaller_ones_serve_if_the_larger_fail_after_a_restart(
    tmp_path, machine, monkeypatch, fault
):
    server = Sized(tmp_path, machine).press("Use larger").idle()
    if fault == "memory":
        machine.room = machine.room._replace(memory=GB)
    elif fault == "files":
        machine.held, machine.is_online = set(), False
    else:
        machine.loads = False
    assert server.restart().project.larger._requested.is_set()
    assert (server.idle().now, server.status.state) == (("english", "failed"), "ready")
    assert not server.services.model_failures()
    assert preset_of_commands(server, monkeypatch) == "english"


def test_other_languages_get_the_larger_multilingual_models(tmp_path, machine):
    server = Sized(tmp_path, machine, GERMAN).press("Use larger").idle()
    assert server.now == ("multilingual-large", "serving")
    assert server.press("Go back").idle().now == ("multilingual", "offered")


@pytest.mark.parametrize(
    ("room", "preset"),
    [
        (Room("bfloat16", 128 * GB, 500 * GB, 80 * GB), "xxl"),
        (Room("bfloat16", 128 * GB, 30 * GB, 80 * GB), "xl"),
        (Room("bfloat16", 16 * GB, 500 * GB, 80 * GB), "xl"),
        (Room("bfloat16", 128 * GB, 500 * GB, 23 * GB), "xl"),
        (Room("float32", 128 * GB, 500 * GB, 15 * GB), "large"),
        (Room("float16", 128 * GB, 500 * GB, 7 * GB), "large"),
        (Room("float16", 128 * GB, 500 * GB, 4 * GB), "english"),
        (Room("bfloat16", 128 * GB, 500 * GB), "english"),
    ],
)
def test_a_card_gets_the_largest_that_fits(machine, room, preset):
    machine.room = room
    assert sizes.for_card(Settings()).preset == preset


def test_on_a_card_they_come_unasked_until_the_user_goes_back(tmp_path, machine):
    machine.room = Room("bfloat16", 128 * GB, 500 * GB, 23 * GB)
    server = Sized(tmp_path, machine)
    assert server.now[0] == "english"
    assert server.idle().now == ("xl", "serving")
    machine.room = machine.room._replace(card=8 * GB)
    assert server.services.larger_for_card() == "xl"  # for a second project
    assert server.press("Go back").idle().restart().idle().now == ("english", "offered")


@pytest.mark.parametrize(
    "named", [{"preset": "english"}, {"model": "mine"}, {"model": "a", "model_url": "http://a/v1"}]
)
def test_named_models_are_never_replaced(tmp_path, machine, monkeypatch, named):
    machine.room = Room("bfloat16", 128 * GB, 500 * GB, 80 * GB)
    server = Sized(tmp_path, machine).idle()
    settings = server.services.settings = Settings(ADAICL_DATA_DIR=tmp_path, **named)
    assert server.restart().idle().project.session.services.settings is settings
    assert (server.status.larger, server.part().xpath(".//button")) == (None, [])
    assert preset_of_commands(server, monkeypatch) == sizes.for_card(settings).preset == "english"
    reply = server.client.post(
        "/projects/1/larger-models", data={"use": "larger"}, headers={"Origin": "http://localhost"}
    )
    assert "no larger models" in reply.text


def test_a_data_folder_that_was_marked_for_the_large_preset_keeps_it(tmp_path, machine):
    machine.room = Room("bfloat16", 128 * GB, 500 * GB, 80 * GB)
    (tmp_path / "large-preset").touch()
    settings = for_texts(Settings(ADAICL_DATA_DIR=tmp_path))
    assert sizes.for_card(settings).model == "google/flan-t5-large"
    assert for_texts(settings, [(text,) for text in GERMAN]).preset == "multilingual"
    assert for_texts(Settings(ADAICL_DATA_DIR=tmp_path, preset="english")).preset == "english"
