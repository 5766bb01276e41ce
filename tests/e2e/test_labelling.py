from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import httpx

from tests.e2e.driver import CONFIG, TEXTS, TRUTH, eventually, result, suggested


def test_each_task_is_the_head_of_a_fresh_ranking_and_arrives_prefilled(
    new_project, backend, owner
):
    project = new_project(120).connect(backend)
    first_queue = project.wait_for(tasks=120, read=120)["queue"]
    assert len(first_queue) >= 50
    assert project.settings()["sampling"] == "Uncertainty sampling"
    assert f"Project {project.id}: changed sampling from 'Sequential sampling'" in backend.log

    served = []
    for earlier in range(12):
        queue = project.wait_for(labelled=earlier)["queue"]
        task = owner.next_task(project)
        assert task["id"] == queue[0]
        assert suggested(task) in TRUTH.values()
        assert 0.2 <= task["predictions"][0]["score"] <= 1
        served.append(task["id"])
        owner.submit(task)
    assert served != first_queue[:12]
    assert max(Counter(row["task"] for row in project.queue_rows()).values()) == 1

    unseen = [{"id": 10**6, "data": {"text": text}} for text in TEXTS[200:260]]
    asked = {"project": f"{project.id}.0", "label_config": CONFIG, "tasks": unseen}
    answers = httpx.post(f"{backend.url}/predict", json=asked, timeout=100).json()["results"]
    right = [a["result"] == result(TRUTH[t]) for a, t in zip(answers, TEXTS[200:260], strict=True)]
    assert sum(right) >= 36  # of 60; the commonest label gets about 15
    assert project.status()["tasks"] == 120


def test_a_suggestion_uses_the_labelled_examples(new_project, backend, owner):
    project = new_project().connect(backend, extra_params='{"deadline_seconds": 30}')
    for earlier in range(3):
        project.wait_for(labelled=earlier)
        owner.submit(owner.next_task(project))
    assert project.status()["suggested_with_examples"] == 2


def test_an_edit_changes_the_suggestions_and_a_delete_requeues(new_project, backend, owner):
    project = new_project(0)
    first, _ = project.add([{"text": "Where is my parcel?"}] * 2)
    project.add([{"text": text} for text in TEXTS[:20]])
    project.connect(backend).wait_for()

    def belief():
        asked = {"project": project.id, "tasks": [{"data": {"text": "Where is my parcel?"}}]}
        return httpx.post(f"{backend.url}/predict", json=asked).json()["results"][0]

    annotation = owner.submit({"id": first}, "delivery")
    project.wait_for(labelled=1)
    assert belief()["result"] == result("delivery")
    route = f"/api/annotations/{annotation['id']}/"
    owner.call("PATCH", route, {"result": result("account")})
    assert belief()["result"] == result("account")
    owner.call("DELETE", route)
    assert first in project.wait_for(labelled=0)["queue"]
    assert belief()["result"] == result("delivery")


def test_a_skipped_task_is_no_label_and_goes_to_nobody_else_first(
    new_project, backend, owner, team
):
    project = new_project().connect(backend)
    project.wait_for()
    skipped = owner.next_task(project)
    owner.submit(skipped, was_cancelled=True)
    eventually(lambda: skipped["id"] not in project.status()["queue"])
    assert project.wait_for(skipped=1)["labelled"] == 0
    assert max(project.queue_rows(), key=lambda row: row["score"])["task"] == skipped["id"]
    assert team[0].next_task(project)["id"] != skipped["id"]


def test_five_annotators_at_once_all_get_work(new_project, backend, team):
    project = new_project(80).connect(backend, extra_params={"reserve": 20, "examples": 1})
    project.wait_for()
    # Label Studio on SQLite can fail a request for the next task under concurrent writes. So the
    # five fetch their tasks in turn, hold them at the same time, and submit at once.
    with ThreadPoolExecutor(5) as annotators:
        for _ in range(8):
            tasks = [user.next_task(project) for user in team]
            assert len({task["id"] for task in tasks}) == 5
            audits = project.status()["audits"]
            assert all(bool(suggested(task)) != (task["id"] in audits) for task in tasks)
            list(annotators.map(lambda user, task: user.submit(task), team, tasks))
    project.wait_for(labelled=40)
    eventually(lambda: len(project.status()["queue"]) >= 20)
    assert max(Counter(row["task"] for row in project.queue_rows()).values()) == 1


def test_a_project_can_be_labelled_to_its_end(new_project, backend, owner):
    project = new_project(4)
    project.add([{"text": TEXTS[0]}] * 2)
    project.connect(backend).wait_for()
    texts = []
    for earlier in range(6):
        project.wait_for(labelled=earlier)
        task = owner.next_task(project)
        texts.append(task["data"]["text"])
        owner.submit(task)
    assert (set(texts[:4]), texts[4:]) == (set(TEXTS[:4]), [TEXTS[0]] * 2)
    project.wait_for(labelled=6, queue=[])


def test_a_queue_row_that_the_data_manager_has_open_outlives_reranking(new_project, backend, owner):
    project = new_project(80).connect(backend)
    last = project.wait_for()["queue"][-1]
    opened = owner.call("GET", f"/api/tasks/{last}/")
    for _ in range(5):
        if (task := owner.next_task(project))["id"] != last:
            owner.submit(task)
    assert owner.submit(opened)["parent_prediction"] == opened["predictions"][0]["id"]


def test_projects_share_the_process_and_not_their_labels(new_project, backend, owner):
    pairs = """<View><Text name="a" value="$a"/><HyperText name="b" value="$b"/>
        <Header value="Do they agree?"/><Choices name="agree" toName="a">
        <Choice value="yes" alias="Y"/><Choice value="no" alias="N"/></Choices></View>"""
    other = new_project(0, config=pairs).connect(backend)
    other.wait_for(tasks=0)
    other.add([{"a": text, "b": f"<p>{TEXTS[0]}</p>"} for text in TEXTS[:10]])
    project = new_project().connect(backend)
    project.wait_for()
    owner.submit(owner.next_task(project))
    project.wait_for(labelled=1)
    other.wait_for(tasks=10, labelled=0)
    assert suggested(owner.next_task(other)) in ("Y", "N")
    assert backend.log.count("The language model is loaded") == 1


def test_the_opt_out_leaves_the_sampling_alone(new_project, backend):
    project = new_project(12).connect(backend, extra_params='{"manage_project": false}')
    project.wait_for()
    assert project.settings()["sampling"] == "Sequential sampling"
