from importlib.resources import files

import pytest

from adaicl_backend.labeling import UnsupportedConfigError, parse_config
from adaicl_backend.labeling.fields import MAX_CHARACTERS
from adaicl_core.tasks import Label

TEXT = '<Text name="text" value="$text"/>'
SECOND = '<Text name="replyText" value="$reply"/>'
OPTIONS = '<Choice value="yes"/><Choice value="no"/>'


def choices(attributes="", options=OPTIONS, name="answer"):
    return f'<Choices name="{name}" toName="text" {attributes}>{options}</Choices>'


def header(text):
    return f'<Header value="{text}"/>'


def parse(*parts):
    return parse_config(f"<View>{''.join(parts)}</View>")


def test_the_shipped_configs_are_supported():
    shipped = [f for f in files("adaicl_backend.label_config").iterdir() if f.name.endswith(".xml")]
    assert len(shipped) >= 4
    assert all(parse_config(config.read_text()).task.question.endswith("?") for config in shipped)


@pytest.mark.parametrize(
    ("parts", "fields", "question"),
    [
        ([TEXT, header("Why?"), choices()], ("Text",), "Why?"),
        ([header("Why?"), TEXT, choices()], ("Text",), "Why?"),
        ([header("Why?"), TEXT, SECOND, choices()], ("Text", "Reply text"), "Why?"),
        ([header("Mail:"), TEXT, header("Why?"), choices()], ("Mail",), "Why?"),
        ([header("Why?"), header("A"), TEXT, header("B"), SECOND, choices()], ("A", "B"), "Why?"),
        ([header("$title"), TEXT, choices()], ("Title", "Text"), "Which option fits best?"),
        ([TEXT, '<Text name="q" value="Why?"/>', choices()], ("Text",), "Why?"),
        (["<header>Why?</header>", TEXT.lower(), choices().lower()], ("Text",), "Why?"),
    ],
)
def test_the_prompt_is_worded_from_the_config(parts, fields, question):
    task = parse(*parts).task
    assert (task.fields, task.question) == (fields, question)


def test_label_studio_gets_aliases_and_the_model_gets_words():
    options = '<Choice value="not_spam" alias="0" hint="wanted"/><Choice value="spam" alias="1"/>'
    labeling = parse(TEXT, choices(options=options))
    assert labeling.task.labels == (Label("not spam", "wanted"), Label("spam"))
    assert labeling.control.result(1) == [
        {"from_name": "answer", "to_name": "text", "type": "choices", "value": {"choices": ["1"]}}
    ]
    for written in ("1", "spam"):
        assert (
            labeling.control.label([{"from_name": "answer", "value": {"choices": [written]}}]) == 1
        )


@pytest.mark.parametrize(
    "result",
    [
        None,
        [],
        ["yes"],
        [{"from_name": "other", "value": {"choices": ["yes"]}}],
        [{"from_name": "answer", "value": {"choices": ["maybe"]}}],
        [{"from_name": "answer", "value": {"choices": ["yes", "no"]}}],
        [{"from_name": "answer", "value": {"choices": [["yes"]]}}],
    ],
)
def test_a_result_without_exactly_one_of_our_choices_is_no_label(result):
    assert parse(TEXT, choices()).control.label(result) is None


@pytest.mark.parametrize(
    ("parts", "fix"),
    [
        ([TEXT], "Add one"),
        ([choices()], "Add a Text tag"),
        ([TEXT, choices(), choices(name="b")], "Keep only one of 'answer', 'b'"),
        ([TEXT, choices('choice="multiple"')], "Set choice='single'"),
        ([TEXT, choices('value="$options"', "")], "list fixed Choice tags"),
        ([TEXT, choices('perRegion="true"')], "Remove perRegion"),
        ([TEXT, choices('visibleWhen="choice-selected"')], "Remove visibleWhen"),
        ([TEXT, choices(options='<Choice value="yes"/>')], "at least two"),
        ([TEXT, choices(options=OPTIONS * 2)], "a value of its own"),
        ([TEXT, choices(options=f'<Choice value="a">{OPTIONS}</Choice>')], "side by side"),
        (['<Text name="text" value="$u" valueType="url"/>', choices()], "remove valueType"),
        (['<Image name="text" value="$u"/>', choices()], "Image tag 'text' is not supported"),
        ([TEXT, choices(), '<TextArea name="why" toName="text"/>'], "TextArea tag 'why'"),
        ([TEXT, '<Taxonomy name="t" toName="text"/>'], "Taxonomy tag 't'"),
        ([TEXT, '<Labels name="l" toName="text"/>'], "replace it with a Choices tag"),
        (["<Text"], "not plain XML"),
    ],
)
def test_another_config_is_refused_with_what_to_change(parts, fix):
    with pytest.raises(UnsupportedConfigError, match=fix):
        parse(*parts)


def test_entities_are_not_expanded():
    with pytest.raises(UnsupportedConfigError, match="not plain XML"):
        parse_config(f'<!DOCTYPE v [<!ENTITY a "b">]><View>{TEXT}{choices()}</View>')


@pytest.mark.parametrize(
    ("value", "data", "text", "note"),
    [
        ("$text", {"text": " hi "}, "hi", None),
        ("$text", {"$undefined$": "hi"}, "hi", None),
        ("$post.parts[1]", {"post": {"parts": ["a", "b"]}}, "b", None),
        ("$who said: $text.", {"who": "A", "text": "$who"}, "A said: $who.", None),
        ("$text", {"text": "half \ud83d"}, "half ?", None),
        ("$text", {"text": 0}, "0", "$text is a number"),
        ("$text", {"text": ["é"]}, '["é"]', "$text is not a string"),
        pytest.param("$text", {"text": "x" * 10**6}, "x" * MAX_CHARACTERS, "very long", id="long"),
        ("$text", {"text": " \n"}, None, "$text is empty"),
        ("$text", {"text": None}, None, "$text is missing"),
        ("$text", {"other": "hi"}, None, "$text is missing"),
        ("$text", "not an object", None, "$text is missing"),
    ],
)
def test_a_field_as_tasks_really_hold_it(value, data, text, note):
    item, found = parse(f'<Text name="text" value="{value}"/>', choices()).read_item(data)
    assert item == (text and (text,))
    assert note in found if note else found is None


def test_half_a_pair_is_still_read():
    assert parse(TEXT, SECOND, choices()).read_item({"text": "a"}) == (
        ("a", ""),
        "$reply is missing",
    )


def test_hypertext_is_read_as_the_annotator_sees_it():
    labeling = parse('<HyperText name="text" value="$text"/>', choices())
    page = "<style>p{}</style><h1>Caf&eacute;</h1><p>un<b>real</b> 1 &lt; 2</p><script>x()</script>"
    assert labeling.read_item({"text": page}) == (("Café unreal 1 < 2",), None)
    assert labeling.read_item({"text": "<img src='a.png'>"})[0] is None
