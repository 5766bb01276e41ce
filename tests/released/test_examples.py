"""The examples in each release's docs still run, here with stand-in models."""

import ast
from types import SimpleNamespace
from unittest.mock import patch

import pytest

from adaicl_core import Labeller
from adaicl_core.selection import STRATEGIES
from adaicl_core.types import Scores
from tests.fakes import TOPICS, FakeEmbedder, FakeModel, texts
from tests.released import recorded
from tests.released.internals import no_backend_starts
from tests.released.outputs import tune


def only(release, protocol, model):
    """A user's model has the members that the release asked for, and none that came later."""
    prefix = f"adaicl_core.models:{protocol}."
    names = recorded(release, "interface")["python"]
    members = [name.removeprefix(prefix) for name in names if name.startswith(prefix)]
    return SimpleNamespace(**{member: getattr(model, member) for member in members})


@pytest.fixture
def models(release):
    class Model(FakeModel):
        def score(self, prompts, answers):
            return [Scores(one.log_probs, one.hidden) for one in super().score(prompts, answers)]

    return {
        "model": only(release, "LanguageModel", Model()),
        "embedder": only(release, "Embedder", FakeEmbedder()),
    }


@pytest.fixture
def run(release, models):
    def run(page):
        lines, names = (release / "examples" / f"{page}.txt").read_text(encoding="utf-8"), {}
        with patch.dict(Labeller.__init__.__kwdefaults__, models), patch.dict(STRATEGIES):
            exec(lines, names)
        return SimpleNamespace(**names)

    return run


def test_every_example_is_run(release):
    pages = {path.stem for path in (release / "examples").iterdir()}
    assert pages <= {"deployment", "extending", "python", "tuning"}


def test_the_labeller(run):
    example = run("python")
    assert len(example.labeller.labels) == 2
    assert [one.label in ("negative", "positive") for one in example.predictions] == [True, True]


def test_a_strategy_of_ones_own(run, capsys):
    run("extending")
    assert capsys.readouterr().out in ("[0]\n", "[1]\n", "[2]\n")


def test_a_model_of_ones_own(models):
    labeller = Labeller(texts(12), TOPICS, examples=2, **models)
    for position in labeller.next_batch(6):
        labeller.teach(position, TOPICS[position % 3])
    assert [one.label for one in labeller.predict(list(TOPICS))] == list(TOPICS)


def test_the_official_app(run):
    with no_backend_starts():
        assert run("deployment").app.test_client().get("/health").json["status"] == "UP"


def test_a_tuned_folder_with_transformers_alone(run, release, tmp_path, monkeypatch, capsys):
    """The folder is one that today's `adaicl tune` writes."""
    tune(tmp_path, release / "tuned" / "prompt", tmp_path / "model")
    monkeypatch.chdir(tmp_path)
    run("tuning")
    shares = ast.literal_eval(capsys.readouterr().out.splitlines()[-1])
    assert (shares.keys(), sum(shares.values())) == (set(TOPICS), pytest.approx(1))
