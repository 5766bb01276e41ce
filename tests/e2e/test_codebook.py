"""Classes are changed in a real Label Studio, by a backend that is killed halfway."""

import httpx
import lxml.html

from tests.e2e.driver import CONFIG, TEXTS, eventually, result
from tests.e2e.relay import Relay

NOTE = {"from_name": "note", "to_name": "message", "type": "textarea", "value": {"text": ["Hm"]}}
WITH_NOTE = CONFIG.replace("</View>", '  <TextArea name="note" toName="message"/>\n</View>')
MERGE = {"kind": "merge", "class": ["delivery", "returns"], "name": "parcels"}
SPLIT = {"kind": "split", "class": "delivery", "name": ["late", "lost"], "description": ["", ""]}
KEPT = "task", "result", "completed_by", "lead_time", "ground_truth", "import_id"


def post(project, route, form=None):
    url = project.backend.url
    route = f"{url}/projects/{project.id}/{route}"
    reply = httpx.post(route, data=form, headers={"Origin": url}, timeout=120)
    assert not reply.is_error, reply.text
    return reply


def begin(project, form):
    form = {"control": "topic"} | form
    (seen,) = lxml.html.fromstring(post(project, "codebook/preview", form).text).xpath(
        "//button/@value"
    )
    post(project, "codebook/change", form | {"seen": seen})


def wait_for_the_end(project):
    def is_over():
        page = httpx.get(f"{project.backend.url}/projects/{project.id}/codebook", timeout=60).text
        return "<progress" not in page and page

    assert 'id="unfinished"' not in eventually(is_over), project.backend.log


def held(project):
    found = (one for task in project.tasks() for one in task["annotations"])
    return sorted(([one[key] for key in KEPT] for one in found), key=lambda one: one[0])


def test_a_kill_in_a_merge_or_a_split_loses_nothing(
    new_project, own_backend, label_studio, owner, team
):
    project = new_project(0, config=WITH_NOTE)
    project.add([{"text": text} for text in TEXTS[:14]])

    def killed_in(form):
        """Just after its first annotation is written."""

        def kill(request):
            reply = relay.pass_on(request)
            if request.method != "GET" and request.path.startswith("/api/annotations/"):
                own_backend.process.kill()
            return reply

        with relay.handling(kill):
            begin(project, form)
            own_backend.process.wait(120)
        own_backend.stop()

    with Relay(label_studio.url) as relay:
        own_backend.environment |= {"LABEL_STUDIO_URL": relay.url, "ADAICL_EXAMPLES": "0"}
        params = '{"descriptions": {"delivery": "where a parcel is"}}'
        project.connect(own_backend.start(), extra_params=params).wait_for()
        post(project, "audits")
        audits = project.status()["audits"]
        others = [task["id"] for task in project.tasks() if task["id"] not in audits]
        touched = {*others[:2], *audits[-2:]}
        for task in [*others[:3], *audits[-3:]]:
            answer = [*result("delivery" if task in touched else "returns"), NOTE]
            team[0].submit({"id": task}, "returns", result=answer, lead_time=task)
        project.wait_for(labelled=6, audited=3)
        before = held(project)

        killed_in(MERGE)
        assert sum(one[1][0]["value"]["choices"] == ["parcels"] for one in held(project)) == 1
        own_backend.start()
        project.wait_for(labelled=6, audited=3, misfits=0)
        begin(project, {"kind": "undo"})
        wait_for_the_end(project)
        assert (held(project), project.settings()["label_config"]) == (before, WITH_NOTE.strip())
        assert owner.call("GET", f"/api/ml/{project.connection_id}")["extra_params"] == params

        killed_in(SPLIT)
        assert len(held(project)) == 5
        edited = next(task for task in project.tasks() if task["id"] == others[0])
        route = f"/api/annotations/{edited['annotations'][0]['id']}/"
        team[0].call("PATCH", route, {"result": result("account"), "lead_time": 9})
        own_backend.start()
        project.wait_for(labelled=3, audited=3)
        post(project, "codebook/finish")
        wait_for_the_end(project)
        assert project.labels() == {
            others[0]: "account",
            others[2]: "returns",
            audits[-3]: "returns",
        }

        eventually(lambda: project.status()["queue"][0] in audits[-2:])
        task = team[0].next_task(project)
        assert task["id"] in audits[-2:]
        assert [one["result"] for one in task["predictions"]] == [[NOTE]]
        team[0].submit(task, "late", result=[*result("late"), NOTE], lead_time=3)
        status = project.wait_for(labelled=4, audited=3)
        assert status["methods"]["with_suggestion"] == 0

        begin(project, {"kind": "undo"})
        wait_for_the_end(project)
        later = {others[0]: (result("account"), 9), task["id"]: ([*result("delivery"), NOTE], 3)}
        for one in before:
            one[1], one[3] = later.get(one[0], (one[1], one[3]))
        assert held(project) == before
        project.wait_for(labelled=6, audited=3, warnings=[])
