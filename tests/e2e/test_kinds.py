"""Each kind in a real Chromium: the editor shows our pre-fill, and submits it unchanged."""

import json
import re
from importlib.resources import files

import pytest
from playwright.sync_api import expect

from adaicl_backend.labeling import parse_config
from adaicl_core.types import Span
from tests.e2e.driver import TEXTS, eventually
from tests.pages import PAGES

MESSAGES = [{"text": text} for text in TEXTS[:6]]


def shipped(name):
    return files("adaicl_backend.label_config").joinpath(f"{name}.xml").read_text()


def labelled(data, **values):
    """A task with an annotation, given as `control=(object, type, value)`."""
    result = [
        {"from_name": name, "to_name": target, "type": kind, "value": value}
        for name, (target, kind, *every) in values.items()
        for value in every
    ]
    return {"data": data, "annotations": [{"result": result}]}


def by_control(result):
    values = {}
    for region in sorted(result, key=lambda region: json.dumps(region["value"], sort_keys=True)):
        values.setdefault(region["from_name"], []).append(region["value"])
    return values


@pytest.fixture
def round_trip(page, new_project, backend, owner, tmp_path):
    def run(config, tasks, check_shown):
        """`check_shown` gets the editor and the suggested values of each control."""
        project = new_project(0, config=config)
        project.add(tasks)
        earlier = sum("annotations" in task for task in tasks)
        head = project.connect(backend).wait_for(labelled=earlier, misfits=0)["queue"][0]
        page.goto(f"/projects/{project.id}/data")
        page.get_by_text("Label All Tasks").click()
        submit = page.get_by_role("button", name="Submit current annotation")
        expect(submit).to_be_visible()
        (suggestion,) = [row for row in project.predictions() if row["model_version"] != "AdaICL"]
        assert suggestion["task"] == head
        suggested = by_control(suggestion["result"])
        check_shown(page.locator(".lsf-main-view"), suggested)
        page.screenshot(path=tmp_path / "editor.png")
        submit.click()
        (annotation,) = eventually(lambda: owner.call("GET", f"/api/tasks/{head}/annotations/"))
        for value in (one for own in suggested.values() for one in own):
            value.get("globalOffsets", {}).pop("calculated", None)  # it is only read
        assert by_control(annotation["result"]) == suggested
        project.wait_for(labelled=earlier + 1, misfits=0)
        return project

    return run


def ticked(editor):
    return {box.get_attribute("name") for box in editor.locator("input:checked").all()}


@pytest.mark.parametrize("chosen", [["delivery", "billing"], []], ids=["several", "none"])
def test_multiple_choices(round_trip, owner, chosen):
    def check(editor, suggested):
        assert suggested == ({"topics": [{"choices": chosen}]} if chosen else {})
        assert ticked(editor) == set(chosen)

    answer = {"topics": ("message", "choices", {"choices": chosen})} if chosen else {}
    # With only ten, a topic that the text itself raises is on the edge of being suggested too.
    known = [labelled({"text": text}, **answer) for text in TEXTS[10:38]]
    for task in known:  # an import drops an annotation that holds nothing
        task["annotations"][0]["lead_time"] = 1
    project = round_trip(shipped("several_topics"), known + MESSAGES, check)

    everything = {"selectedItems": {"all": True, "excluded": []}, "model_version": "AdaICL"}
    action = f"/api/dm/actions?id=predictions_to_annotations&project={project.id}"
    owner.call("POST", action, everything)
    assert project.wait_for(queue=[])["labelled"] == len(known) + 1


def test_a_taxonomy_with_aliases(round_trip):
    def check(editor, suggested):
        ((group, leaf),) = suggested["need"][0]["taxonomy"]
        assert group in ("O", "P", "A")
        expect(editor).to_contain_text(f" / {leaf}")

    config = shipped("taxonomy")
    for group in ("order", "payment", "account"):
        config = config.replace(f'"{group}">', f'"{group}" alias="{group[0].upper()}">')
    round_trip(config, MESSAGES, check)


def test_500_classes(round_trip):
    def check(editor, suggested):
        assert ticked(editor) == set(suggested["topic"][0]["choices"]) == {"late parcel"}

    names = ["late parcel", *(f"form {number}" for number in range(499))]
    options = "".join(f'<Choice value="{name}"/>' for name in names)
    config = f"""<View><Text name="text" value="$text"/>
        <Choices name="topic" toName="text">{options}</Choices></View>"""
    round_trip(config, [{"text": "My parcel is late."}], check)


def test_a_number(round_trip):
    def check(editor, suggested):
        shown = editor.locator("input[type=number]").input_value()
        assert float(shown) == suggested["similarity"][0]["number"]

    pairs = [{"text": text, "text2": TEXTS[0]} for text in TEXTS[:6]]
    round_trip(shipped("similarity"), pairs, check)


def test_a_text_area(round_trip):
    def check(editor, suggested):
        (written,) = suggested["summary"][0]["text"]
        expect(editor.locator(".lsf-text-area")).to_contain_text(written)

    known = labelled({"text": TEXTS[9]}, summary=("article", "textarea", {"text": ["A question."]}))
    round_trip(shipped("summary"), [known, *MESSAGES[:3]], check)


def test_spans_after_emoji_accents_and_line_breaks(round_trip):
    def news(person, place):
        return f"  😀 Cafe\u0301 👩‍👩‍👧 news:\r\nToday {person} 🎉 moved to {place} for good."

    def marked(person, place):
        text = news(person, place)
        spans = [
            {"start": text.index(name), "end": text.index(name) + len(name), "labels": [label]}
            for name, label in ((person, "person"), (place, "place"))
        ]
        return labelled({"text": text}, entities=("text", "labels", *spans))

    def check(editor, suggested):
        in_order = sorted(suggested["entities"], key=lambda span: span["start"])
        names = [span["text"] for span in in_order]
        assert {"Zoë Müller", "São Paulo"} <= set(names)
        expect(editor.locator(".htx-highlight")).to_have_text(names)

    people, places = ("Anna Berg", "José Luis", "Zoe Meier"), ("Oslo", "New York", "San José")
    asked = {"text": news("Zoë Müller", "São Paulo")}
    round_trip(shipped("entities"), [*map(marked, people, places), asked], check)


@pytest.mark.parametrize("solved", ["no", "yes"])
def test_a_dialogue_with_a_table_a_rating_and_a_conditional_control(round_trip, solved):
    def data(text):
        turns = [{"author": "Customer", "text": text}, {"author": "Agent", "text": "Let me see."}]
        return {"dialogue": turns, "order": {"item": "lamp", "price": 20}}

    def check(editor, suggested):
        assert suggested.keys() == {"solved", "satisfaction", *(["next_step"] * (solved == "no"))}
        chosen = {name for (value,) in suggested.values() for name in value.get("choices", ())}
        assert solved in ticked(editor) == chosen
        stars = suggested["satisfaction"][0]["rating"]
        expect(editor.locator(".ant-rate-star-full")).to_have_count(stars)

    answer = {"solved": ("dialogue", "choices", {"choices": [solved]})}
    known = [labelled(data(text), **answer) for text in TEXTS[10:16]]
    config = shipped("dialogue").replace("<Rating", '<DateTime name="due" toName="order"/><Rating')
    project = round_trip(config, [*known, data(TEXTS[0])], check)
    assert "DateTime tag 'due'" in project.status()["left_alone"][0]


def test_a_pair_a_ranker_and_a_tasks_own_choices(round_trip):
    def check(editor, suggested):
        (pair,), (ranked,), (chosen,) = (suggested[name] for name in ("better", "rank", "pick"))
        winner = {"left": "In Oslo.", "right": "I like soup."}[pair["selected"]]
        expect(editor.locator(".bg-primary-background")).to_have_text(winner)
        shown = editor.locator("[data-ranker-id]").evaluate_all(
            "all => all.map(one => one.dataset.rankerId)"
        )
        assert shown == ranked["ranker"]["rank"] != ["1", "2", "3"]
        assert ticked(editor) == set(chosen["choices"]) == {"Oslo"}

    config = """<View><Text name="text" value="$text"/>
        <Text name="a" value="$a"/><Text name="b" value="$b"/><Pairwise name="better" toName="a,b"/>
        <List name="list" value="$list"/><Ranker name="rank" toName="list"/>
        <Choices name="pick" toName="text" value="$options"/></View>"""
    names = ["Soup", "Tuesday", "Oslo"]
    data = {"text": "Which city is the capital of Norway?", "a": "In Oslo.", "b": "I like soup."}
    data["list"] = [{"id": at, "title": name} for at, name in enumerate(names, 1)]
    round_trip(config, [data | {"options": [{"value": name} for name in names]}], check)


PEOPLE = ("Anna Berg", "José Luis", "Zoe Meier", "Zoë Müller")
NAMES = '<Label value="person"/><Label value="name"/>'


def with_people(config, data):
    """Tasks in which each person has two labels. The last task has no annotation."""
    form, tasks = parse_config(config), [{"data": data(person)} for person in PEOPLE]
    for task, person in zip(tasks[:-1], PEOPLE, strict=False):
        item, _ = form.read_item(task["data"])
        start = item[0].index(person)
        spans = [Span(start, start + len(person), label) for label in (0, 1)]
        task["annotations"] = [{"result": form.driver.control.result(spans, item)}]
    return tasks


def test_spans_with_two_labels_in_a_dialogue(round_trip):
    def data(person):
        said = ["Hello 😀 there", f"👩‍👩‍👧 Cafe\u0301:\nI am {person} 🎉 and I moved."]
        return {"dialogue": [{"author": "Guest", "text": text} for text in said]}

    def check(editor, suggested):
        (span,) = suggested["entities"]
        assert (span["start"], span["paragraphlabels"]) == ("1", ["person", "place"])
        expect(editor.locator(".htx-highlight")).to_have_text([PEOPLE[-1]])

    config = shipped("entities_in_dialogue").replace("toName", 'choice="multiple" toName')
    round_trip(config, with_people(config, data), check)


@pytest.mark.parametrize("inline", ["true", "false"])
def test_overlapping_spans_in_untidy_html(round_trip, inline):
    def data(person):
        first, last = person.split()
        return {
            "page": "\n <style>p {color: navy}</style><h1>😀 News &amp; more</h1><!-- note -->\r\n"
            "<p>One<br>two<p>Not closed<table><tr><td>a<script>1</script> 🎉&nbsp;b\n   met "
            f"{first}  <b>{last}</b> today.</table>"
        }

    def check(editor, suggested):
        assert [span["text"] for span in suggested["names"]] == [PEOPLE[-1]] * 2
        page = editor if inline == "true" else editor.frame_locator("iframe")
        expect(page.locator(".htx-highlight .htx-highlight")).to_have_text(PEOPLE[-1].split())

    config = f"""<View><HyperText name="page" value="$page" inline="{inline}"/>
        <HyperTextLabels name="names" toName="page">{NAMES}</HyperTextLabels></View>"""
    round_trip(config, with_people(config, data), check)


@pytest.mark.parametrize("inline", ["true", "false"])
def test_the_editor_highlights_and_saves_each_word_of_realistic_pages(
    page, new_project, owner, inline
):
    config = shipped("entities_in_html").replace('"$html"', f'"$html" inline="{inline}"')
    form, project, marked = parse_config(config), new_project(0, config=config), {}
    for markup in PAGES.values():
        item, _ = form.read_item({"html": markup})
        words = [Span(*found.span(), 0) for found in re.finditer("[A-Za-z]{3,}", item[0])]
        result = form.prefill({"entities": words}, item)
        predictions = [{"result": result, "model_version": "words"}]
        (task,) = project.add([{"data": {"html": markup}, "predictions": predictions}])
        marked[task] = item, result
    owner.call("PATCH", project.route, {"model_version": "words"})

    page.goto(f"/projects/{project.id}/data?labeling=1")
    editor = page.locator(".lsf-main-view")
    shown = editor if inline == "true" else editor.frame_locator("iframe").first
    for task, (item, result) in marked.items():
        words = [region["value"]["text"] for region in result]
        assert "London" in words
        expect(shown.locator(".htx-highlight")).to_have_text(words)
        page.get_by_role("button", name="Submit current annotation").click()
        (saved,) = eventually(
            lambda task=task: owner.call("GET", f"/api/tasks/{task}/annotations/")
        )
        assert form.driver.answer(saved["result"], item) == form.driver.answer(result, item)
