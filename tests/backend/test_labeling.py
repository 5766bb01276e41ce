from importlib.resources import files

import pytest

from adaicl_backend.labeling import Guidance, MisfitError, UnsupportedConfigError, parse_config
from adaicl_backend.labeling.fields import MAX_CHARACTERS
from adaicl_core.questions import Label

TEXT = '<Text name="text" value="$text"/>'
SECOND = '<Text name="replyText" value="$reply"/>'
OPTIONS = '<Choice value="yes"/><Choice value="no"/>'


def choices(attributes="", options=OPTIONS, name="answer"):
    return f'<Choices name="{name}" toName="text" {attributes}>{options}</Choices>'


def header(text):
    return f'<Header value="{text}"/>'


def parse(*parts, **guidance):
    return parse_config(f"<View>{''.join(parts)}</View>", Guidance(**guidance))


def test_the_shipped_configs_are_supported():
    shipped = [f for f in files("adaicl_backend.label_config").iterdir() if f.name.endswith(".xml")]
    forms = [parse_config(config.read_text()) for config in shipped]
    tasks = [labeling.question for form in forms for labeling in form.labelings]
    assert len({type(task) for task in tasks}) == 8
    assert all(task.wording.question.endswith("?") for task in tasks if task.takes_prompts)
    assert not any(form.left_alone for form in forms)


@pytest.mark.parametrize(
    ("parts", "fields", "question"),
    [
        ([TEXT, header("Why?"), choices()], ("Text",), "Why?"),
        ([header("Why?"), TEXT, choices()], ("Text",), "Why?"),
        ([header("Why?"), TEXT, SECOND, choices()], ("Text", "Reply text"), "Why?"),
        ([header("Mail:"), TEXT, header("Why?"), choices()], ("Mail",), "Why?"),
        ([header("Why?"), header("A"), TEXT, header("B"), SECOND, choices()], ("A", "B"), "Why?"),
        ([header("$title"), TEXT, choices()], ("Title", "Text"), ""),
        ([TEXT, '<Text name="q" value="Why?"/>', choices()], ("Text",), "Why?"),
        (["<header>Why?</header>", TEXT.lower(), choices().lower()], ("Text",), "Why?"),
    ],
)
def test_the_prompt_is_worded_from_the_config(parts, fields, question):
    wording = parse(*parts).driver.question.wording
    assert (wording.fields, wording.question) == (fields, question)


def test_label_studio_gets_aliases_and_the_model_gets_words():
    options = '<Choice value="not_spam" alias="0" hint="wanted"/><Choice value="spam" alias="1"/>'
    labeling = parse(TEXT, choices(options=options)).driver
    assert labeling.question.labels == (Label("not spam", "wanted"), Label("spam"))
    assert labeling.control.result(1, ()) == [
        {"from_name": "answer", "to_name": "text", "type": "choices", "value": {"choices": ["1"]}}
    ]
    for written in ("1", "spam"):
        assert labeling.answer([{"from_name": "answer", "value": {"choices": [written]}}], ()) == 1


@pytest.mark.parametrize(
    "result",
    [
        ["yes"],
        [{"from_name": "other", "value": {"choices": ["yes"]}}],
        [{"from_name": "answer", "value": {"choices": ["maybe"]}}],
        [{"from_name": "answer", "value": {"choices": ["yes", "no"]}}],
        [{"from_name": "answer", "value": {"choices": [["yes"]]}}],
    ],
)
def test_a_result_without_exactly_one_of_our_choices_does_not_fit(result):
    with pytest.raises(MisfitError):
        parse(TEXT, choices()).driver.answer(result, ())


@pytest.mark.parametrize(
    ("parts", "fix"),
    [
        ([TEXT], "Add one"),
        ([choices()], "Add a Text tag"),
        ([TEXT, '<Labels name="l" toName="text" value="$own"/>'], "differ from task to task"),
        ([TEXT, choices('perRegion="true"')], "Remove perRegion"),
        ([TEXT, choices('visibleWhen="region-selected"')], "Remove visibleWhen"),
        ([TEXT, choices(options='<Choice value="yes"/>')], "at least two"),
        ([TEXT, choices(options=f"{OPTIONS}<Choice/>")], "a value of its own"),
        ([TEXT, choices(options=f'<Choice value="a">{OPTIONS}</Choice>')], "side by side"),
        (['<Text name="text" value="$u" valueType="url"/>', choices()], "remove valueType"),
        (['<Image name="text" value="$u"/>', choices()], "Image tag 'text' is not supported"),
        ([TEXT, '<Audio name="a" value="$u"/>', choices()], "Audio tag 'a' is not supported"),
        ([TEXT, '<Chat name="a" value="$u"/>', choices()], "Chat tag 'a' is not supported"),
        ([TEXT, '<Ranker name="r" toName="text"/>'], "ranks no List"),
        ([TEXT, '<Pairwise name="p" toName="text,text"/>'], "needs two texts"),
        ([TEXT, '<Taxonomy name="t" toName="text" apiUrl="/x"/>'], "Taxonomy tag 't' fetches"),
        ([TEXT, '<Labels name="l" toName="text"/>'], "needs Label tags"),
        ([TEXT, '<Number name="n" toName="text" min="3" max="x"/>'], "a min below its max"),
        ([TEXT, '<DateTime name="d" toName="text"/>'], "DateTime tag 'd' is not supported"),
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


@pytest.mark.parametrize(
    ("tag", "value", "text"),
    [
        ("Paragraphs", [{"author": "A", "text": "Hi"}, {"text": "Bye"}], "A: Hi\nBye"),
        ("Paragraphs", '[{"author": "A", "text": "Hi"}]', "A: Hi"),
        ('Paragraphs nameKey="who" textKey="said"', [{"who": "A", "said": "Hi"}], "A: Hi"),
        ("Table", {"item": "lamp", "price": 9.5}, "item: lamp; price: 9.5"),
        ("Table", [{"a": 1}, {"a": 2}], "a: 1\na: 2"),
    ],
)
def test_dialogues_and_tables_are_read_as_lines(tag, value, text):
    form = parse(f'<{tag} name="text" value="$text"/>', choices())
    assert form.read_item({"text": value}) == ((text,), None)


def test_each_control_has_its_own_question_and_the_unsupported_are_named():
    form = parse(
        TEXT,
        *(header("Any notes?"), '<TextArea name="notes" toName="text"/>'),
        *(header("When?"), '<DateTime name="when" toName="text"/>'),
        choices(options=header("Is it so?") + OPTIONS),
        '<Rating name="star_count" toName="text"/>',
    )
    assert [(one.control.name, one.question.wording.question) for one in form.labelings] == [
        ("answer", "Is it so?"),
        ("notes", "Any notes?"),
        ("star_count", "What is the star count?"),
    ]
    assert ["DateTime tag 'when'" in reason for reason in form.left_alone] == [True, False]


def test_the_first_control_drives_the_queue_whatever_its_kind():
    form = parse(TEXT, SECOND, '<Pairwise name="pair" toName="text,replyText"/>', choices())
    assert form.driver.control.name == "pair"


def test_settings_name_the_control_that_drives_the_queue_and_those_to_leave_alone():
    parts = TEXT, choices(), choices(name="b"), choices(name="c")
    form = parse(*parts, control="c", leave_alone=("answer",))
    assert [one.control.name for one in form.labelings] == ["c", "b"]
    with pytest.raises(
        UnsupportedConfigError, match=r"no control 'd'.*renamed.* use one of: 'answer'"
    ):
        parse(*parts, control="d")


@pytest.mark.parametrize(
    ("when", "first", "filled"),
    [
        ("choice-selected", 0, ["answer", "c", "b"]),
        ("choice-selected", 1, ["answer"]),
        ("choice-unselected", 0, ["answer"]),
        ("choice-unselected", 1, ["answer", "c", "b"]),
    ],
)
def test_a_conditional_control_is_filled_only_where_it_shows(when, first, filled):
    form = parse(
        TEXT,
        choices('visibleWhen="choice-selected" whenTagName="b"', name="c"),
        choices(options=OPTIONS.replace('"yes"', '"yes" alias="Y"')),
        f'<View visibleWhen="{when}" whenTagName="answer" whenChoiceValue="yes">',
        choices(name="b"),
        "</View>",
    )
    result = form.result({"answer": first, "b": 0, "c": 0}, ("text",))
    assert [region["from_name"] for region in result] == filled


def test_a_hidden_control_is_not_answered_with_none():
    when = 'choice="multiple" visibleWhen="choice-selected" whenTagName="answer"'
    form = parse(TEXT, choices(), choices(f'{when} whenChoiceValue="yes"', name="b"))
    results = [form.result({"answer": label}, ()) for label in (0, 1)]
    assert [form.labelings[1].answer(result, ()) for result in results] == [(), None]


def test_instructions_and_descriptions_reach_the_task():
    guidance = {"instructions": "<p>Be <b>strict</b></p>", "descriptions": (("no", "it is not"),)}
    task = parse(TEXT, choices(), **guidance).driver.question
    assert (task.wording.instructions, task.labels[1]) == ("Be strict", Label("no", "it is not"))
    with pytest.raises(UnsupportedConfigError, match="descriptions: There is no label 'maybe'"):
        parse(TEXT, choices(), descriptions=(("maybe", "x"),)).checked()


@pytest.mark.parametrize(
    ("template", "cause"),
    [
        ("{{ question }}", "must show"),
        ("{{ text", "does not work"),
        ("{{ text }}{{ txet }}", "'txet' is undefined"),
        ("{{ text }}{% for e in examples %}{{ e.label }}{% endfor %}", "does not work"),
        ("{{ text.__class__.__mro__ }}", "unsafe"),
        ("{{ text * 10000000000 }}", "uses Mul"),
        ("{{ text.ljust(10000000000) }}", "uses Call"),
        ("{{ text | center(10000000000) }}", "filter center"),
        ("{% for a in text %}{{ text }}{% endfor %}", "loops over something other"),
        ("{% for a in options %}{% for b in options %}{% endfor %}{% endfor %}", "loop within"),
        ("{% include 'x' %}", "uses Include"),
        pytest.param("{{ " + "(" * 2000 + "text" + ")" * 2000 + " }}", "not work", id="deep"),
        pytest.param("{{ text }}" * 501, "longer than", id="long"),
    ],
)
def test_a_bad_or_unbounded_template_is_refused(template, cause):
    with pytest.raises(UnsupportedConfigError, match=cause):
        parse(TEXT, choices(), template=template)
