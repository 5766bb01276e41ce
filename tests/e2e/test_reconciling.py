import json
import sqlite3
import time
from contextlib import closing

import httpx

from adaicl_backend.project.sync.task_cache import TaskCache
from adaicl_backend.settings import Settings
from adaicl_backend.studio.client import Studio
from tests.e2e.driver import CONFIG, REFUSED, TEXTS, TRUTH, adaicl, eventually, result, suggested


def annotated(texts):
    return [
        {"data": {"text": text}, "annotations": [{"result": result(TRUTH[text])}]} for text in texts
    ]


def test_imported_annotations_count(new_project, backend):
    project = new_project(20)
    project.add(annotated(TEXTS[20:23]))
    project.connect(backend).wait_for(labelled=3)
    later = project.add(annotated(TEXTS[23:25]))
    assert not set(later) & set(project.wait_for(tasks=25, labelled=5)["queue"])


def test_a_model_is_tuned_on_a_hundred_labels_while_people_work(new_project, backend, owner):
    project = new_project(6)
    project.add(annotated(sorted(TEXTS[6:], key=len)[:100]))
    project.connect(backend, extra_params={"tune": "on", "examples": 0})
    eventually(lambda: (project.status()["tuning"] or {}).get("state") == "training")
    task = owner.next_task(project)
    assert suggested(task) or task["id"] in project.status()["audits"]
    owner.submit(task)
    project.wait_for(labelled=101)
    eventually(lambda: project.status()["tuning"]["trained_on"] == 80)
    assert project.status()["tuning"]["held_out"] == 21
    page = httpx.get(f"{backend.url}/projects/{project.id}/results")
    assert "was tuned on 80 labels" in page.text
    assert len(project.labels_held()) == 101


def test_a_changed_config_is_followed(new_project, backend, owner):
    project = new_project(12).connect(backend)
    project.wait_for()
    owner.call("PATCH", project.route, {"label_config": REFUSED})
    assert "remove valueType" in project.wait_for("error")["error"]
    assert owner.next_task(project)
    aliased = CONFIG.replace('<Choice value="', '<Choice alias="x-" value="')
    for number in range(5):
        aliased = aliased.replace('"x-"', f'"x{number}"', 1)
    owner.call("PATCH", project.route, {"label_config": aliased})
    project.wait_for()
    assert suggested(owner.next_task(project)).startswith("x")


def test_doubled_renamed_and_deleted_rows_are_put_right(new_project, backend, owner):
    project = new_project(12).connect(backend)
    head = project.wait_for()["queue"][0]
    double = {"task": head, "model_version": "AdaICL", "score": 0.9, "result": []}
    owner.call("POST", "/api/predictions/", double)
    owner.call(
        "PATCH",
        f"/api/ml/{project.connection_id}",
        {"title": "Ours", "url": backend.url, "project": project.id},
    )
    project.train()
    eventually(lambda: len({row["task"] for row in project.queue_rows("Ours")}) == 12)
    assert len(project.queue_rows("Ours")) == 12

    owner.call("DELETE", f"{project.route}model-versions/", {"model_version": "Ours"})
    project.train()
    eventually(lambda: len(project.queue_rows("Ours")) == 12)
    eventually(lambda: project.settings()["model_version"] == "Ours")  # set after the rows


def test_deleting_the_connection_is_the_same_as_disconnecting(new_project, backend, owner):
    project = new_project(12, sampling="Uniform sampling").connect(backend)
    project.wait_for()
    owner.call("DELETE", f"/api/ml/{project.connection_id}")
    owner.call("PATCH", project.route, {"title": "Any event brings a sync"})
    eventually(lambda: "is not connected" in (project.status()["error"] or ""))
    assert (project.settings()["sampling"], project.predictions()) == ("Uniform sampling", [])
    assert owner.call("GET", f"/api/webhooks/?project={project.id}") == []


def test_an_edited_text_is_served_with_a_new_suggestion(new_project, backend, owner):
    project = new_project(12).connect(backend)
    project.wait_for()
    task = owner.next_task(project)
    answered = next(one for one in project.tasks() if one["id"] != task["id"])
    other = next(label for label in TRUTH.values() if label != suggested(task))
    owner.submit(answered, other)
    project.wait_for(labelled=1)
    assert suggested(owner.next_task(project))
    owner.call("PATCH", f"/api/tasks/{task['id']}/", {"data": answered["data"]})
    again = owner.next_task(project)
    assert (again["id"], suggested(again), again["predictions"][0]["score"]) == (
        task["id"],
        other,
        1,
    )


def test_a_task_that_label_studio_cannot_list_is_named_and_stops_no_other(
    new_project, backend, owner
):
    project = new_project(8).connect(backend)
    project.wait_for()
    tasks = json.dumps([{"text": text} for text in ["half \ud83d emoji", *TEXTS[8:13]]])
    route, kind = (
        f"{project.route}import?return_task_ids=true",
        {"Content-Type": "application/json"},
    )
    broken, *others = owner.session.post(route, content=tasks, headers=kind).json()["task_ids"]
    status = project.wait_for(tasks=14, read=13)
    (problem,) = status["problems"]
    assert (problem["task"], "fails when it lists" in problem["message"]) == (broken, True)
    assert sorted(status["queue"]) == project.task_ids + others
    route, origin = f"{backend.url}/projects/{project.id}", {"Origin": backend.url}
    download = httpx.post(f"{route}/download", data={"format": "jsonl"}, headers=origin, timeout=60)
    assert len(download.text.splitlines()) == 14
    assert f"left empty: {broken}." in httpx.get(route, cookies=download.cookies, timeout=60).text


def test_listing_is_whole_and_leaves_no_error_in_label_studios_log(
    new_project, access, label_studio
):
    studio, project, empty = Studio(Settings(**access)), new_project(260), new_project(0)
    logged = label_studio.log.stat().st_size

    assert {project.id, empty.id} <= {found.id for found in studio.projects()}
    assert sorted(task.id for task in studio.tasks(project.id)) == project.task_ids
    assert not list(studio.tasks(empty.id))
    assert b"Invalid page" not in label_studio.log.read_bytes()[logged:]


def test_a_large_project_is_shown_in_part_and_then_only_its_changes_are_fetched(
    new_project, access, owner
):
    project, studio, pages = new_project(0), Studio(Settings(**access)), []
    ids = project.add([{"text": f"{TEXTS[number % 300]} ({number})"} for number in range(700)])
    time.sleep(2.1)  # past the overlap, so that the import is no recent change
    owner.submit({"id": ids[0]}, "delivery")
    copy = TaskCache(studio, project.id, lambda: pages.append(None))
    assert [(len(tasks), whole) for tasks, whole in copy.refresh()] == [(500, False), (700, True)]

    def refreshed(expected_pages):
        pages.clear()
        ((tasks, _),) = copy.refresh()
        assert len(pages) == expected_pages
        assert tasks == list(studio.tasks(project.id))

    annotation = owner.submit({"id": ids[1]}, "billing")
    owner.call("PATCH", f"/api/tasks/{ids[2]}/", {"data": {"text": "Edited"}})
    row = studio.create_queue_row(ids[3], "AdaICL", 0.5)
    project.add([{"text": "New"}])
    refreshed(1)
    owner.call("DELETE", f"/api/annotations/{annotation['id']}/")
    studio.update_queue_row(row, "AdaICL", 0.25)
    refreshed(1)
    owner.call("DELETE", f"/api/tasks/{ids[4]}/")
    refreshed(1 + 3)


def test_work_goes_on_while_we_are_down_and_counts_afterwards(
    new_project, own_backend, owner, team
):
    def readings():
        with closing(sqlite3.connect(own_backend.folder / "adaicl.sqlite3")) as store:
            return set(store.execute("SELECT rowid, key FROM vectors"))

    project = new_project(80).connect(own_backend.start())
    queue = project.wait_for()["queue"]
    own_backend.process.kill()
    own_backend.stop()
    before = readings()

    tasks = [user.next_task(project) for user in team]
    assert [task["id"] for task in tasks] == queue[:5]
    for user, task in zip(team, tasks, strict=True):
        user.submit(task)

    own_backend.start(ADAICL_SYNC_SECONDS="1")
    project.wait_for(labelled=5, read=80)
    assert before <= readings()  # a reading made again would replace its row

    # With the webhook off, only the timer can find a label.
    owner.call("PATCH", f"/api/webhooks/{project.webhook()['id']}/", {"is_active": False})
    project.wait_for()
    owner.submit(owner.next_task(project))
    project.wait_for(labelled=6)

    own_backend.stop()
    assert own_backend.process.returncode == 0
    own_backend.start(ADAICL_DATA_DIR=str(own_backend.folder / "empty"))
    project.wait_for(labelled=6, read=80)
    rows = [row["task"] for row in project.queue_rows()]
    assert len(rows) == len(set(rows))


def test_the_old_queue_serves_while_new_instructions_are_read(new_project, backend, owner):
    project = new_project(100).connect(backend)
    project.wait_for()
    instructions = "<p>Choose the team that should answer this message, and no other.</p>"
    owner.call("PATCH", project.route, {"expert_instruction": instructions})
    eventually(lambda: project.status()["read"] < 100)

    queue = project.status()["queue"]
    task = owner.next_task(project)
    assert (task["id"], bool(suggested(task))) == (queue[0], True)
    owner.submit(task)
    project.wait_for(labelled=1, read=100)
    assert suggested(owner.next_task(project))


def test_a_script_that_the_models_lack_is_named_by_the_status_and_doctor(new_project, backend):
    project = new_project(0)
    project.add([{"text": text} for text in ("我的包裹在哪里", "我想退货", "请给我发票")])
    warnings = project.connect(backend).wait_for()["warnings"]
    assert ["ADAICL_PRESET=multilingual" in warning for warning in warnings] == [True, True]
    report = adaicl(backend.environment, "doctor", project.id)
    assert report.returncode == 1
    assert all(warning in report.stdout for warning in warnings)
