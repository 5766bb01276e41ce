"""Every text template of the installed Label Studio's free edition, with its own sample task."""

import re
from importlib.resources import files

import yaml

from tests.test_docs import ROOT

NOT_TEXT = r"<(Image|Audio|AudioPlus|Video|TimeSeries|Pdf)\b"


def text_templates():
    folder = files("label_studio") / "annotation_templates"
    every = (yaml.safe_load(path.read_text()) for path in sorted(folder.rglob("config.yml")))
    free = (one for one in every if one.get("type") != "enterprise")
    return {one["title"]: one["config"] for one in free if not re.search(NOT_TEXT, one["config"])}


def test_each_works_or_has_its_reason_in_the_docs(new_project, backend, owner):
    projects, idle = {}, set()
    for title, config in text_templates().items():
        project = projects[title] = new_project(0, config=config)
        sample = owner.call("POST", f"{project.route}sample-task/", {"label_config": config})
        project.task_ids = project.add([{"data": sample["sample_task"]}])
        project.connect(backend)
    for title, project in projects.items():
        found = project.wait_for(tasks=1)
        assert found["controls"], title
        if any("holds no text" in problem["message"] for problem in found["problems"]):
            idle.add(title)
        else:
            assert (title, found["read"], found["queue"]) == (title, 1, project.task_ids)
    manual = (ROOT / "docs" / "forms.md").read_text()
    assert [title for title in idle if title not in manual] == []
    assert f"{len(projects) - len(idle)} of the {len(projects)} text templates" in manual
