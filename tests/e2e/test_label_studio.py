"""The facts about Label Studio that the design leans on, so that a new release shows what moved."""

import pytest

from tests.e2e.driver import result


@pytest.fixture
def queued(new_project, owner):
    """Five tasks, of which only the fourth and then the second have a row."""
    project = new_project(5)
    for position, score in ((1, 0.4), (3, 0.2)):
        row = {
            "task": project.task_ids[position],
            "model_version": "q",
            "score": score,
            "result": [],
        }
        owner.call("POST", "/api/predictions/", row)
    owner.call("PATCH", project.route, {"sampling": "Uncertainty sampling", "model_version": "q"})
    return project


def test_the_lowest_unlocked_score_is_served_and_then_nothing(queued, team):
    served = [user.next_task(queued)["id"] for user in team[:2]]
    assert served == [queued.task_ids[3], queued.task_ids[1]]
    assert team[2].session.get(f"{queued.route}next/").status_code == 404


def test_a_submit_fails_once_its_prediction_is_deleted(queued, owner):
    task = owner.next_task(queued)
    row = task["predictions"][0]["id"]
    owner.call("DELETE", f"/api/predictions/{row}/")
    answer = {"result": result("account"), "parent_prediction": row}
    assert (
        owner.session.post(f"/api/tasks/{task['id']}/annotations/", json=answer).status_code == 400
    )


def test_deleting_by_version_clears_the_projects_version(queued, owner):
    owner.call("DELETE", f"{queued.route}model-versions/", {"model_version": "q"})
    assert not queued.settings()["model_version"]


def test_a_host_without_a_dot_gets_no_webhook(queued, owner):
    webhook = {"project": queued.id, "url": "http://backend:9090/webhook", "is_active": False}
    assert owner.session.post("/api/webhooks/", json=webhook).status_code == 400
