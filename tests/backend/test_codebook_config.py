"""Only the touched part of a config changes, and a change that cannot be made is refused."""

import pytest

from adaicl_backend.codebook.change import ParamEdit
from adaicl_backend.codebook.params import edited
from adaicl_backend.codebook.proposals import Proposer, TypedClass, changed_config, descriptions
from adaicl_backend.errors import AdaICLError
from adaicl_backend.labeling import parse_config
from adaicl_backend.settings import ProjectSettings
from tests.kinds import KINDS

FOOD = """<Choice  hotkey='f' value='food' alias="F" ></Choice>"""
MONEY = '<Choice value="money" hint="a > b"/>'
CONFIG = f"""<View>
  <!-- <Choice value="food"/> é -->
  <Text name="text" value="$text"/>
  <Choices name="topic" toName="text">
    <Choice value="sport" />
    {MONEY}
    {FOOD}
    <Choice value="art"/>
  </Choices>
  <Choices name="more" toName="text" visibleWhen="choice-selected"
           whenTagName="topic" whenChoiceValue="money,food">
    <Choice value="food"/><Choice value="other"/>
  </Choices>
</View>"""


def proposer(config=CONFIG, **params):
    settings = ProjectSettings(**params)
    form = parse_config(config, settings.guidance())
    return Proposer(config, settings, form.driver)


def test_a_rename_keeps_the_tag_and_its_condition():
    renamed = """<Choice  hotkey='f' value="R&amp;D &lt;&quot;x&quot;&gt;" alias="F" />"""
    expected = CONFIG.replace(FOOD, renamed).replace(",food", ",R&amp;D &lt;&quot;x&quot;&gt;")
    assert proposer().rename("food", ' R&D\x00 <"x"> ').config_after == expected


def test_a_rename_does_not_go_on_showing_the_old_name():
    config = CONFIG.replace('"art"', '"art" html="&lt;b>art&lt;/b>"')
    assert proposer(config).rename("art", "film").config_after == CONFIG.replace('"art"', '"film"')


def test_a_merge_takes_away_one_line():
    change = proposer().merge(["food", "money"], TypedClass("money"))
    merged = CONFIG.replace(f"\n    {FOOD}", "").replace(",food", "").replace("a > b", "a &gt; b")
    assert change.config_after == merged
    assert {(one.key, one.new) for one in change.params} == {("food", "money"), ("F", "money")}


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_a_split_and_a_new_class_follow_the_indent(end):
    own, parts = (
        proposer(CONFIG.replace("\n", end)),
        [TypedClass("fruit", "raw"), TypedClass("meat")],
    )
    tags = '<Choice value="fruit" hint="raw"/>\n    <Choice value="meat"/>'
    split = CONFIG.replace(FOOD, tags).replace(",food", ",fruit,meat")
    assert own.split("food", parts).config_after == split.replace("\n", end)
    added = CONFIG.replace('"art"/>', '"art"/>\n    <Choice value="law"/>')
    assert own.add(TypedClass("law")).config_after == added.replace("\n", end)


def test_an_edit_of_the_config_outlasts_the_change_and_its_undoing():
    change = proposer().merge(["money", "food"], TypedClass("living"))
    own = CONFIG.replace("<View>", "<View><Header value='Read'/>")
    merged = changed_config(change, own)
    assert merged == change.config_after.replace("<View>", "<View><Header value='Read'/>")
    assert changed_config(proposer(merged).undo(change), merged) == own


def test_a_taxonomy_can_be_described_and_no_more():
    own = proposer(KINDS["taxonomy"].config)
    texts = {name: f"about {name}" for name in own.labeling.class_names}
    assert descriptions(parse_config(own.describe(texts).config_after).driver) == texts
    with pytest.raises(AdaICLError, match="cannot be changed"):
        own.add(TypedClass("law"))


@pytest.mark.parametrize(
    ("ask", "why"),
    [
        (lambda one: one.rename("food", "Sport"), "is taken"),
        (lambda one: one.rename("art", "f"), "stands for 'food'"),
        (lambda one: one.add(TypedClass("games")), "stands for 'sport'"),
        (lambda one: one.rename("food", " "), "needs a name"),
        (lambda one: one.rename("food", "x" * 201), "past the limit"),
        (lambda one: one.rename("food", "Under $5"), "column of the task"),
        (lambda one: one.rename("food", "a, b"), "comma"),
        (lambda one: one.rename("fod", "meals"), "no class 'fod'"),
        (lambda one: one.merge(["food"], TypedClass("x")), "at least two"),
        (lambda one: one.merge(["food", "art"], TypedClass("x")), "whenChoiceValue"),
        (lambda one: one.split("art", [TypedClass("a"), TypedClass("A")]), "is taken"),
        (lambda one: one.describe({"money": "a > b"}), "nothing to change"),
    ],
)
def test_a_refusal_names_its_cause(ask, why):
    with pytest.raises(AdaICLError, match=why):
        ask(proposer(renamed={"games": "sport"}))


def test_the_last_two_classes_cannot_be_merged():
    own = proposer(KINDS["single"].config)
    with pytest.raises(AdaICLError, match="at least two Choice"):
        own.merge(own.labeling.class_names, TypedClass("all"))


def test_the_params_keep_their_form_and_a_later_edit():
    edits = [ParamEdit(param="renamed", key="a", new="b"), ParamEdit(param="find", old="a")]
    assert edited('{"find": "c"}', edits) == '{"find": "c", "renamed": {"a": "b"}}'
    assert edited({"find": "a"}, edits) == {"renamed": {"a": "b"}}
