"""From the thirtieth label to the export, with a password, in a real Chromium."""

import csv
import json
import re
from urllib.parse import quote, urljoin

import httpx
import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.e2e.driver import (
    TEXTS,
    TRUTH,
    Backend,
    Project,
    adaicl,
    eventually,
    result,
    suggested,
)

USER, PASSWORD = "team", "pass word"
MARKUP = '=1+1 <img src=x onerror="document.title=1"><a href="/health">here</a>'
LABELLED = TEXTS[:29]


@pytest.fixture(scope="module")
def project(tmp_path_factory, owner, access):
    secrets = {"BASIC_AUTH_USER": USER, "BASIC_AUTH_PASS": PASSWORD}
    backend = Backend(tmp_path_factory.mktemp("guarded"), access | secrets).start()
    project = Project(owner, 0)
    known = [{"data": {"text": t}, "annotations": [{"result": result(TRUTH[t])}]} for t in LABELLED]
    project.task_ids = project.add(known + [{"data": {"text": t}} for t in [*TEXTS[29:90], MARKUP]])
    assert adaicl(backend.environment, "connect", project.id, "--url", backend.url).returncode == 0
    project.backend, project.auth = backend, (USER, PASSWORD)
    project.wait_for(labelled=len(LABELLED))
    yield project
    backend.stop()
    owner.call("DELETE", project.route)


@pytest.fixture
def dashboard(page, project):
    """It fails the test on any script error, and on any request that goes elsewhere."""
    credentials, troubles = {"username": USER, "password": PASSWORD}, []
    with page.context.browser.new_context(http_credentials=credentials) as context:
        tab, url = context.new_page(), project.backend.url
        tab.on("pageerror", troubles.append)
        tab.on("console", lambda note: note.type == "error" and troubles.append(note.text))
        tab.on("request", lambda ask: ask.url.startswith(url) or troubles.append(ask.url))
        tab.goto(url)
        tab.get_by_role("link", name="Messages").click()
        yield tab
    assert troubles == []


def answer_next(project):
    task = project.owner.next_task(project)
    project.owner.submit(task, TRUTH.get(task["data"]["text"], TRUTH[TEXTS[0]]))
    return task


def test_the_webhook_gets_past_the_password_without_holding_it(project):
    assert httpx.get(f"{project.backend.url}/api/projects/{project.id}/status").status_code == 401
    webhook = project.webhook()
    assert PASSWORD not in json.dumps(webhook) + project.backend.log
    assert httpx.post(webhook["url"], json={}, headers=webhook["headers"]).is_success


def test_audits_come_blank_and_the_open_page_shows_the_estimate(project, dashboard):
    advice = dashboard.locator("#advice")
    expect(advice).to_contain_text("After 11 more labels")
    served = [answer_next(project) for _ in range(3)]
    assert [bool(suggested(task)) for task in served] == [True, False, True]
    expect(advice).to_contain_text("After 9 more labels")

    with dashboard.expect_popup() as studio:
        dashboard.get_by_role("button", name="Audit the next 9").press("Enter")
    studio.value.wait_for_url("**/user/login/**", wait_until="commit")
    studio.value.close()
    assert not any(suggested(answer_next(project)) for _ in range(10))
    expect(dashboard.locator("#picture")).to_contain_text("from 11 audits")
    estimate = project.status()["estimate"]
    assert 0 < estimate["low"] < estimate["accuracy"] <= estimate["high"] <= 1

    expect(advice).not_to_contain_text("You can stop")
    dashboard.get_by_text("Change", exact=True).click()
    dashboard.get_by_role("spinbutton", name=re.compile("^Target")).fill("5")
    with dashboard.expect_response(dashboard.url):  # a refresh leaves the edit alone
        pass
    dashboard.keyboard.press("Enter")
    # So few audits may not tell the suggestions from the commonest label.
    expect(advice).to_contain_text(re.compile("You can stop|always answering"))
    assert project.status()["target"] == 0.05


def test_the_map_and_a_tasks_page_show_markup_as_text(project, dashboard):
    task = project.task_ids[-1]
    if task in project.status()["audits"]:
        project.owner.submit({"id": task}, TRUTH[TEXTS[0]])
    dashboard.get_by_role("link", name="map of the texts").click()
    expect(dashboard.locator(f"#map a[href$='/{task}'] title")).to_contain_text(MARKUP)

    dashboard.get_by_label("Task id").fill(str(task))
    dashboard.keyboard.press("Enter")
    expect(dashboard.locator("#prompt")).to_contain_text(MARKUP)
    expect(dashboard.locator("#examples tbody tr")).to_have_count(5)
    assert dashboard.locator("img").count() == 0


@pytest.mark.parametrize(("width", "theme"), [(1280, "light"), (375, "dark")])
def test_every_page_is_near_fits_the_screen_and_is_accessible(dashboard, width, theme):
    def check(name):
        dashboard.evaluate("document.querySelectorAll('details').forEach(one => one.open = true)")
        assert dashboard.evaluate("document.documentElement.scrollWidth") <= width, name
        found = Axe().run(dashboard).response["violations"]
        serious = [one for one in found if one["impact"] in ("serious", "critical")]
        assert [(name, one["id"], one["nodes"][0]["html"]) for one in serious] == []

    dashboard.set_viewport_size({"width": width, "height": 667})
    dashboard.emulate_media(color_scheme=theme)
    expect(dashboard.locator("#next")).to_be_in_viewport(ratio=1)
    for name in ("Results", "Review", "Codebook", "Export", "Overview", "map of the texts"):
        dashboard.get_by_role("link", name=name).first.click()
        dashboard.wait_for_load_state()
        check(name)
    report = dashboard.request.get(urljoin(dashboard.url, "report.html")).text()
    dashboard.goto("about:blank")
    dashboard.set_content(report)
    check("Report")


def test_a_table_downloads_as_csv(project, dashboard):
    dashboard.get_by_role("link", name="Results").click()
    with dashboard.expect_download() as download:
        dashboard.get_by_role("link", name="Shares as CSV").click()
    rows = csv.DictReader(download.value.path().read_text().splitlines())
    assert download.value.suggested_filename == "shares.csv"
    assert {row["Label"] for row in rows} == project.status()["shares"].keys()


def test_a_task_links_into_label_studio(project, dashboard, page):
    dashboard.get_by_role("link", name="what comes next").click()
    row = dashboard.locator("#queue tbody tr").last
    link, text = row.get_by_role("link").all()
    start = text.inner_text()[:30]
    page.goto(link.get_attribute("href"))
    expect(page.locator(".lsf-main-view")).to_contain_text(start)


def test_the_buttons_write_predictions_and_priorities_and_no_annotation(project, dashboard):
    before = project.settings()
    labelled = before["total_annotations_number"]
    written = 91 - labelled - len(project.status()["audits"])
    dashboard.get_by_role("link", name="Export").click()
    dashboard.get_by_role("button", name="Write predictions").click()
    expect(dashboard.locator("#job")).to_contain_text(f"Wrote {written} predictions")
    version = dashboard.locator("#job").inner_text().split("'")[1]
    assert [bool(row["result"]) for row in project.queue_rows(version)] == [True] * written

    dashboard.get_by_text("Options").click()
    dashboard.get_by_label("Least confidence").fill("30")
    dashboard.get_by_role("button", name="Write predictions").click()
    expect(dashboard.locator("#job")).to_contain_text("than 30% are left out. They replace those")
    expect(dashboard.get_by_label("Least confidence")).to_have_value("30")
    assert project.queue_rows(version) == []

    dashboard.get_by_role("button", name="Write priorities").click()
    expect(dashboard.locator("#job")).to_contain_text(f"Gave {91 - labelled} open tasks")
    query = quote(json.dumps({"ordering": ["tasks:predictions_score"]}))
    listed = project.owner.call("GET", f"/api/tasks/?project={project.id}&query={query}")["tasks"]
    in_order = [task for task in listed if not task["is_labeled"]]
    assert len({task["predictions_score"] for task in in_order} - {None}) == 91 - labelled
    eventually(lambda: project.status()["queue"] == [task["id"] for task in in_order])
    after = project.settings()
    assert (after["total_annotations_number"], after["model_version"]) == (labelled, "AdaICL")
    assert project.owner.next_task(project)["id"] == in_order[0]["id"]


def test_the_download_is_what_the_command_writes_with_the_server_stopped(
    project, dashboard, tmp_path
):
    dashboard.get_by_role("link", name="Export").click()
    dashboard.get_by_label("Least confidence").fill("0")
    with dashboard.expect_download() as download:
        dashboard.get_by_role("button", name="Download CSV").dblclick()
    downloaded = download.value.path().read_text()
    dashboard.close()
    project.backend.stop()

    out, prompt = tmp_path / "labels.csv", tmp_path / "prompt.txt"
    done = adaicl(
        project.backend.environment, "export", project.id, "--out", out, "--prompt", prompt
    )
    assert done.returncode == 0, done.stderr
    rows, theirs = (list(csv.reader(text.splitlines())) for text in (out.read_text(), downloaded))
    assert rows[0][:7] == ["id", "text", "label", "source", "confidence", "audit", "weight"]
    assert [row[:4] for row in rows] == [row[:4] for row in theirs]
    assert [row[2:4] for row in rows[1:30]] == [[TRUTH[text], "human"] for text in LABELLED]
    assert (len(rows), rows[-1][1]) == (92, f"'{MARKUP}")
    right = [row[2] == TRUTH.get(row[1]) for row in rows if row[3] == "model"]
    assert sum(right) > len(right) / 2
    assert all(text in prompt.read_text() for text in LABELLED)
