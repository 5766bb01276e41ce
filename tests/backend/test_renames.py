"""A label is renamed in the config, while annotations and extra params still hold its old name."""

import pytest

from adaicl_backend.errors import AdaICLError
from adaicl_backend.labeling import Guidance, parse_config
from adaicl_backend.tables.labelled import load_dataset
from tests.backend.fake_studio import Live
from tests.backend.harness import CONFIG, Project, config
from tests.backend.test_dashboard import served
from tests.backend.test_goals import choose
from tests.fakes import texts
from tests.kinds import KINDS, options, tag

TWICE = CONFIG.replace("sport", "play")
CHAIN = {"sport": "games", "games": "play"}


def chosen(label, control="topic"):
    return [{"from_name": control, "value": {"choices": [label]}}]


@pytest.mark.parametrize("name", ["single", "multiple", "taxonomy", "spans"])
def test_an_answer_counts_after_two_renames_of_its_label_and_its_control(name):
    kind, text = KINDS[name], "money note"
    result = parse_config(kind.config).driver.control.result(kind.truth(text), (text,))
    renamed = {"food": "meals", "meals": "diet", "a": "y", "y": "z", "answer": "x", "x": "reply"}
    today = kind.config.replace("food", "diet").replace('"a"', '"z"').replace("answer", "reply")
    form = parse_config(today, Guidance("answer", renamed=tuple(renamed.items())))
    assert form.driver.answer(result, (text,)) == kind.truth(text)


def test_a_chain_ends_at_a_name_that_is_in_use_in_that_control():
    other = f'<Choices name="other" toName="text">{options(["poor", "fine"])}</Choices>'
    renamed = {"ok": "good", "good": "great", "bad": "poor", "poor": "awful"}
    today = config(tag("Choices", options(["good", "great", "awful"])), other)
    driver = parse_config(today, Guidance(renamed=tuple(renamed.items()))).driver
    assert [driver.answer(chosen(old, "answer"), ()) for old in ("ok", "good", "bad")] == [0, 0, 2]


def test_the_extra_params_may_keep_the_old_name(tmp_path):
    params = {"renamed": CHAIN, "find": "Sport", "descriptions": {"games": "with a ball"}}
    project = Project(tmp_path, texts(6), config=TWICE, **params)
    assert project.form.driver.question.labels[0].description == "with a ball"
    assert (project.snapshot.study.goal.find, project.form.driver.unknown_names) == ("play", ())


def test_a_search_from_the_dashboard_goes_on_under_the_new_name(tmp_path):
    choose(Project(tmp_path, texts(6)), job="find", find="sport", recall="80")
    assert (
        Project(tmp_path, texts(6), config=TWICE, renamed=CHAIN).snapshot.study.goal.find == "play"
    )


@pytest.mark.parametrize(
    "params",
    [
        {"renamed": {"hobby": "sport"}},
        {"renamed": {"sport": "hobby", "hobby": "sport"}},
        {"descriptions": {"sport": "with a ball"}},
        {"find": "sport"},
    ],
    ids=["renamed", "circle", "descriptions", "find"],
)
def test_a_rename_that_the_params_do_not_know_stops_nothing_and_is_named(tmp_path, params):
    live = Live(tmp_path, texts(9))
    live.studio.connection.extra_params = params
    live.settle().studio.update_project(1, {"label_config": TWICE})
    status = live.settle().status
    assert (status.error, live.suggested(1)) == (None, "play")
    assert any("'sport'" in one and '{"renamed": ' in one for one in status.warnings)


def test_an_unknown_name_is_refused_only_while_it_is_being_typed(tmp_path):
    project = Project(tmp_path, texts(3), config=TWICE, find="sport")
    project.services.store.mark_connected(1, "2026-01-01", "AdaICL")
    client = served(project)

    def set_up(number, label):
        asked = {"project": number, "schema": TWICE, "extra_params": {"find": label}}
        return client.post("/setup", json=asked)

    assert set_up(1, "sport").status_code == 200
    for reply in (set_up(1, "pley"), set_up(2, "sport")):
        assert (reply.status_code, '"renamed"' in reply.status) == (400, True)


def test_a_command_refuses_a_description_of_no_label(tmp_path):
    (tmp_path / "config.xml").write_text(CONFIG)
    (file := tmp_path / "rows.csv").write_text("text,label\nA goal,sport\n")
    with pytest.raises(AdaICLError, match="'spurt'"):
        load_dataset(
            file, None, tmp_path / "config.xml", guidance=Guidance(descriptions=(("spurt", "x"),))
        )
