"""A saved labeller on texts of another kind: the marks, the audits, and the same over HTTP."""

import json
import re
import shlex
import shutil

import numpy as np
import pytest
from typer.main import get_command

from adaicl_backend import limits
from adaicl_backend.cli import app_for
from adaicl_backend.errors import AdaICLError
from adaicl_backend.predicting import saved_labeller
from adaicl_backend.predicting.accuracy import accuracy
from adaicl_backend.predicting.audit import draw, first_texts
from adaicl_backend.predicting.opening import open_labeller
from adaicl_backend.predicting.row_labeller import Options
from adaicl_backend.settings import Settings
from adaicl_backend.web.labeller import labeller_app
from tests.backend.harness import Project
from tests.backend.test_files import read, written
from tests.backend.test_predict import edit, saved
from tests.fakes import TOPICS, FakeEmbedder, FakeEncoder, FakeModel, texts, topic_of
from tests.kinds import KINDS

OWN = [f"{TOPICS[number % 3]} item {number % 200}" for number in range(320)]
FOREIGN = [f"other item {number}" for number in range(80)]


@pytest.fixture(autouse=True)
def models(monkeypatch, tmp_path):
    models = FakeEmbedder(), FakeModel(), FakeEncoder()
    monkeypatch.setattr(saved_labeller, "configured", lambda settings: models)
    monkeypatch.chdir(tmp_path)
    return models


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    project = Project(work := tmp_path_factory.mktemp("drift"), texts(200))
    for task, text in enumerate(texts(15)):
        project.answer(task, topic_of(text))
    return saved(project, work / "my labeller")


@pytest.fixture
def adaicl(capsys):
    def run(*words):
        words = list(map(str, words))
        get_command(app_for(words))(words, standalone_mode=False)
        return capsys.readouterr().out

    return run


@pytest.fixture
def predict(adaicl, folder, tmp_path):
    def run(every, *flags, folder=folder):
        file = written(tmp_path / "in.jsonl", [{"Body": text, "hint": "food"} for text in every])
        said = adaicl("predict", folder, file, "--field", "body", "--out", "out.jsonl", *flags)
        return read(tmp_path / "out.jsonl"), said

    return run


def printed_command(said):
    return shlex.split(said.splitlines()[-1])[1:]


def test_a_file_of_the_projects_kind_raises_no_alarm(predict):
    rows, said = predict([*OWN, *texts(200), ""])
    assert "does not differ clearly" in said
    assert sum(row["unfamiliar"] for row in rows[:320]) < 20
    assert [row["unfamiliar"] for row in rows[320:]] == [False] * 200 + [None]


def test_foreign_rows_are_marked_and_doubted_and_the_file_differs(predict):
    rows, said = predict(OWN + FOREIGN, "--min-confidence", 0.5)
    assert all(row["unfamiliar"] and row["label"] is None for row in rows[320:])
    assert max(row[f"probability.{name}"] for row in rows[320:] for name in TOPICS) < 0.5
    assert sum(row["label"] is None for row in rows[:320]) < 10
    assert f"Marked {sum(row['unfamiliar'] for row in rows)} rows" in said
    assert re.search(r"differs from the project.*\n  2\d% of its texts are unfamiliar", said)


@pytest.mark.parametrize(("copies", "differs"), [(30, False), (100, True)])
def test_one_foreign_text_makes_a_difference_only_if_it_fills_much(predict, copies, differs):
    rows, said = predict(OWN + FOREIGN[:1] * copies)
    assert all(row["unfamiliar"] for row in rows[320:])
    assert ("differs from the project" in said) == differs


def test_a_released_folder_keeps_its_confidences_until_the_file_is_foreign(
    predict, folder, tmp_path
):
    old = shutil.copytree(folder, tmp_path / "old")
    (question,) = json.loads((old / "labeller.json").read_text())["questions"]
    edit(old, questions=[question | {"doubts_unfamiliar": False}])
    alone, many = (predict(FOREIGN[:count], folder=old)[0][0] for count in (1, 80))
    assert (alone["unfamiliar"], many["unfamiliar"]) == (True, True)
    assert many["confidence"] < 0.35 < alone["confidence"]


def test_a_run_that_goes_on_marks_and_says_the_same(predict, adaicl, folder, models, monkeypatch):
    rows, said = predict(OWN + FOREIGN)
    command = ("predict", folder, "in.jsonl", "--field", "body", "--out", "out.jsonl")
    with monkeypatch.context() as patch:
        score = models[1].score
        patch.setattr(
            models[1], "score", lambda ps, a: 1 / 0 if "other" in "".join(ps) else score(ps, a)
        )
        with pytest.raises(ZeroDivisionError):
            adaicl(*command)
    models[1].seen.clear()
    assert adaicl(*command).splitlines()[:-1] == said.splitlines()[:-1]
    assert not any(f"{OWN[0]}\n" in prompt for prompt in models[1].seen)
    assert read(folder.cwd() / "out.jsonl") == rows


class TestAudits:
    @pytest.fixture
    def drawn(self, predict, adaicl, tmp_path):
        """The sheet's rows with people's answers, and a function that scores such rows."""
        said = adaicl(*printed_command(predict([*OWN, *FOREIGN, *texts(15), ""])[1]))
        command, rows = printed_command(said), read(tmp_path / "audit.xlsx")
        assert len({row["body"] for row in rows}) == len(rows) == 100
        assert {name for row in rows for name in row if row[name]} == {"id", "body"}

        def score(rows, *more):
            return adaicl(*command[:-1], written(tmp_path / "filled.csv", rows), *more)

        return [row | {"label": row["body"].split()[0].upper()} for row in rows], score

    def test_the_printed_commands_lead_to_the_accuracy(self, drawn):
        rows, score = drawn
        said = score(rows)
        estimate, low, high = map(int, re.search(r"is (\d+)% \((\d+)% to (\d+)%", said).groups())
        assert estimate - 15 < low < estimate < high < estimate + 15
        assert 60 < estimate < 95
        assert "On familiar rows: 100%" in said
        assert "skipped" not in said
        assert score(sorted(rows + rows[:9], key=lambda row: row["body"])) == said

    def test_skipped_deleted_and_disputed_rows_widen_the_interval_alike(self, drawn):
        rows, score = drawn
        gaps = [row for row in rows[:-1] if row["label"] == "OTHER"]
        kept = [row for row in rows if row not in gaps]
        said = score(kept)
        assert "that you skipped" in said
        assert int(re.search(r"is \d+% \((\d+)%", said)[1]) < 90
        assert score(kept + [row | {"label": ""} for row in gaps]) == said
        assert score(rows + [row | {"label": "food"} for row in gaps]) == said

    def test_a_sheet_may_be_left_unfinished_and_drawn_further(self, drawn, tmp_path):
        rows, score = drawn
        begun = rows[:30] + [row | {"label": ""} for row in rows[30:]]
        assert score(begun) == score(rows[:30])
        assert "skipped" not in score(begun)
        score(rows, "--out", "more.jsonl", "--size", 120)
        more = read(tmp_path / "more.jsonl")
        assert (more[:100], [row["label"] for row in more[100:]]) == (rows, [None] * 20)

    def test_what_would_give_a_wrong_figure_or_lose_answers_is_refused(self, drawn, tmp_path):
        rows, score = drawn
        for faulty, cause in [
            ([row | {"label": ""} for row in rows], "no answer yet"),
            ([*rows, {"id": "", "body": "food", "label": "food"}], "lacks the id"),
            ([rows[0] | {"confidence": 1, "unfamiliar": False}], "not people's"),
            ([rows[0] | {"label": "fod"}], '"fod"'),
        ]:
            with pytest.raises(AdaICLError, match=cause):
                score(faulty)
        with pytest.raises(AdaICLError, match="exists already"):
            score(rows, "--out", "audit.xlsx")
        written(tmp_path / "in.jsonl", [{"Body": text} for text in OWN])
        with pytest.raises(AdaICLError, match="not drawn from this input"):
            score(rows)


def test_a_labeller_is_not_judged_on_texts_whose_labels_it_has(adaicl, folder, tmp_path):
    file = written(tmp_path / "in.jsonl", [{"text": text} for text in [*texts(15), *OWN[:4]]])
    adaicl("audit", folder, file, "--out", sheet := tmp_path / "audit.jsonl")
    written(sheet, [row | {"label": "sport"} for row in read(sheet)])
    said = adaicl("audit", folder, file, "--answers", sheet)
    assert "Left out 15 rows" in said
    assert "is 50% (50% to 50%), by 4 audited rows" in said


@pytest.mark.parametrize("kind", KINDS.values(), ids=KINDS)
def test_a_sheet_takes_every_kind_of_answer(adaicl, tmp_path, kind):
    project = Project(tmp_path, texts(11), config=kind.config)
    for task, text in enumerate(texts(6)):
        project.answer(task, kind.truth(text))
    file = written(tmp_path / "in.jsonl", [task.data for task in project.tasks[6:]])
    job = saved(project, tmp_path / "labeller"), file
    adaicl("predict", *job, "--out", "out.jsonl")
    adaicl("audit", *job, "--out", sheet := tmp_path / "audit.jsonl")
    rows, labelled = read(sheet), read(tmp_path / "out.jsonl")
    for row in rows:
        own = {name: cell for name, cell in row.items() if name not in ("id", "label")}
        row["label"] = next(one["label"] for one in labelled if one | own == one)
    written(sheet, rows)
    assert "is 100% (100% to 100%), by 5" in adaicl("audit", *job, "--answers", sheet)


def test_the_interval_holds_with_repeated_texts_and_skips_of_the_hard_ones():
    rng, held = np.random.default_rng(0), []
    rows = rng.zipf(1.3, 600) % 300
    is_right = rng.random(300) < 0.7
    for seed in range(200):
        drawn = first_texts(draw(rows, len(rows), lambda text: (str(text),), seed), 30)
        texts = (one.record for one in drawn)
        found = accuracy([1 if is_right[t] else None if t % 4 == 0 else 0 for t in texts])
        held.append(found.low <= is_right[rows].mean() <= found.high)
    assert np.mean(held) >= 0.95


class TestServing:
    @pytest.fixture
    def client_with(self, folder):
        def client(**settings):
            labeller = open_labeller(folder, own := Settings(**settings), Options())
            labeller.load()
            return labeller_app(labeller, own).test_client()

        return client

    def test_a_request_gets_what_predict_gives_a_file(self, client_with, predict):
        every, client = (
            [*OWN, *FOREIGN, texts(1)[0], "poison", "half \ud83d food", ""],
            client_with(),
        )
        rows, said = predict(every)
        reply = client.post("/predict", json={"texts": every}).json
        for row, result in zip(rows, reply["results"], strict=True):
            assert bool(row.pop("error")) == bool(result.pop("error"))
            assert row == {"Body": row["Body"], "hint": "food"} | result
        assert reply["differences"]
        assert all(line in said for line in reply["differences"])
        (alone,) = client.post("/predict", json={"rows": [{"TEXT": FOREIGN[0]}]}).json["results"]
        assert alone == reply["results"][320] | {"error": None}
        assert client.get("/").json["labels"] == list(TOPICS)

    @pytest.mark.parametrize(
        ("body", "cause"),
        [
            ({}, 'Give "rows"'),
            ({"texts": "food"}, "texts: Input should be a valid list"),
            ({"rows": [{"body": "food"}]}, "has no column 'text'"),
            ({"texts": [""] * (limits.TASKS_A_REQUEST + 1)}, "at most 50000"),
        ],
    )
    def test_a_bad_request_is_refused_with_its_cause(self, client_with, body, cause):
        reply = client_with().post("/predict", json=body)
        assert (reply.status_code, cause in reply.json["error"]) == (400, True)

    def test_it_has_the_backends_guards(self, client_with):
        asked, client = {"json": {"texts": ["food"]}}, client_with()
        assert client.post("/predict", headers={"Via": "proxy"}, **asked).status_code == 403
        large = {"data": bytes(limits.REQUEST_BYTES + 1), "content_type": "application/json"}
        assert client.post("/predict", **large).status_code == 413
        client = client_with(BASIC_AUTH_USER="user", BASIC_AUTH_PASS="word")
        assert [client.get(path).status_code for path in ("/health", "/metrics")] == [200, 401]
        assert client.post("/predict", **asked).status_code == 401
        assert client.post("/predict", auth=("user", "word"), **asked).status_code == 200
