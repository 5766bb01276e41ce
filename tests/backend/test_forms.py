"""The kinds whose tasks hold more than one plain text: each from the queue to a saved labeller."""

import json
from typing import NamedTuple

import pyarrow.parquet as pq
import pytest

from adaicl_backend.labeling import MisfitError, parse_config
from adaicl_backend.results.prompt import prompt_file
from adaicl_backend.studio.records import Task
from adaicl_backend.tables.labelled import load_dataset
from adaicl_backend.tables.layout import Layout
from adaicl_core.types import Span
from tests.backend.harness import Project, config, exported
from tests.backend.test_audits import reviewed
from tests.backend.test_controls import status
from tests.backend.test_dashboard import PAGES, part, served
from tests.backend.test_files import read, written
from tests.backend.test_import import plan_of
from tests.backend.test_import import project_of as fetched
from tests.backend.test_predict import models, run, saved  # noqa: F401
from tests.fakes import TOPICS, texts, topic_of
from tests.kinds import FEW, options, tag


class Case(NamedTuple):
    tags: str
    data: object  # from a number
    truth: object  # from an item


def notes(number):
    """One note on each topic, in an order that changes."""
    order = [(number + step * (1 + number // 3 % 2)) % 3 for step in range(3)]
    return [f"{TOPICS[topic]} note {number}" for topic in order]


def places(item, *topics):
    found = list(map(topic_of, item[-1].split("\n")))
    return tuple(map(found.index, topics))


def spans(text, *words):
    return tuple(sorted(Span(text.index(w), text.index(w) + len(w), at) for w, at in words))


def listed(number):
    return {
        "text": "Which?",
        "list": [
            {"id": f"n{at}", "value": one.split()[0] + str(at), "body": one, "hint": one}
            for at, one in enumerate(notes(number))
        ],
    }


LIST, LABELS = '<List name="list" value="$list"/>', options("ab", "Label")
BUCKETS = '<Bucket name="good"/><Bucket name="bad"/>'
CASES = {
    "pairwise": Case(
        '<Text name="a" value="$a"/><Text name="b" value="$b"/>'
        '<Pairwise name="answer" toName="a,b"/>',
        lambda number: dict(zip(("text", "a", "b"), ["Which?", *notes(number)], strict=False)),
        lambda item: int(topic_of(item[2]) > topic_of(item[1])),
    ),
    "ranker": Case(
        f'{LIST}<Ranker name="answer" toName="list"/>',
        listed,
        lambda item: (places(item, 2, 0, 1),),
    ),
    "buckets": Case(
        f'{LIST}<Ranker name="answer" toName="list">{BUCKETS}</Ranker>',
        listed,
        lambda item: (places(item, 2), places(item, 1)),
    ),
    "own choice": Case(tag("Choices", "", 'value="$list"'), listed, lambda item: places(item, 2)),
    "own choices": Case(
        tag("Choices", "", 'value="$list" choice="multiple"'),
        listed,
        lambda item: tuple(sorted(places(item, 1, 2))),
    ),
    "dialogue": Case(
        f'<Paragraphs name="chat" value="$chat"/>'
        f'<ParagraphLabels name="answer" toName="chat">{LABELS}</ParagraphLabels>',
        lambda n: {
            "text": "?",
            "chat": [{"author": "Al", "text": f"So: {one}"} for one in notes(n)],
        },
        lambda item: spans(item[1], ("food", 0), ("money", 1)),
    ),
    "html": Case(
        f'<HyperText name="page" value="$page"/>'
        f'<HyperTextLabels name="answer" toName="page">{LABELS}</HyperTextLabels>',
        lambda n: {"text": "?", "page": "".join(f"<p>So\n  <b>{one}</b>" for one in notes(n))},
        lambda item: spans(item[1], ("food", 0), ("money", 1)),
    ),
    "overlaps": Case(
        tag("Labels", LABELS, 'choice="multiple"'),
        lambda number: {
            "text": " and ".join(one.replace("food note", "food bill") for one in notes(number))
        },
        lambda item: spans(item[0], ("food bill", 0), ("bill", 1), ("money", 0), ("money", 1)),
    ),
}


def project_of(folder, case, count):
    project = Project(folder, [], config=config(case.tags))
    project.sync([Task(id=number, data=case.data(number)) for number in range(count)])
    return project.work()


def answer(project, case, task):
    item = project.snapshot.texts.item_of[task]
    project.answer(task, result=project.form.driver.control.result(case.truth(item), item))


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_it_is_ordered_prefilled_audited_exported_and_saved(tmp_path, case):
    project = project_of(tmp_path, case, 40)
    labeling, items = project.form.driver, project.snapshot.texts.item_of
    for _ in range(12):
        answer(project.work(), case, project.best[0])
    asked = project.work().best
    guesses = [labeling.answer(project.suggest(task).result, items[task]) for task in asked]
    assert labeling.question.score(guesses, [case.truth(items[task]) for task in asked]) > 0.8
    for task in project.session.audits.draw(10):
        answer(project, case, task)
    assert reviewed(project).estimate.accuracy > 0.8
    client = served(project)
    for page in [*PAGES, f"/tasks/{project.best[0]}", "/report.html"]:
        assert client.get(f"/projects/1{page}").status_code == 200

    rows, data = exported(project), [task.data for task in project.tasks]
    assert (
        json.dumps(
            rows[next(iter(project.snapshot.study.replies.labels))]["label"], ensure_ascii=False
        )
        in prompt_file(project.snapshot).decode()
    )
    out = run(
        saved(project, tmp_path / "labeller"), written(tmp_path / "in.jsonl", data), "o.parquet"
    )
    assert pq.read_table(out)["label"].to_pylist() == [row["label"] for row in rows]

    (tmp_path / "config.xml").write_text(project.form.config)
    given = [data[row["id"]] | {"label": row["label"]} for row in rows if row["source"] == "human"]
    for name in ("back.jsonl", "back.csv"):
        back = load_dataset(written(tmp_path / name, given), None, tmp_path / "config.xml").pool
        assert [one.label == case.truth(one.item) for one in back.examples()] == [True] * 22


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_tasks_and_annotations_of_another_shape_stop_no_other(tmp_path, case):
    project = project_of(tmp_path, case, 3)
    odd = [
        dict.fromkeys(case.data(0), value) | {"text": "?"}
        for value in (None, 7, [], [1], "x", [{}])
    ]
    project.sync([*project.tasks, *(Task(id=3 + at, data=one) for at, one in enumerate(odd))])
    value = {"selected": 1, "ranker": {"other": []}, "choices": ["cars"], "start": "/p[9]"}
    project.answer(0, result=[{"from_name": "answer", "value": value}])
    answer(project, case, 1)
    assert (status(project.work()).misfits, len(project.snapshot.study.learner.labels)) == (1, 1)
    assert project.suggest(2).result
    assert len(exported(project)) == 9


@pytest.mark.parametrize("labels", [0, 9])
def test_swapping_two_answers_swaps_the_suggestion_even_if_one_side_always_won(tmp_path, labels):
    project = project_of(tmp_path, CASES["pairwise"], 30)
    for task in range(labels):
        project.answer(task, result=project.form.driver.control.result(0, ()))
    project.work()
    for data in (task.data for task in project.tasks[labels:]):
        both = [Task(id=99, data=one) for one in (data, data | {"a": data["b"], "b": data["a"]})]
        one, other = project.session.suggest(both)
        assert {one.result[0]["value"]["selected"], other.result[0]["value"]["selected"]} == {
            "left",
            "right",
        }
        assert one.confidence == pytest.approx(other.confidence, abs=1e-4)


def ranked(*ids):
    return {"text": "?", "list": [{"id": one, "body": f"note {at}"} for at, one in enumerate(ids)]}


def test_equal_lists_are_labelled_and_imported_each_in_its_own_ids(tmp_path):
    project, rows = project_of(tmp_path, CASES["ranker"], 3), [ranked(*"ab"), ranked(*"xy")]
    out = run(saved(project, tmp_path / "labeller"), written(tmp_path / "in.jsonl", rows))
    assert [sorted(row["label"]) for row in read(out)] == [["a", "b"], ["x", "y"]]

    labelled = [rows[0] | {"label": ["b", "a"]}, rows[1] | {"label": ["y", "x"]}]
    file = written(tmp_path / "labels.jsonl", labelled)
    plan = plan_of(fetched(rows, project.form), file)
    orders = [result[0]["value"]["ranker"]["answer"] for result in plan.annotations.values()]
    assert orders == [["b", "a"], ["y", "x"]]


@pytest.mark.parametrize("kind", ["ranker", "buckets", "own choice", "own choices"])
def test_a_task_with_more_options_than_are_read_gets_no_suggestion(tmp_path, kind):
    def task(count):
        rows = [{"id": str(at), "value": f"food {at}", "body": f"food {at}"} for at in range(count)]
        return Task(id=count, data={"text": "Which?", "list": rows})

    project = project_of(tmp_path, CASES[kind], 3)
    project.sync([*project.tasks, task(50), task(51)])
    whole, cut = project.work().session.suggest([task(50), task(51)])
    assert (bool(whole.result), bool(cut.result)) == (True, False)
    assert project.snapshot.texts.notes == {
        51: "$list has 51 options, and with more than 50 none is suggested"
    }
    assert [row["source"] for row in exported(project)[-2:]] == ["model", None]


@pytest.mark.parametrize("ending", ["csv", "xlsx", "parquet"])
@pytest.mark.parametrize("kind", ["ranker", "own choice", "dialogue"])
def test_an_imported_task_holds_its_lists_as_lists(tmp_path, kind, ending):
    case, form = CASES[kind], parse_config(config(CASES[kind].tags))
    data = case.data(0) | {"text": "[1]"}  # a text stays one, whatever it looks like
    item, _ = form.read_item(data)
    row = data | {"label": form.driver.control.cell(case.truth(item), item)}
    (added,) = plan_of(fetched([], form), written(tmp_path / f"a.{ending}", [row])).tasks
    assert added["data"] == data


def test_imported_options_that_are_bare_names_become_objects(tmp_path):
    form = parse_config(config(CASES["own choice"].tags))
    file = written(tmp_path / "a.csv", [{"text": "?", "list": ["a", 7], "label": "a"}])
    (added,) = plan_of(fetched([], form), file).tasks
    assert added["data"]["list"] == [{"value": "a"}, {"value": "7"}]
    assert form.read_task(added["data"]) == (("?", "a\n7"), None)


def test_a_ranking_is_kept_whole_and_needs_distinct_ids():
    form, ids = parse_config(config(CASES["ranker"].tags)), list(map(str, range(60)))
    control, (item, _) = form.driver.control, form.read_item(ranked(*ids))
    assert control.cell(control.answer(control.values_in(ids[::-1]), item), item) == ids[::-1]
    for data in (ranked(1, 1), ranked(1, None)):
        assert "needs a different id for each item" in form.read_item(data)[1]


def test_fixed_choices_beside_a_tasks_own_keep_their_paths_and_need_no_list():
    nested = '<Choice value="a"><Choice value="b"/></Choice>'
    form = parse_config(config(tag("Taxonomy", nested, 'value="$list"')))
    item, _ = form.read_item({"text": "?"})
    assert form.driver.control.values((1,), item) == [{"taxonomy": [["a", "b"]]}]


def asked_about(tmp_path, *lists):
    """The status and the reply to /predict, for a task with each list of own choices."""
    project = project_of(tmp_path, CASES["own choice"], 0)
    tasks = [{"id": at, "data": {"text": "?", "list": one}} for at, one in enumerate(lists)]
    project.sync([Task(**task) for task in tasks])
    asked = {"project": 1, "tasks": tasks, "label_config": project.form.config}
    replies = served(project).post("/predict", json=asked).json["results"]
    return project, [bool(reply["result"]) for reply in replies]


@pytest.mark.parametrize(
    ("choices", "cause"),
    [
        ([{"value": 1}, {"value": 2}], "its value is not in quotes"),
        ([{"value": "a", "id": 1}], "its id is not in quotes"),
        ([{"value": "costs $5"}], "takes $5 for a field"),
        (["a", "b"], "only as a list such as"),
        ('[{"value": "a"}]', "only as a list such as"),
    ],
)
def test_options_that_the_editor_cannot_show_are_named_and_not_queued(tmp_path, choices, cause):
    project, prefilled = asked_about(tmp_path, choices, listed(0)["list"])
    (problem,) = status(project).problems
    assert (project.best, prefilled) == ([1], [False, True])
    assert (problem.task, cause in problem.message) == (0, True)
    assert project.form.read_item(project.tasks[0].data)[0]  # a file may hold them so


def test_a_choice_that_the_editor_would_tick_twice_or_hide_is_not_prefilled(tmp_path):
    twice, nested = [{"value": "a"}] * 2, [{"value": "a", "children": [{"value": "b"}]}]
    project, prefilled = asked_about(tmp_path, twice, nested)
    assert (prefilled, project.snapshot.texts.item_of[1]) == ([False, True], ("?", "a"))


def test_a_folder_saved_before_own_choices_were_read_needs_no_column_for_them():
    form = config(tag("Choices", FEW), '<Choices name="own" toName="text" value="$list"/>')
    layout = Layout(config=form, control="answer", columns={"text": "text"})
    assert layout.item(listed(0)) == ("Which?",)


@pytest.mark.parametrize("odd", ["\x0b", "&#11;", "\x01", "\ud83d"])
def test_odd_characters_in_html_are_read(odd):
    form = parse_config(config(CASES["ranker"].tags))
    page = f"<p>one <script>x</script>{odd} two<!-- c --></p>{odd} three"
    (_, text), _ = form.read_item({"text": "?", "list": [{"id": 1, "html": page}]})
    assert [word for word in text.split() if word.isalpha()] == ["one", "two", "three"]


def test_a_cut_page_is_named_and_a_task_with_no_text_has_no_spans():
    form = parse_config(config(CASES["html"].tags))
    (_, text), note = form.read_item({"text": "?", "page": "word " * 30_000})
    assert ("very long" in note, text.page.text[:4]) == (True, "word")
    assert form.driver.control.cell((), ()) == []


def test_a_persons_span_past_the_cut_is_named_and_not_dropped():
    form = parse_config(config(CASES["overlaps"].tags))
    item, _ = form.read_item({"text": "word " * 30_000})
    with pytest.raises(MisfitError, match="100,000 characters that are read"):
        form.driver.control.answer([{"start": 120_000, "end": 120_004, "labels": ["a"]}], item)


def test_a_pair_does_not_take_the_label_of_its_mirror_image(tmp_path):
    one, other = (" ".join(texts(40)) + end for end in (" Yes.", " No."))
    project = project_of(tmp_path, CASES["pairwise"], 0)
    pairs = [{"text": "?", "a": a, "b": b} for a, b in ((one, other), (other, one))]
    project.sync([Task(id=number, data=data) for number, data in enumerate(pairs)])
    project.work().answer(0, result=project.form.driver.control.result(0, ()))
    assert project.work().suggest(1).result[0]["value"]["selected"] == "right"


def test_a_span_in_html_is_found_by_its_path_its_offsets_or_its_text():
    form = parse_config(config(CASES["html"].tags))
    item, _ = form.read_item(
        {"page": "<h1>😀 A</h1><table><tr><td>b<!-- c --> 😀 Oslo<br>d</table>"}
    )
    control, truth = form.driver.control, spans(item[1], ("Oslo", 0))
    (value,) = control.values(truth, item)
    assert item[1] == "😀 A\nb 😀 Oslo\nd"
    assert (value["start"], value["startOffset"]) == ("/table[1]/tbody[1]/tr[1]/td[1]/text()[1]", 5)
    assert value["globalOffsets"] == {"start": 7, "end": 11, "calculated": True}
    for lost in ({}, {"start": "/p[1]"}, {"start": "/p[1]", "globalOffsets": None}):
        assert control.answer([value | lost], item) == truth
    with pytest.raises(MisfitError, match="not at that place"):
        control.answer([value | {"text": "Rome"}], item)


def test_one_passage_of_a_long_text_is_learnt_read_and_shown(tmp_path):
    def text(number):
        lines = [f"Line {line} of report {number} is all in order." for line in range(90)]
        lines[20 + number] = f"We had a food fight in week {number}." if number % 4 == 0 else "No."
        return " ".join(lines)

    project = Project(tmp_path, list(map(text, range(40))), examples=0).work()
    assert sum("food fight" in prompt for prompt in project.model.seen) == 10
    for task in range(20):
        project.answer(task, int(task % 4 == 0))
    suggested = [project.work().suggest(task).result for task in range(20, 40)]
    assert suggested == [project.result(int(task % 4 == 0)) for task in range(20, 40)]
    assert (
        part(served(project), "passage", "/projects/1/tasks/24")
        == "We had a food fight in week 24."
    )
    out = run(
        saved(project, tmp_path / "labeller"), written(tmp_path / "in.jsonl", [{"text": text(44)}])
    )
    assert read(out)[0]["label"] == TOPICS[1]


def test_headings_that_group_the_choices_are_no_part_of_the_question():
    groups = f'<Header value="Money"/>{options("ab")}<Header value="Goods"/>{options("cd")}'
    for tags in (
        '<Header value="Whose?"/>' + tag("Choices", groups),
        tag("Choices", f'<Header value="Whose?"/>{groups}'),
    ):
        assert parse_config(config(tags)).driver.question.wording.question == "Whose?"


def test_an_answer_that_the_form_hides_is_ignored_and_so_is_its_follow_up(tmp_path):
    def follow_up(name, parent):
        when = f'visibleWhen="choice-selected" whenTagName="{parent}" whenChoiceValue="food"'
        return f'<Choices name="{name}" toName="text" {when}>{FEW}</Choices>'

    form = parse_config(config(tag("Choices", FEW), follow_up("b", "answer"), follow_up("c", "b")))
    for first, expected in ((2, [2, 2, 2]), (0, [0, None, None])):
        pairs = zip(form.labelings, (first, 2, 2), strict=True)
        result = [one.control.result(label, ())[0] for one, label in pairs]
        assert [one.answer(result, ("x",)) for one in form.labelings] == expected


@pytest.mark.parametrize(
    ("attributes", "params", "is_written"),
    [("", {}, False), ('required="true"', {}, True), ("", {"write": ["remark"]}, True)],
)
def test_an_optional_text_box_stays_empty_unless_asked_for(
    tmp_path, attributes, params, is_written
):
    form = config(tag("Choices", FEW), f'<TextArea name="remark" toName="text" {attributes}/>')
    project = Project(tmp_path, [*texts(5), texts(1)[0]], config=form, **params)
    project.answer(0, result=project.form.result({"answer": 0, "remark": "Odd."}, ("",)))
    for task in (4, 5):  # the second is a copy of the task with the remark
        assert len(project.work().suggest(task).result) == 1 + is_written
    sources = [row["remark.source"] for row in exported(project)]
    assert sources == ["human", *["model" if is_written else None] * 5]
    assert bool(project.form.left_alone) != is_written


def test_relations_and_a_control_with_no_text_are_named_as_left_alone():
    form = parse_config(config(tag("Labels", LABELS), '<Relations/><Rating name="stars"/>'))
    assert ["toName" in form.left_alone[0], "Relations" in form.left_alone[1]] == [True, True]
    assert form.driver.answer([{"from_name": "stars"}, {"type": "relation"}], ("x",)) == ()
