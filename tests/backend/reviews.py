"""A systematic review that is started from files, against a Label Studio in memory."""

import base64
import csv
import io
from unittest.mock import patch

import lxml.html

from adaicl_backend.cli.openings import review_opening
from adaicl_backend.instance.folder import Instance
from adaicl_backend.instance.projects import StartedProjects
from adaicl_backend.instance.references import read_exports
from adaicl_backend.screening.choices import ReviewChoices
from adaicl_backend.screening.form import imported_result
from adaicl_backend.studio.records import Annotation, Task
from adaicl_backend.web.start.routes import OpenReview
from adaicl_core.progress import silent
from tests.backend.fake_studio import FakeStudio
from tests.backend.server import Server


def record(number, topic="food", **tags):
    """The papers about sport are the relevant ones."""
    word = "".join(chr(97 + int(digit)) * 4 for digit in str(number))
    usual = {
        "TI": f"The {word} study of {topic} in {word}land",
        "AU": f"{word.title()}, A.",
        "PY": 1950 + number % 70,
        "AB": f"We report on {topic} among {word} people.",
        "DO": f"10.1000/{number}",
    }
    lines = (f"{tag}  - {value}\n" for tag, value in (usual | tags).items() if value)
    return f"TY  - JOUR\n{''.join(lines)}ER  - \n\n"


def export(folder, name, *records):
    (path := folder / name).write_text("".join(records), encoding="utf-8")
    return path


class PaperStudio(FakeStudio):
    """It holds one project. `texts` has each task's whole data."""

    url = "http://studio"

    def __init__(self, texts):
        super().__init__(texts)
        self.overlap = {}

    def projects(self):
        return [self.info]

    def create_project(self, title, config, description):
        self.update_project(1, {"title": title, "label_config": config, "description": description})
        return self.info

    def tasks(self, project_id, before_page=None):
        found = super().tasks(project_id)
        own = ({"data": self.texts[t.id], "overlap": self.overlap[t.id]} for t in found)
        return [Task(**dict(task) | more) for task, more in zip(found, own, strict=True)]

    def import_tasks(self, project_id, tasks):
        ids = [len(self.overlap) + number for number in range(1, len(tasks) + 1)]
        for task, new in zip(ids, tasks, strict=True):
            self.texts[task], self.overlap[task] = new["data"], self.info.maximum_annotations
            for one in new.get("annotations", ()):
                self.create_annotation(task, one["result"], one["ground_truth"])
        return ids

    def create_annotation(self, task, result, ground_truth=False):
        super().create_annotation(task, result, ground_truth)
        self.annotations[-1].import_id = 1

    def set_ground_truth(self, annotation_id, is_truth):
        self.update_result(
            annotation_id, self.annotation(annotation_id).result, ground_truth=is_truth
        )

    def update_task(self, task, fields):
        self.texts[task] = fields.get("data", self.texts[task])
        self.overlap[task] = fields.get("overlap", self.overlap[task])

    def delete_task(self, task):
        del self.texts[task]
        self.annotations = [one for one in self.annotations if one.task != task]
        self.rows = {number: row for number, row in self.rows.items() if row.task != task}


class Review(Server):
    def __init__(self, folder, *paths, **choices):
        with patch("tests.backend.fake_studio.FakeStudio", PaperStudio):
            super().__init__(folder, [], params={})
        self.projects = StartedProjects(Instance(folder), self.studio)
        self.start(*paths, **choices)

    def start(self, *paths, **choices):
        """As the command does."""
        started = review_opening(OpenReview(read_exports(paths), ReviewChoices(**choices)))(
            self.projects
        )
        self.said = self.projects.make(started, self.services.store, silent)
        self._params |= started.params_due
        started.is_whole, started.params_due = True, {}
        self.projects.save(started)
        return self.restart()

    def serve(self):
        self.in_hand.append(task := self.head)
        return task, self.suggestion(task)

    def suggestion(self, task):
        asked = {"project": "1.0", "label_config": self.studio.info.label_config}
        asked["tasks"] = [{"id": task, "data": self.studio.texts[task]}]
        return self.post("/predict", json=asked).json["results"][0]["result"]

    def write(self, task, label=None, person=1, reason="", **fields):
        label = label or ("include" if "sport" in self.studio.texts[task]["title"] else "exclude")
        own = {"result": imported_result(label, reason, ""), "completed_by": person, "lead_time": 2}
        own |= {"created_username": f" {'ab'[person - 1]}@example.com, {person}"} | fields
        made = Annotation(id=next(self.studio.ids), task=task, updated_at=self.studio.now(), **own)
        self.studio.annotations.append(made)
        self.in_hand[:] = [one for one in self.in_hand if one != task]
        return made

    def page(self, route):
        reply = self.client.get(f"/projects/1{route}")
        assert reply.status_code == 200, reply.text
        return lxml.html.fromstring(reply.text)

    def table(self, route, name):
        """Its rows as they are downloaded, or None."""
        for address in self.page(route).xpath(f"//a[@download='{name}.csv']/@href"):
            text = base64.b64decode(address.partition(",")[2]).decode("utf-8-sig")
            return list(csv.reader(io.StringIO(text)))[1:]
        return None

    def press(self, route, words):
        button = self.page(route).xpath("//button[starts-with(., $words)]", words=words)[0]
        form = next(button.iterancestors("form"))
        data = {one.name: one.value or "" for one in form.iter("input")}
        self.post(form.action, data=data | {button.get("name", ""): button.get("value", "")})

    def flow(self, route="/papers"):
        """Each count of the diagram by its name, once they are seen to add up."""
        rows = self.table(route, "prisma-counts")
        boxes = {step: int(count) for step, part, count in rows if not part}
        for box, total in boxes.items():
            parts = [int(count) for step, part, count in rows if step == box and part]
            assert not parts or sum(parts) == total
        identified, removed, screened, *ends = boxes.values()
        assert (identified - removed, sum(ends)) == (screened, screened)
        return {part or step: int(count) for step, part, count in rows}
