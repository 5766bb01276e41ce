"""In any state, the pages give one account of a project, and the export keeps its promise."""

import csv
import io
import re

import lxml.html
import numpy as np
import pytest

from adaicl_core.review.words import percent
from tests.backend.harness import Project
from tests.backend.test_dashboard import OWN_PAGE, served, text_of
from tests.fakes import texts, topic_of

# These words may stand on the pages only with these steps.
ONLY_WITH = {
    "You can stop": {"export", "report"},
    "not helping": {"improve", "choose rate"},
    "more label": {"label", "audit"},
    "more audit": {"audit"},
    "you will see": {"label", "audit"},
}
BUTTONS = {
    "label": "labelling",
    "audit": "Audit",
    "review": "waits for a label",
    "improve": "codebook",
    "choose rate": "error rate",
    "export": "Download the labels",
    "report": "Download the report",
}
GOALS = [
    *({"job": "label", "target": target} for target in (50, 90)),
    *({"job": "label", "target": 50, "error": error} for error in (5, 40)),
    {"job": "find", "find": "food", "recall": 50},
    {"job": "count"},
]


def states(folder, seed):
    """A project as it grows, whose people may disagree with the texts, and may skip."""
    rng, noise, skips = (
        np.random.default_rng(seed),
        (0, 0.35, 0.6)[seed % 3],
        0.2 * (seed in (3, 5)),
    )
    size, rounds = (
        (250, ((32, 3), (0, 12), (0, 75))) if seed < 4 else (20, ((0, 0), (9, 0), (11, 0)))
    )
    project = Project(folder, [*texts(size), *texts(5), ""]).work()
    client = served(project)
    for labels, audits in rounds:
        study = project.session.study
        for task in study.next_tasks(labels, 1) + project.session.audits.draw(audits):
            label = topic_of(project.tasks[task].data["text"])
            if rng.random() < skips:
                project.answer(task, result=[], was_cancelled=True)
            else:
                project.answer(task, int(rng.integers(3)) if rng.random() < noise else label)
        project.session.refresh_figures()
        yield client


def sent_by(button):
    """With its form as the page filled it in."""
    form = next(button.iterancestors("form"))
    fields = {name: value for name, value in form.form_values() if value}
    return form.action, fields | {button.get("name"): button.get("value")}


def check_statements(status, overview, results, export):
    advice, estimate = status["advice"], status["estimate"]
    said, figures = " ".join(map(text_of, (overview, results, export))), text_of(results)
    (button,) = overview.find_class("primary")
    assert BUTTONS[advice["step"]] in text_of(button)
    assert text_of(overview.get_element_by_id("advice")) == advice["reason"]
    for words, steps in ONLY_WITH.items():
        assert words not in said or advice["step"] in steps
    assert not re.search(
        r"\(s\)|\b1 (more )?(label|audit|text|task|suggestion)s|None\b|nan\b", said
    )

    if advice["step"] in ("label", "audit"):
        assert 0 < advice["more_labels"] <= status["tasks"] - status["methods"]["labelled"]
        assert re.search(rf"\b{advice['more_labels']} (more )?(label|audit)", advice["reason"])
    else:
        assert advice["more_labels"] is None
    if "No figures yet" in figures or "you will see" in said:
        assert not results.xpath("//*[@id='estimate']") + overview.find_class("score")
    for score in re.findall(r"(?:reach|stay at) about (\S+) accuracy", said):
        assert score == percent(estimate["accuracy"])
        assert f"{score} ({percent(estimate['low'])} to" in figures
    if "below your target" in said:
        assert estimate["accuracy"] < status["target"]
    if "not yet sure" in said:
        assert estimate["low"] < status["target"] <= estimate["high"]
    if status["accepted"]:
        assert "your target" not in advice["reason"]
    if shares := status["shares"]:
        assert max(shares, key=lambda name: shares[name]["share"]) not in status["rare"]
    assert (advice["step"] != "review") or status["undecided"]


def check_export(client, status, overview, export):
    advice, accepted = status["advice"], status["accepted"]
    route, form = sent_by(*export.find_class("primary"))
    reply = client.application.test_client().post(route, data=form, headers=OWN_PAGE)
    rows = [row for row in csv.DictReader(io.StringIO(reply.text)) if row["text"]]
    by_model = sum(row["source"] == "model" for row in rows)
    contents = text_of(export.get_element_by_id("contents"))
    assert f"holds {sum(row['source'] == 'human' for row in rows)} label" in contents
    if accepted and accepted["tasks"]:
        assert f"{accepted['tasks']} suggestion" in advice["reason"] or status["undecided"]
        assert 0 <= by_model - accepted["tasks"] <= 5  # copies of labelled texts come on top
    elif not status["is_complete"]:
        assert ("no suggestion" in contents) == (by_model == 0)
    if advice["step"] == "export":
        assert sent_by(overview.get_element_by_id("next")) == (route, form)
        unlabelled = {int(row["id"]) for row in rows if not row["label"]}
        assert len(unlabelled) <= 2 * len(status["undecided"])


@pytest.mark.parametrize(
    ("seed", "reaches"),
    list(enumerate(["export", "choose rate", "improve", "review", "report", "review"])),
)
def test_no_two_statements_contradict_and_the_export_is_as_promised(tmp_path, seed, reaches):
    steps, exported = set(), set()
    for client in states(tmp_path, seed):
        for goal in GOALS:
            client.post("/projects/1/goal", data=goal, headers=OWN_PAGE)
            status = client.get("/api/projects/1/status").json
            overview, results, export = (
                lxml.html.fromstring(client.get(f"/projects/1{page}").text).find(".//main")
                for page in ("", "/results", "/export")
            )
            check_statements(status, overview, results, export)
            steps.add(step := status["advice"]["step"])
            # An export is slow, so each kind of promise is checked once.
            promise = step, status["accepted"] and bool(status["accepted"]["tasks"])
            if (step == "export" or status["accepted"]) and promise not in exported:
                exported.add(promise)
                check_export(client, status, overview, export)
            if lower := re.search(r"target of (\d+)% is met", status["advice"]["reason"]):
                lowered = {"job": "label", "target": lower[1]}
                client.post("/projects/1/goal", data=lowered, headers=OWN_PAGE)
                assert client.get("/api/projects/1/status").json["advice"]["action"] == "stop"
    assert {"label", reaches} <= steps


def test_a_rate_from_the_picture_gives_what_the_picture_said(tmp_path):
    *_, client = states(tmp_path, 1)
    page = lxml.html.fromstring(client.get("/projects/1/export").text)
    options = page.get_element_by_id("acceptance").findall(".//option")
    assert options
    for option in options:
        form = {"job": "label", "error": option.get("value")}
        client.post("/projects/1/goal", data=form, headers=OWN_PAGE)
        tasks = client.get("/api/projects/1/status").json["accepted"]["tasks"]
        assert option.text.endswith(f"about {tasks} tasks")


def test_the_lowest_rate_can_be_chosen_and_a_download_without_it_says_so(tmp_path):
    client = served(Project(tmp_path, texts(9)).work())
    client.post("/projects/1/goal", data={"job": "label", "error": "0.1"}, headers=OWN_PAGE)
    assert client.post("/projects/1/download", data={"format": "csv"}, headers=OWN_PAGE).text
    assert "rate of 0.1% was not applied" in client.get("/projects/1").text
