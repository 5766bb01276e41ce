"""Finding, counting and what passes for a person's answer, in a real Label Studio."""

import json

import pytest
from playwright.sync_api import expect

from adaicl_backend.studio.records import SCORE_ORDERED
from tests.e2e.driver import TEXTS, TRUTH, adaicl, eventually, result, suggested


@pytest.fixture
def tab(page):
    with page.context.browser.new_context() as context:
        yield context.new_page()


def convert(project, version, tasks):
    """The Data Manager's Create Annotations From Predictions."""
    route = f"/api/dm/actions?id=predictions_to_annotations&project={project.id}"
    body = {"model_version": version, "selectedItems": {"all": False, "included": tasks}}
    project.owner.call("POST", route, body)


def test_accepted_blank_and_pre_filled_answers_are_no_evidence(new_project, backend, tab):
    project = new_project(20).connect(backend)
    project.wait_for()
    tab.goto(f"{backend.url}/projects/{project.id}/export")
    tab.get_by_role("button", name="Write predictions").click()
    expect(tab.locator("#job")).to_contain_text("choose that version")
    version = tab.locator("#job").inner_text().split("'")[1]
    tab.get_by_role("link", name="Results").click()
    with tab.expect_popup() as studio:
        tab.get_by_role("button", name="Audit 10 tasks now").click()
    studio.value.wait_for_url("**/user/login/**", wait_until="commit")
    studio.value.close()
    tab.get_by_role("link", name="Overview").click()
    served = project.owner.next_task(project)
    accepted, shown, *_ = (task for task in project.status()["audits"] if task != served["id"])
    assert suggested(served) is None
    project.owner.submit(served)
    convert(project, version, [accepted])
    (row,) = (row for row in project.queue_rows(version) if row["task"] == shown)
    project.owner.submit({"id": shown, "predictions": [row]}, "delivery", lead_time=2)
    project.wait_for(labelled=2)

    convert(project, "AdaICL", project.status()["queue"][-2:])
    tab.get_by_role("button", name="Remove 2 blank annotations").click()
    project.wait_for(blanks=0, warnings=[])
    assert project.settings()["total_annotations_number"] == 3
    tab.get_by_role("link", name="Export").click()
    with tab.expect_download() as download:
        tab.get_by_role("button", name="Download JSON Lines").click()
    rows = {
        one["id"]: one for one in map(json.loads, download.value.path().read_text().splitlines())
    }
    found = [
        (rows[task]["source"], rows[task]["audit"]) for task in (served["id"], shown, accepted)
    ]
    assert found == [("human", True), ("human", False), ("accepted", False)]


def test_a_second_annotator_sees_nothing_of_the_first_answer(new_project, backend, team):
    project = new_project(3, maximum_annotations=2).connect(backend)
    project.wait_for()
    for earlier in range(3):
        project.owner.submit(project.owner.next_task(project), "delivery")
        project.wait_for(labelled=earlier + 1)
    task = team[0].next_task(project)
    assert suggested(task) is None
    team[0].submit(task, next(label for label in TRUTH.values() if label != "delivery"))
    assert eventually(lambda: project.status()["agreement"])["tasks"] == 1


def test_the_dashboard_starts_a_search_and_the_command_reports_it(
    new_project, backend, tab, tmp_path
):
    project = new_project(40).connect(backend)
    project.wait_for()
    tab.goto(f"{backend.url}/projects/{project.id}")
    other = tab.context.new_page()
    other.goto(tab.url)
    other.get_by_text("Change", exact=True).click()
    other.get_by_label("Find the few that matter").check()
    other.get_by_label("Class to find").select_option("delivery")
    other.get_by_role("button", name="Save").click()
    expect(tab.locator("#goal summary")).to_contain_text("find 95% of the texts of “delivery”")
    for earlier in range(5):
        project.wait_for(labelled=earlier)
        project.owner.submit(project.owner.next_task(project))
    found = list(project.labels().values()).count("delivery")
    assert found >= 3
    expect(tab.locator("#advice")).to_contain_text(f"found {found} texts of “delivery”")
    expect(tab.locator("#picture")).to_contain_text("Tasks labelled")

    done = adaicl(backend.environment, "report", project.id, "--out", tmp_path / "report.html")
    assert done.returncode == 0, done.stderr
    text = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert f"{found} <small>found of “delivery”" in text
    assert "Callaghan" in text


def test_the_command_regresses_a_class_on_the_tasks_columns(new_project, access):
    project, texts = new_project(0), TEXTS[:12]
    years = [2020 + (TRUTH[text] == TRUTH[texts[0]]) * 2 for text in texts]
    project.add(
        [
            {"data": {"text": text, "year": year}, "annotations": [{"result": result(TRUTH[text])}]}
            for text, year in zip(texts, years, strict=True)
        ]
    )
    done = adaicl(access, "analyse", project.id, "--formula", f"{TRUTH[texts[0]]} ~ year", "--json")
    found = json.loads(done.stdout)
    assert (found["model"], found["tasks"]) == ("linear", 12)
    assert found["coefficients"]["year"] == pytest.approx({"value": 0.5, "low": 0.5, "high": 0.5})


def test_writing_predictions_again_leaves_the_queue_in_use(new_project, backend, access):
    project = new_project(5).connect(backend, extra_params='{"manage_project": false}')
    project.owner.call("PATCH", project.route, {"sampling": SCORE_ORDERED})
    head = project.wait_for()["queue"][0]
    earlier = {"task": head, "model_version": "adaicl-export-20260101-000000", "result": []}
    project.owner.call("POST", "/api/predictions/", earlier)
    written = adaicl(backend.environment, "export", project.id, "--predictions")
    assert "They replace those" in written.stdout, written.stderr
    assert project.settings()["model_version"] == "AdaICL"
    assert suggested(project.owner.next_task(project))
