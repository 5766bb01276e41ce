import json

import pytest

from adaicl_backend.errors import AdaICLError
from adaicl_backend.tables.labelled import load_dataset
from adaicl_backend.tables.records import Wanted
from adaicl_backend.tables.source import Source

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
        ("a.json", json.dumps([exported(row["text"], "bad", row["label"]) for row in ROWS])),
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
    rows = Source(path, Wanted(list(clean.layout.columns.values()))).whole()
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
        ("a.csv", "label\ngood", "no column of text beside 'label'"),
        ("a.csv", "text,label\na,good\nb,fair", 'line 3 has the label "fair", which is not in'),
        ("a.csv", "text,label\na, b,good", "line 2 has more cells than the header"),
        ("a.csv", 'text,label\n"a,good\nb,bad', "line 2 has a quote out of place"),
        ("a.csv", "text,label,Label\na,good,bad", "two columns named 'label'"),
        ("a.csv", "text,label\nCafé,good".encode("cp1252"), "not UTF-8"),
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
