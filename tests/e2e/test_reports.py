"""What users of other backends have run into, where no other test shows it."""

import json
import time
from itertools import product
from urllib.parse import quote

import httpx
import pytest

from adaicl_backend.settings import Settings
from adaicl_backend.studio.client import Studio
from tests.backend.test_model_server import GOOD
from tests.e2e.driver import CONFIG, TEXTS, eventually, suggested
from tests.e2e.relay import Relay

NAMES = ["Anna", "Bo", "Carmen", "Dmitri", "Eun", "Farid", "Gita", "Hugo", "Ines", "Jonas"]
NEAR_COPIES = {
    "numbers": [f"Question about order {1037 + 211 * number}" for number in range(50)],
    "names": [
        f"Hello, this is {name}. Could somebody please call me back{end}"
        for name, end in product(NAMES, ["?", "!", "??", "...", " :)"])
    ],
}


def without_webhook(project):
    project.owner.call("PATCH", f"/api/webhooks/{project.webhook()['id']}/", {"is_active": False})


@pytest.mark.parametrize("kind", NEAR_COPIES)
def test_the_first_batch_has_the_distinct_texts_and_one_near_copy(new_project, backend, kind):
    project = new_project(10)
    project.add([{"text": text} for text in NEAR_COPIES[kind]])
    project.connect(backend).wait_for()
    served = []
    for earlier in range(11):
        project.wait_for(labelled=earlier)
        served.append(task := project.owner.next_task(project))
        project.owner.submit(task, None if task["id"] in project.task_ids else "delivery")
    assert sum(task["id"] in project.task_ids for task in served) == 10


def test_the_data_manager_sorts_by_the_queue_after_further_rounds(new_project, backend, owner):
    project = new_project(20).connect(backend)
    for earlier in range(3):
        project.wait_for(labelled=earlier)
        owner.submit(owner.next_task(project))
    project.wait_for(labelled=3)
    query = quote(json.dumps({"ordering": ["tasks:predictions_score"]}))

    def in_order():
        listed = owner.call("GET", f"/api/tasks/?project={project.id}&query={query}")["tasks"]
        return [one["id"] for one in listed if one["predictions_score"] and not one["is_labeled"]]

    assert len(eventually(lambda: (ids := in_order()) == project.status()["queue"] and ids)) == 17


@pytest.mark.parametrize("action", ["START_TRAINING", "PROJECT_UPDATED", "NOT_YET_INVENTED"])
def test_tasks_that_came_with_no_event_are_ranked_after_any_hint(new_project, backend, action):
    project = new_project(5).connect(backend)
    project.wait_for()
    without_webhook(project)
    added = project.add([{"text": text} for text in TEXTS[5:8]])
    event = {"action": action, "project": {"id": project.id}}
    httpx.post(f"{backend.url}/webhook", json=event).raise_for_status()
    eventually(lambda: set(added) <= set(project.status()["queue"]), seconds=20)  # before the timer


def test_a_text_file_and_tasks_that_cannot_be_read(new_project, backend, owner):
    project = new_project(0, config="<View></View>")
    file = {"messages.txt": ("messages.txt", "\n".join(TEXTS[:4]).encode())}
    owner.session.post(f"{project.route}import", files=file).raise_for_status()
    owner.call("PATCH", project.route, {"label_config": CONFIG})
    project.connect(backend).wait_for(read=4)
    tasks = [{"data": {"$undefined$": TEXTS[0]}}, {"data": None}, {"data": {"text": TEXTS[0]}}]
    reply = httpx.post(f"{backend.url}/predict", json={"project": project.id, "tasks": tasks})
    unnamed, broken, named = (one["result"] for one in reply.json()["results"])
    assert (unnamed, broken, bool(named)) == (named, [], True)


def test_whole_texts_classified_with_labels(new_project, backend, owner):
    labels = '<Labels name="kind" toName="text"><Label value="a"/><Label value="b"/></Labels>'
    project = new_project(8, config=f'<View><Text name="text" value="$text"/>{labels}</View>')
    assert not project.connect(backend).wait_for()["warnings"]
    for task in project.task_ids[:5]:  # a label that is clicked with nothing marked is not saved
        owner.submit({"id": task}, "a", result=[])
    (warning,) = project.wait_for(labelled=5)["warnings"]
    assert "replace the tag 'kind' with Choices" in warning


def test_choices_that_differ_by_task_are_prefilled(new_project, backend, owner):
    choices = '<Choices name="kind" toName="text" value="$options"/>'
    project = new_project(0, config=f'<View><Text name="text" value="$text"/>{choices}</View>')
    project.add([{"text": TEXTS[0], "options": [{"value": "delivery"}, {"value": "payment"}]}])
    project.connect(backend).wait_for()
    assert suggested(owner.next_task(project)) in ("delivery", "payment")


def test_an_html_project_with_a_control_that_is_not_ours(new_project, backend, owner):
    date = '<DateTime name="sent" toName="message"/>'
    config = CONFIG.replace("<Text ", "<HyperText ").replace("</Choices>", f"</Choices>{date}")
    project = new_project(0, config=config)
    project.add([{"text": f"<p>{text}</p>"} for text in TEXTS[:5]])
    status = project.connect(backend).wait_for()
    assert (status["controls"], "'sent'" in str(status["left_alone"])) == (["topic"], True)
    assert suggested(owner.next_task(project))


def test_ordering_with_no_pre_filling(new_project, backend, owner):
    project = new_project(8).connect(backend, extra_params={"prefill": False})
    head, task = project.wait_for()["queue"][0], owner.next_task(project)
    assert (task["id"], suggested(task)) == (head, None)


def test_a_legacy_token_serves_where_it_is_enabled(new_project, owner, label_studio):
    def enable(value):
        owner.call("POST", "/api/jwt/settings", settings | {"legacy_api_tokens_enabled": value})

    project, settings = new_project(1), owner.call("GET", "/api/jwt/settings")
    enable(True)
    try:
        token = owner.call("GET", "/api/current-user/token")["token"]
        studio = Studio(Settings(LABEL_STUDIO_URL=label_studio.url, LABEL_STUDIO_API_KEY=token))
        assert [task.id for task in studio.tasks(project.id)] == project.task_ids
    finally:
        enable(False)


def test_90_labels_and_a_model_server_that_is_very_slow(new_project, own_backend, owner):
    def answer(request):
        if b"The parcel came on time" not in request.body:  # the probe
            time.sleep(50)
        return httpx.Response(200, json=json.loads(GOOD[1]))

    more = "".join(f'<Choice value="topic {number}"/>' for number in range(85))
    projects = [new_project(12, config=CONFIG.replace("</Choices>", f"{more}</Choices>"))]
    projects.append(new_project(12))
    with Relay(own_backend.url) as model, model.handling(answer):
        own_backend.start(ADAICL_MODEL="slow", ADAICL_MODEL_URL=f"{model.url}/v1")
        for project in projects:
            project.connect(own_backend)
            eventually(lambda project=project: project.status()["queue"])
            action = f"/api/dm/actions?id=retrieve_tasks_predictions&project={project.id}"
            owner.call("POST", action, {"selectedItems": {"all": True, "excluded": []}})
            assert suggested(owner.next_task(project))
        assert [project.status()["state"] for project in projects] == ["ready", "reading"]
