"""The slow learner's rounds, with a stand-in for its model."""

import zlib
from types import SimpleNamespace
from typing import ClassVar

import numpy as np
import pytest
import torch

from adaicl_backend.cli.offline import OfflineProject
from adaicl_backend.labeling import parse_config
from adaicl_backend.predicting.save import labeller_files
from adaicl_backend.results.labels import Labels
from adaicl_backend.results.report import report_page
from adaicl_backend.settings import Settings
from adaicl_core import Labeller
from adaicl_core.models.checkpoints import checkpoint
from adaicl_core.progress import silent
from adaicl_core.saved import write_folder
from adaicl_core.simulation import Plan, PlanError, Rows, simulate
from adaicl_core.sources.bulk import BulkReader
from adaicl_core.sources.tuned import TUNED
from tests.backend.fake_studio import Live
from tests.fakes import TOPICS, FakeEmbedder, FakeEncoder, FakeModel
from tests.kinds import KINDS

TEXTS = [f"note {number}" for number in range(260)]


def truth(text):
    """Nothing that the fast learner can see."""
    return zlib.crc32(text.encode()) % 3


class Killed(BaseException):
    pass


@pytest.fixture
def tuned(monkeypatch):
    """The stand-in's class. It knows the truth, or with `error` of 1, always the wrong answer."""

    class Tuned:
        error, seconds, rounds, scored, interruption = 0, 1, [], [], None
        loaded: ClassVar = {}

        def __init__(self, name, task):
            self.model = SimpleNamespace(
                load_state_dict=lambda new, strict: self.loaded.update(new)
            )

        def seconds_for(self, trained, scored):
            return self.seconds

        def train(self, labels, seed, progress):
            for _ in progress([1, 2], "Tuning"):
                if Tuned.interruption:
                    Tuned.interruption()
                checkpoint()
            self.rounds.append(dict(labels))

        def weights(self):
            return {"head": torch.ones(1)}

        def log_probs(self, items):
            self.scored.extend(items)
            return np.log(0.05 + 0.85 * np.eye(3)[[(truth(t) + self.error) % 3 for (t,) in items]])

    monkeypatch.setattr("adaicl_core.finetune.slow_learner.SlowLearner", Tuned)
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(available=8e9))
    return Tuned


def labelled(folder, count, **settings):
    live = Live(folder, TEXTS, examples=0, audit_share=0, **settings).settle()
    return label(live, range(1, count + 1))


def label(live, tasks):
    for task in tasks:
        live.submit(task, truth(live.studio.texts[task]))
    return live


def tuning(live):
    live.settle().project._tuning.take_turn()
    return live.status.tuning


def accuracy(live):
    tasks = range(231, 261)
    return np.mean([live.suggested(t) == TOPICS[truth(live.studio.texts[t])] for t in tasks])


def test_a_model_that_helps_joins_suggestions_and_exports_but_not_the_queue(tmp_path, tuned):
    live = labelled(tmp_path, 99)
    assert tuning(live).message.endswith("after 1 more label.")
    queue = label(live, [100]).settle().studio.queue()
    found = tuning(live)
    assert (found.state, found.trained_on, found.held_out) == ("used", 80, 20)
    assert (live.settle().studio.queue(), accuracy(live)) == (queue, 1)
    rows = list(Labels(live.project.session).each(silent))
    assert [row.verdicts[0].answer for row in rows] == list(map(truth, TEXTS))
    assert not tuned.rounds[0].keys() & tuned.scored


def test_a_model_that_helps_is_saved_with_the_labeller(tmp_path, tuned):
    tuning(live := labelled(tmp_path, 100))
    write_folder(tmp_path / "saved", labeller_files(live.project.session)[0])
    labeller = Labeller.load(tmp_path / "saved", model=FakeModel(), embedder=FakeEmbedder())
    new = [f"new note {number}" for number in range(20)]
    assert [one.label for one in labeller.predict(new)] == [TOPICS[truth(text)] for text in new]
    assert tuned.loaded == {"head": torch.ones(1)}


def test_a_loaded_labeller_can_be_saved_after_its_tuned_model_has_stopped_helping(tmp_path, tuned):
    tuning(live := labelled(tmp_path, 100))
    write_folder(tmp_path / "saved", labeller_files(live.project.session)[0])
    models = {"model": FakeModel(), "embedder": FakeEmbedder()}
    labeller = Labeller.load(tmp_path / "saved", **models)
    for position in labeller.labels:
        labeller.forget(position)
    labeller.save(tmp_path / "again")
    assert Labeller.load(tmp_path / "again", **models).predict(["a"]) == labeller.predict(["a"])


def test_a_model_that_does_not_help_changes_nothing(tmp_path, tuned):
    tuned.error, live = 1, labelled(tmp_path, 100)
    before = list(Labels(live.project.session).each(silent))
    assert (tuning(live).state, len(tuned.scored)) == ("not used", 20)
    assert list(Labels(live.project.session).each(silent)) == before


def test_no_audit_is_scored_by_a_model_that_was_tuned_on_it(tmp_path, tuned):
    live = labelled(tmp_path, 70)
    session = live.project.session
    audits = session.audits.draw(30)
    assert tuning(label(live, audits)).held_out == 30
    assert not tuned.rounds[0].keys() & session.study.records.audited_items
    session.refresh_figures()
    assert session.study.review.estimate.accuracy > 0.9

    (first,) = session.driver.reader.with_source(session.study.tuned).read([(TEXTS[0],)])
    assert (first.item in tuned.rounds[0], TUNED in first.arrays) == (True, False)


def test_deleted_and_changed_labels_leave_at_the_next_round(tmp_path, tuned):
    tuning(live := labelled(tmp_path, 100))
    (gone,), (changed,) = list(tuned.rounds[0])[:2]
    live.studio.annotations.pop(TEXTS.index(gone))
    live.submit(TEXTS.index(changed) + 1, (truth(changed) + 1) % 3, ground_truth=True)
    tuning(label(live, range(101, 199)))
    assert (gone,) not in tuned.rounds[1]
    assert tuned.rounds[1][changed,] == (truth(changed) + 1) % 3

    live.studio.annotations.clear()
    assert (tuning(live).state, live.project.session.snapshot.study.tuned) == ("waiting", None)
    assert not list((tmp_path / "tuned").iterdir())


def test_a_model_is_trained_again_as_soon_as_one_of_its_labels_is_gone(tmp_path, tuned):
    tuning(live := labelled(tmp_path, 101))
    (gone,), *_ = tuned.rounds[0]
    live.studio.annotations.pop(TEXTS.index(gone))
    live.studio.texts[261] = "a new note"
    live.sync().project._tuning.take_turn()  # while the models have yet to read it
    assert live.project.session.study.tuned is None
    assert (tuning(live).state, len(tuned.rounds)) == ("used", 2)
    assert (gone,) not in tuned.rounds[1]


def test_a_commands_report_scores_audits_and_the_rest_with_the_tuned_model(
    tmp_path, tuned, monkeypatch
):
    live = labelled(tmp_path, 70)
    tuning(label(live, live.project.session.audits.draw(30)))
    served = live.project.session.study.reviewed().results()

    models = FakeEmbedder(), FakeModel(), FakeEncoder()
    monkeypatch.setattr("adaicl_backend.cli.offline.Studio", lambda settings: live.studio)
    monkeypatch.setattr("adaicl_backend.cli.offline.configured", lambda settings: models)
    project = OfflineProject(live.services.settings, 1)
    project.read(silent)
    found = project.session.study.reviewed()
    rest = TEXTS[-60:]
    assert [found.review.guess((text,)).label for text in rest] == list(map(truth, rest))
    assert found.results().estimate == pytest.approx(served.estimate, abs=0.01)
    for number, name in enumerate(TOPICS):
        share = np.mean([truth(text) == number for text in TEXTS])
        assert found.results().shares[name].share == pytest.approx(share, abs=0.04)
    assert "after tuning on the labels" in report_page(project.session, "", None, None).decode()


def test_a_kill_in_mid_training_loses_nothing(tmp_path, tuned):
    tuning(live := labelled(tmp_path, 100))

    def kill():
        assert (live.status.tuning.state, accuracy(live)) == ("training", 1)
        raise Killed

    tuned.interruption = kill
    with pytest.raises(Killed):
        tuning(label(live, range(101, 201)))
    tuned.interruption = None
    live.restart().settle().project.session.tuner.load_saved()
    assert (accuracy(live), len(tuned.rounds)) == (1, 1)
    assert tuning(live).trained_on == 160
    assert (tuning(live.restart()).state, len(tuned.rounds)) == ("used", 2)

    (tmp_path / "tuned" / "project-1.safetensors").write_bytes(b"damaged")
    assert (tuning(live.restart()).state, len(tuned.rounds)) == ("used", 3)


def test_a_round_stops_when_tuning_is_turned_off(tmp_path, tuned):
    live = labelled(tmp_path, 100)
    live.studio.connection.extra_params = {"tune": "off"}
    tuned.interruption = live.settle
    live.project._tuning.take_turn()
    assert (tuned.rounds, tuning(live).state) == ([], "off")


@pytest.mark.parametrize(("mode", "state"), [("auto", "skipped"), ("on", "used"), ("off", "off")])
def test_only_on_runs_a_round_that_would_take_an_hour(tmp_path, tuned, mode, state):
    tuned.seconds = 3600
    found = tuning(labelled(tmp_path, 100, tune=mode))
    assert (found.state, "about 60 minutes" in found.message) == (state, mode == "auto")


def test_a_failed_round_is_named_and_the_project_goes_on(tmp_path, tuned):
    tuned.interruption = lambda: 1 / 0
    found = tuning(live := labelled(tmp_path, 100))
    assert (found.state, "division by zero" in found.message) == ("failed", True)
    assert (live.status.state, bool(live.suggested(200))) == ("ready", True)


def test_the_setting_takes_json_s_true_and_false():
    modes = [Settings().for_project({"tune": given}).tune for given in (True, False, "Auto")]
    assert modes == ["on", "off", "auto"]


def test_the_simulator_has_the_same_rounds_and_picks(tmp_path, tuned):
    rows = Rows({n: (text,) for n, text in enumerate(TEXTS)}, dict(enumerate(map(truth, TEXTS))))
    bulk = BulkReader(labelled(tmp_path, 0).project.session.driver.reader)
    plans = (Plan(110, "random", audit_share=0.3, tune=name) for name in ("", "a model"))
    plain, found = (simulate(plan, [rows], None, bulk).report() for plan in plans)
    assert (found["picked"], found["curve"][:10]) == (plain["picked"], plain["curve"][:10])
    assert (plain["score"] < 50 < 90 < found["score"], plain["tuning"]) == (True, [])
    assert not {rows.items[row] for row in found["audited"][0]} & tuned.rounds[0].keys()
    assert found["tuning"][0]["trained_on"] + found["tuning"][0]["held_out"] == 110

    rating = parse_config(KINDS["rating"].config).driver.question
    with pytest.raises(PlanError, match="only for fixed Choices with one right label"):
        Plan(110, tune="a model").check(rating, rows, has_test=False)
