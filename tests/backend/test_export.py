import json

import pytest

from adaicl_backend.cli.export import run as export
from adaicl_backend.cli.saving import save
from adaicl_backend.errors import AdaICLError
from adaicl_backend.project.sync.tasks import Texts
from adaicl_backend.results import upload
from adaicl_backend.results.labels import Labels
from adaicl_backend.results.prompt import prompt_file
from adaicl_backend.studio.records import Task
from adaicl_core.progress import silent
from tests.backend.harness import CONFIG, OPTIONS, Project, config, exported
from tests.fakes import TOPICS, texts, topic_of
from tests.kinds import KINDS


def with_data(folder, rows, config=CONFIG):
    project = Project(folder, [], config=config)
    project.tasks = [Task(id=number, data=data) for number, data in enumerate(rows)]
    project.session.replace_tasks(Texts(project.form, project.tasks), project.tasks, ())
    return project


def test_every_task_has_a_row_with_its_source(tmp_path):
    project = Project(tmp_path, [*texts(20), texts(1)[0], "", "poison"])
    project.answer(0, 2)
    project.answer(1, was_cancelled=True)
    rows = exported(project)
    assert rows[0] == {
        "id": 0,
        "text": "sport note 0",
        "label": "food",
        "source": "human",
        "confidence": 1,
        "audit": False,
        "weight": None,
        "annotators": 1,
        "disputed": False,
        **{f"probability.{name}": None for name in TOPICS},
    }
    assert [row["source"] for row in rows] == ["human", *["model"] * 20, None, None]
    assert (rows[1]["label"], rows[20]["label"]) == ("money", "food")
    assert 1 / 3 < rows[5]["confidence"] < 1
    assert [row["label"] or None for row in exported(project, "csv")] == [r["label"] for r in rows]


def test_tasks_beyond_the_working_set_are_read_too(tmp_path):
    rows = exported(Project(tmp_path, texts(500), working_set=200))
    assert [row["label"] for row in rows] == [TOPICS[topic_of(text)] for text in texts(500)]


def test_a_fast_export_spares_the_language_model_most_of_them(tmp_path, tiny_embedder):
    project = Project(tmp_path, texts(500), working_set=200).work()
    project.model.seen.clear()
    rows = Labels(project.session, is_fast=True).each(silent)
    assert [row.verdicts[0].answer for row in rows] == list(map(topic_of, texts(500)))
    assert len(project.model.seen) < 50
    with pytest.raises(AdaICLError, match="either an error rate or speed"):
        Labels(project.session, max_error=0.1, is_fast=True)


def test_a_threshold_empties_the_less_sure_suggestions_and_no_human_label(tmp_path):
    project = Project(tmp_path, [*texts(20), "sport or money", "neither"])
    project.answer(21, 0)
    least = exported(project)[20]["confidence"] + 0.001
    rows = exported(project, least=least)
    assert (len(rows), rows[20]["label"], rows[21]["label"]) == (22, None, "sport")
    assert {row["confidence"] >= least for row in rows if row["label"]} == {True}
    assert {row["confidence"] < least for row in rows if not row["label"]} == {True}


def test_text_stays_text_in_a_spreadsheet_and_exact_in_json_lines(tmp_path):
    risky = ["=1+1", "+1+1", "-A1", "@SUM(A1)", "\t=1"]
    plain = ["-1", "+0.5", 'a "b",\nc', "é😀\u2028", "half \ud83d"]
    data = [{"text": text, "=key": -3, "tags": ["=x"]} for text in risky + plain]
    project = with_data(tmp_path, data, CONFIG.replace("sport", "=sport"))
    project.answer(0, 0)
    rows = exported(project, "csv")
    assert [row["text"] for row in rows[:-1]] == [f"'{text}" for text in risky] + plain[:-1]
    assert [rows[0][key] for key in ("label", "'=key", "tags")] == ["'=sport", "-3", '["=x"]']
    assert [row["text"] for row in exported(project)] == risky + plain


def test_a_field_named_like_our_columns_is_kept(tmp_path):
    data = {"text": "food", "id": "a", "label": "b", "data.label": "c"}
    (row,) = exported(with_data(tmp_path, [data]))
    assert [row[key] for key in ("id", "data.id", "data.data.label", "data.label")] == [0, *"abc"]


def test_other_controls_have_columns_and_follow_their_conditions(tmp_path):
    when = 'visibleWhen="choice-selected" whenTagName="topic" whenChoiceValue="food"'
    form = config(
        f'<Choices name="topic" toName="text">{OPTIONS}</Choices>',
        f'<Rating name="taste" toName="text" {when}/>',
    )
    rows = exported(Project(tmp_path, texts(9), config=form))
    assert [row["taste.source"] for row in rows] == [None, None, "model"] * 3


@pytest.mark.parametrize("kind", KINDS.values(), ids=KINDS)
def test_every_kind_is_written_as_the_simulator_reads_it(tmp_path, kind):
    project = Project(tmp_path, texts(30), config=kind.config)
    for task, text in enumerate(texts(21)):
        project.answer(task, kind.truth(text))
    control, rows = project.form.driver.control, exported(project)
    read = [control.answer(control.values_in(row["label"]), kind.item(row["text"])) for row in rows]
    assert read[:21] == list(map(kind.truth, texts(21)))
    assert (
        project.form.driver.question.score(read[21:], list(map(kind.truth, texts(30)[21:]))) > 0.8
    )
    assert f"Answer: {json.dumps(rows[1]['label'])}\n" in prompt_file(project.snapshot).decode()


def test_the_prompt_file_has_the_guidance_the_options_and_the_examples(tmp_path):
    project = Project(tmp_path, texts(5), instructions="Be strict.", descriptions={"food": "meals"})
    project.answer(2)
    assert prompt_file(project.snapshot).decode() == (
        "Be strict.\n\nWhich option fits best?\n\nOptions:\n- sport\n- money\n- food: meals\n\n"
        "Reply with one JSON value and nothing else, as in the examples.\n\n"
        'Text: food note 2\nAnswer: "food"\n\nText: PUT THE TEXT HERE\nAnswer:\n'
    )


def test_a_project_that_the_model_has_not_read_is_refused(tmp_path):
    with pytest.raises(AdaICLError, match="still reading"):
        exported(Project(tmp_path, texts(9), model_ready=False))


def test_predictions_that_label_studio_drops_are_reported(tmp_path):
    class Lossy:
        def import_predictions(self, project_id, rows):
            return len(rows) - 1

    labels = Labels(Project(tmp_path, texts(9)).work().session)
    with pytest.raises(AdaICLError, match="only 8 of 9"):
        upload.write_suggestions(Lossy(), 1, labels, silent)


@pytest.mark.parametrize("failure", [OSError(28, "No space left"), KeyboardInterrupt()])
def test_a_failed_export_leaves_the_earlier_file_and_nothing_else(tmp_path, failure):
    def parts():
        yield b"new"
        raise failure

    (path := tmp_path / "labels.csv").write_text("old")
    with pytest.raises((AdaICLError, KeyboardInterrupt)):
        save(path, parts())
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")


@pytest.mark.parametrize(
    ("name", "cause"),
    [(None, "Give --out"), ("a.xls", "must end in"), ("missing/a.CSV", "no folder")],
)
def test_a_bad_file_name_is_refused_before_any_work(tmp_path, name, cause):
    with pytest.raises(AdaICLError, match=cause):
        export(1, name and tmp_path / name)
