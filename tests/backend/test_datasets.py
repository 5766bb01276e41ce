import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from adaicl_backend.errors import AdaICLError
from adaicl_backend.tables.header import Wanted
from adaicl_backend.tables.labelled import load_dataset
from adaicl_backend.tables.options import FileOptions
from adaicl_backend.tables.table_file import TableFile

CONFIG = """<View><Text name="review" value="$text"/><Choices name="mood" toName="review">
<Choice value="bad" alias="neg"/><Choice value="good" alias="pos"/></Choices></View>"""
ROWS = [{"text": "Fine, I think", "label": "good"}, {"text": "Café; closed", "label": "bad"}]


def exported(text, *choices, cancelled=False):
    annotations = [
        {"was_cancelled": cancelled, "result": [{"from_name": "mood", "value": {"choices": [one]}}]}
        for one in choices
    ]
    return {"id": 7, "data": {"text": text}, "annotations": annotations}


@pytest.fixture
def load(tmp_path):
    def load(name, content, config=CONFIG, **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        (tmp_path / "config.xml").write_text(config or "")
        return load_dataset(tmp_path / name, None, config and tmp_path / "config.xml", **options)

    return load


@pytest.mark.parametrize("config", [CONFIG, None], ids=["config", "inferred"])
@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", "\n".join(map(json.dumps, ROWS))),
        ("a.jsonl", "\ufeff" + "\r\n\r\n".join(map(json.dumps, ROWS))),
        ("a.JSON", json.dumps(ROWS, indent=2)),
        (
            "a.json",
            json.dumps([exported(row["text"], row["label"], "bad", row["label"]) for row in ROWS]),
        ),
        ("a.csv", 'text,label\n"Fine, I think",good\nCafé; closed,bad\n'),
        ("a.csv", 'id,text,label,\n1,"Fine, I think",good,\n2,Café; closed,bad,\n'),
        ("a.csv", '\ufefftext;label\r\nFine, I think;good\r\n;\r\n\r\n"Café; closed";bad\r\n'),
        ("a.tsv", "Reviews of May\n\n Label \tTEXT\nGOOD\tFine, I think\n Bad \tCafé; closed"),
    ],
)
def test_a_file_as_people_save_it_gives_the_clean_rows(load, name, content, config):
    dataset = load(name, content, config)
    assert dataset.pool.items == {0: ("Fine, I think",), 1: ("Café; closed",)}
    assert dataset.pool.labels == {0: 1, 1: 0}
    assert [answer.lower() for answer in dataset.question.answers] == ["bad", "good"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "\ufeffFine, I think\r\n\r\nCafé; closed\r\n"),
        ("a.csv", "text\nFine, I think\nCafé; closed"),
        ("a.csv", '\ufeffInbox, May\r\n\r\n Text ;id\r\nFine, I think;1\r\n;\r\n"Café; closed";2'),
        ("a.tsv", "id\tTEXT\n1\tFine, I think \n2\tCafé; closed\n\n"),
        ("a.json", json.dumps([exported(row["text"]) for row in ROWS])),
    ],
)
def test_so_does_a_file_to_predict(load, tmp_path, name, content):
    clean = load("clean.json", json.dumps(ROWS))
    (path := tmp_path / name).write_bytes(content.encode())
    rows = TableFile(path, Wanted(list(clean.layout.columns.values()))).whole()
    assert [clean.layout.item(row.data) for row in rows] == list(clean.pool.items.values())


def test_spellings_that_look_alike_are_one_label(load):
    labels = ["d\u00e9\u00e7u", "de\u0301c\u0327u", "ravi", "Ravi ", "ravi."]
    content = "text,label\n" + "".join(f"text {n},{one}\n" for n, one in enumerate(labels))
    assert list(load("a.csv", content, None).pool.labels.values()) == [0, 0, 1, 1, 1]


def test_a_flat_export_names_its_answer_after_the_control_and_holds_aliases(load):
    assert load("a.csv", "annotator,mood,text\n1,pos,a\n1,neg,b").pool.labels == {0: 1, 1: 0}


def test_rows_with_no_label_or_text_are_left_out_and_the_others_keep_their_numbers(load):
    tasks = [exported("a"), exported("b", "bad", cancelled=True), exported("", "bad")]
    tasks[0]["annotations"] = [exported("a", "bad")["annotations"][0] | {"parent_prediction": 1}]
    dataset = load("a.json", json.dumps([*tasks, exported("d", "good")]))
    assert dataset.pool.labels == {3: 1}
    assert "Left out 3 row(s)" in dataset.notes[0]


def test_without_a_config_every_text_column_is_a_field_unless_some_are_named(load):
    content = "premise,claim,stars,verdict\na,b,5,is_so\nc,d,4,not_so\ne,f,3,IS_SO\ng,h,2,is_so"
    dataset = load("a.csv", content, None, label_column="Verdict", pool_size=3)
    assert (dataset.question.wording.fields, dataset.question.answers) == (
        ("Premise", "Claim"),
        ("is so", "not so"),
    )
    assert dataset.pool.labels == {0: 0, 1: 1, 2: 0}
    assert load("a.csv", content, None, label_column="verdict", fields=["claim"]).pool.items[0] == (
        "b",
    )


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "text,kind\na,good", "no column 'label' (it has: 'text', 'kind')"),
        ("a.csv", "body,label\na,good", "no column 'text' (it has: body)"),
        ("a.csv", "label\ngood", "no column 'text' (it has: no other)"),
        ("a.csv", "text,label\na,good\nb,fair", 'line 3 has the label "fair", which is not in'),
        ("a.csv", "text,label\na, b,good", "line 2 has more cells than the header"),
        ("a.csv", 'text,label\n"a,good\nb,bad', "line 2 has a quote out of place"),
        ("a.csv", "text,label,Label\na,good,bad", "two columns named 'label'"),
        ("a.csv", "text,label\nDéjà,good\n".encode() + b"\xe9,bad", "--encoding"),
        ("a.csv", "text,label\na,2", "give each Choice its number as alias"),
        ("a.csv", 'text,notes\na,RAYYAN-INCLUSION: {"A"=>"Included"}', "is not in the config"),
        ("a.csv", "text,label\n", "has no rows"),
        ("a.csv", "text,label\na,", "no row with both a text and a label"),
        ("a.jsonl", '{"text": "a", "label": "good"}\n{"text": ', "line 2 is not valid JSON"),
        ("a.jsonl", '{"text": "a", "label": ["good", "bad"]}', "which is not one label"),
        ("a.json", '["a"]', "entry 1 is not a JSON object"),
        ("a.json", "[" * 100_000, "cannot be read as JSON"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_bad_file_gets_one_line_that_names_the_cause(load, name, content, message):
    with pytest.raises(AdaICLError) as raised:
        load(name, content)
    assert message in str(raised.value)
    assert name in str(raised.value)
    assert "\n" not in str(raised.value)


def topics(choice="multiple", aliases=("", "", "")):
    names = zip(("food", "staff", "price, or tips"), aliases, strict=True)
    options = "".join(f'<Choice value="{name}" alias="{alias}"/>' for name, alias in names)
    return f"""<View><Text name="text" value="$text"/>
    <Choices name="topic" toName="text" choice="{choice}">{options}</Choices></View>"""


def lines(*labels, **more):
    return "\n".join(
        json.dumps({"text": f"t{n}", "label": one} | more) for n, one in enumerate(labels)
    )


def test_several_labels_are_split_by_the_labels_whatever_joins_them(load):
    joiners = ["#", ", ", " / ", " + ", "\n", " ", " and ", " & ", "||"]
    cells = [f"Food{joiner}price, or tips" for joiner in joiners]
    cells += [
        "['food', 'price, or tips']",
        "['food' 'price, or tips']",
        "{'food', 'price, or tips'}",
    ]
    labels = load("a.jsonl", lines(*cells), topics()).pool.labels
    assert list(labels.values()) == [(0, 2)] * len(cells)


@pytest.mark.parametrize("cell", ["not food", "food#drink", "seafood", "food?", "1.2", "0-2", "-2"])
def test_a_cell_that_holds_more_than_labels_is_refused(load, cell):
    with pytest.raises(AdaICLError, match="not in the config"):
        load("a.jsonl", lines(cell), topics(aliases="012"))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", 'text,Staff,food,"price, or tips"\na,0,1,1.0\nb,0,0,0\nc,TRUE,,\nd,,,'),
        ("a.jsonl", lines([1, 0, 1], [0, 0, 0], [0.0, 1.0, 0.0], None)),
        ("a.csv", "text,label\na,[1 0 1]\nb,[0 0 0]\nc,[0. 1. 0.]"),
        ("a.jsonl", lines("0.0#2.0", [], [1])),
    ],
    ids=["columns", "vectors", "numpy", "aliases"],
)
def test_labels_as_numbers(load, name, content):
    assert load(name, content, topics(aliases="012")).pool.labels == {0: (0, 2), 1: (), 2: (1,)}


def test_a_float_is_the_alias_that_it_equals(load):
    dataset = load("a.csv", ",text,label\n0,a,0.0\n1,b,2.0", topics("single", "012"))
    assert dataset.pool.labels == {0: 0, 1: 2}


def test_what_prodigy_proposed_counts_only_if_it_was_accepted(load):
    said = ("accept", "reject", "ignore")
    content = "\n".join(lines("good", answer=answer, _task_hash=1) for answer in said)
    assert load("a.jsonl", content).pool.labels == {0: 1}


def test_an_empty_list_from_doccano_is_no_answer_unless_the_user_says_so(load):
    file = "a.jsonl", lines(["food"], [], id=1, Comments=[]), topics()
    assert load(*file).pool.labels == {0: (0,)}
    assert load(*file, options=FileOptions(no_label="")).pool.labels == {0: (0,), 1: ()}


def test_minus_one_is_no_label_unless_it_is_a_class(load):
    for config in (None, topics("single", "012")):
        assert load("a.jsonl", lines(0, 1, 2, -1), config).pool.labels == {0: 0, 1: 1, 2: 2}
    signed = "a.jsonl", lines(-1, 0, 1)
    assert len(load(*signed, topics("single", (-1, 0, 1))).pool.labels) == 3
    assert len(load("a.jsonl", lines(-1, 1), None).pool.labels) == 2
    with pytest.raises(AdaICLError, match="--no-label"):
        load(*signed, None)
    assert len(load(*signed, None, options=FileOptions(no_label="")).pool.labels) == 3
    assert len(load(*signed, None, options=FileOptions(no_label="-1")).pool.labels) == 2


@pytest.mark.parametrize(
    ("config", "labels"), [(None, [1, 0]), (CONFIG, [1, 0]), (topics("single", "012"), [0, 1])]
)
def test_the_numbers_in_a_hugging_face_file_stand_for_its_names(load, config, labels):
    info = {"features": {"label": {"_type": "ClassLabel", "names": ["good", "bad"]}}}
    metadata = {"huggingface": json.dumps({"info": info})}
    table = pa.table({"text": ["a", "b", "c"], "label": [0, 1, -1]}, metadata=metadata)
    pq.write_table(table, file := pa.BufferOutputStream())
    dataset = load("a.parquet", file.getvalue().to_pybytes(), config)
    assert list(dataset.pool.labels.values()) == labels


@pytest.mark.parametrize("config", [CONFIG, None], ids=["config", "inferred"])
def test_an_export_with_a_row_for_each_annotator_equals_the_json_export(load, config):
    said = {"a": ["good", "good", "bad"], "b": ["bad"], "c": [], "d": ["bad", "good", "bad"]}
    said["tied"] = ["good", "bad"]
    rows = [
        f"{who and f'{task}{who}'},{who},{task},{text},{label}"
        for task, (text, labels) in enumerate(said.items())
        for who, label in list(enumerate(labels, 1)) or [("", "")]
    ]
    header = "annotation_id,annotator,id,text,mood"
    flat = load("a.csv", "\n".join([header, *rows]), config, label_column="mood")
    tasks = [exported(text, *labels) for text, labels in said.items()]
    assert flat.pool == load("a.json", json.dumps(tasks), config).pool
    assert flat.pool.labels == {0: 1, 1: 0, 3: 0}


def test_texts_that_share_an_id_in_an_export_stay_apart(load):
    content = "annotation_id,annotator,id,text,mood\n1,1,7,a,good\n2,1,7,b,bad"
    assert load("a.csv", content).pool.labels == {0: 1, 1: 0}
