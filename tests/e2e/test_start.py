"""From one command to the first task in a real browser, and on to the labelled file."""

import csv
import os
import re
import shutil
import signal
import sys
from contextlib import contextmanager
from functools import partial

import httpx
import openpyxl
import psutil
from playwright.sync_api import expect

from adaicl_backend.cli import processes
from adaicl_backend.screening.form import imported_result
from tests.backend.reviews import export, record
from tests.e2e.driver import SMALL_MODEL, TEXTS, TRUTH, User, adaicl, eventually
from tests.e2e.forked import Forked

MODELS = {"ADAICL_MODEL": SMALL_MODEL, "ADAICL_EXAMPLES": "0"}


def printed(process, output, pattern):
    def found():
        assert process.poll() is None, output.read_text()
        return output.exists() and re.search(pattern, output.read_text(), re.DOTALL)

    return eventually(found, seconds=600)


def exported(data, *arguments):
    """With no token and no address."""
    done = adaicl({"ADAICL_DATA_DIR": str(data)}, "export", *arguments, "--out", data / "out.csv")
    assert done.returncode == 0, done.stderr
    with (data / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def screen_in_twos(page, backend, first, folder, said):
    """A review in the instance that is running, since one of its own would take half a minute."""
    twins = record(4), record(4, DO="10.1000/other")
    files = [
        export(folder, "a.ris", record(1, "sport"), record(2), record(3), *twins),
        export(folder, "b.ris", record(2), record(5, N1="ASReview_irrelevant")),
    ]
    page.goto(f"{backend}/start")
    page.get_by_label("The file").set_input_files(files)
    page.get_by_label("Keywords for inclusion").fill("stud*")
    page.get_by_label("Papers that you know").fill("10.1000/1")
    page.get_by_label("Two people screen").check()
    page.get_by_role("button", name="Start screening").click()
    page.get_by_role("button", name="They are one paper").click()
    expect(page.get_by_role("heading", name="5 papers from 7 records")).to_be_visible()
    page.get_by_text("Pairs that you have settled").click()
    page.get_by_role("button", name="Undo").click()
    expect(page.get_by_role("heading", name="6 papers from 7 records")).to_be_visible()
    page.get_by_role("button", name="They are one paper").click()
    expect(page.get_by_role("heading", name="5 papers from 7 records")).to_be_visible()
    link = said(r"second screener labels at (\S+)")[1]

    order, answer = [], {"result": imported_result("exclude", "Off topic", ""), "lead_time": 2}
    for _ in range(3):
        task = first.call("GET", "/api/projects/2/next/")
        order.append(task["data"]["title"])
        first.call("POST", f"/api/tasks/{task['id']}/annotations/", answer)
    page.goto(link)
    editor = page.locator(".lsf-main-view")
    for title in ["The ffff study of food in ffffland", *order]:
        expect(editor.locator(".paper h3")).to_have_text(title)
        assert editor.locator("mark").all_inner_texts() == ["study"]
        assert not editor.locator("input:checked").count()
        editor.locator(f"input[name='{'include' if title == order[0] else 'exclude'}']").check()
        page.get_by_role("button", name="Submit current annotation").click()
    expect(editor.locator(".paper h3")).to_have_count(0)

    page.goto(f"{backend}/projects/2/review")
    expect(page.locator("#disputes")).to_contain_text("second@example.com: include")
    page.locator("#disputes button", has_text="include").click()
    expect(page.locator("#both")).to_contain_text("4 had two screeners. They differed on 1, with 1")
    status = httpx.get(f"{backend}/api/projects/2/status").json()
    assert (status["found"], status["advice"]["action"]) == (2, "stop")


def test_the_demo_keeps_its_labels_and_takes_a_review_as_well(tmp_path, new_install, browser):
    shutil.copytree(new_install, tmp_path / "demo" / "label-studio")
    output, opened = tmp_path / "output", tmp_path / "opened"
    own = {"ADAICL_DATA_DIR": str(tmp_path), "BROWSER": f"sh -c 'echo $0 > {opened}' %s"}
    with output.open("w") as file, browser.new_context() as context:
        command = [sys.executable, "-m", "adaicl_backend.cli", "demo"]
        for flag in ("--port", "--studio-port"):
            command += [flag, str(processes.free_port())]
        demo = psutil.Popen(command, env=os.environ | MODELS | own, stdout=file, stderr=file)
        try:
            said = r"Studio: (\S+).*Email: +(\S+).*Password: (\S+).*come at (\S+)/projects.*Ready\."
            studio, email, password, backend = printed(demo, output, said).groups()
            head = httpx.get(f"{backend}/api/projects/1/status").json()["queue"][0]
            page = context.new_page()
            page.goto(opened.read_text().strip())
            editor = page.locator(".lsf-main-view")
            expect(editor).to_contain_text(text := TEXTS[head - 1])
            expect(editor.locator("input:checked")).to_have_count(1)
            editor.locator(f"input[name='{TRUTH[text]}']").check()
            page.get_by_role("button", name="Submit current annotation").click()
            expect(editor).not_to_contain_text(text)

            assert not httpx.get(opened.read_text().strip()).cookies  # the link works once
            with processes.signed_in(studio, email, password) as session:
                screen_in_twos(
                    page, backend, User(session), tmp_path, partial(printed, demo, output)
                )
            assert "already running" in adaicl(own, "demo").stderr
            (server,) = demo.children()
            listening = (one for one in server.net_connections() if one.status == "LISTEN")
            assert {one.laddr.ip for one in listening} == {"127.0.0.1"}
        finally:
            demo.send_signal(signal.SIGINT)
            assert demo.wait(60) == 0
    assert not server.is_running()
    rows = exported(tmp_path, 1)
    assert [row["text"] for row in rows if row["label"]] == TEXTS
    assert [(r["text"], r["label"]) for r in rows if r["source"] == "human"] == [
        (text, TRUTH[text])
    ]


def test_a_workbook_becomes_one_project_in_the_users_label_studio(tmp_path, access, owner, page):
    book, data = openpyxl.Workbook(), tmp_path / "data"
    book.active.append(["Ticket", "Customer's message", "label"])
    for number, text in enumerate(TEXTS[:12]):
        book.active.append([number, text, TRUTH[text] if number < 3 else None])
    book.save(file := tmp_path / "shop.xlsx")

    @contextmanager
    def started(*flags):
        port = processes.free_port()
        output, environment = tmp_path / f"{port}.txt", {"ADAICL_DATA_DIR": str(data)}
        arguments = "start", file, "--no-browser", "--port", port, *flags
        process = Forked(arguments, access | MODELS | environment, output, output)
        try:
            yield lambda pattern: printed(process, output, pattern)[1]
        finally:
            process.kill()
            process.wait()

    with started() as said:
        page.goto(said(r"Go on at (\S+)"))
        expect(page.get_by_role("cell", name=TEXTS[0], exact=True)).to_be_visible()
        page.get_by_label("The question").fill("Is it about more than $5?")
        page.get_by_role("button", name="Add a label").click()
        page.get_by_label("Label", exact=True).last.fill("<over> $5")
        page.get_by_label("Its description").last.fill("dear things")
        page.locator("[name=maker-0]").select_option("people")
        page.get_by_role("button", name="Start labelling").click()
        page.get_by_text("Label All Tasks").click()
        editor = page.locator(".lsf-main-view")
        expect(editor.locator("input:checked")).to_have_count(1)
        assert "more than $5?" in editor.inner_text().replace("\u2060", "")
        expect(editor.get_by_text("<over> $5")).to_be_visible()
        editor.locator("input[type=checkbox]").last.check()
        with page.expect_response(
            lambda reply: reply.request.method == "POST" and "/annotations" in reply.url
        ):
            page.get_by_role("button", name="Submit current annotation").click()
        project = re.search(r"/projects/(\d+)/", page.url)[1]
        page.goto("about:blank")

    with started("--count") as said:
        backend = said(rf"come at (\S+)/projects/{project}\n.*Ready\.")
        status = httpx.get(f"{backend}/api/projects/{project}/status").json()
        assert (status["tasks"], status["labelled"], status["goal"]["job"]) == (12, 4, "count")
        (webhook,) = owner.call("GET", f"/api/webhooks/?project={project}")
        assert webhook["url"] == f"{backend}/webhook"
        assert adaicl({"ADAICL_DATA_DIR": str(data)}, "connect").stdout.endswith(f"{backend}.\n")

    rows = exported(data)
    owner.call("DELETE", f"/api/projects/{project}/")
    assert list(rows[0])[:4] == ["id", "Ticket", "Customer's message", "label"]
    peoples = [row["label"] for row in rows if row["source"] == "human"]
    assert peoples == [*map(TRUTH.get, TEXTS[:3]), "<over> $5"]
    token = access["LABEL_STUDIO_API_KEY"].encode()
    holders = [one for one in tmp_path.rglob("*") if one.is_file() and token in one.read_bytes()]
    assert [(one.name, one.stat().st_mode & 0o077) for one in holders] == [("instance.json", 0)]
