"""Label sets through a real Label Studio, and measure the waits, the queue and the accuracy.

    python -m benchmarks.labelling FOLDER...

A folder holds config.xml, pool.jsonl and test.jsonl; a row is a task's data and its `label`.
Past its last row, a set starts over with a number after each text.
With --larger, it labels while the larger models read in the background, and does nothing else.
Each set gets a new backend with an empty store, and prints one JSON object. Linux only.
"""

import argparse
import json
import re
import secrets
import shutil
import tempfile
import time
from collections.abc import Callable
from itertools import cycle
from pathlib import Path
from statistics import mean, median
from typing import Any

import httpx
from playwright.sync_api import sync_playwright

from adaicl_backend.cli import processes
from adaicl_backend.json_type import Json
from adaicl_backend.labeling import parse_config

EMAIL = "benchmark@example.com"
_IMPORTED = 10_000  # at once
_VISITS = 3


def read_rows(path: Path, count: int) -> list[tuple[Json, str]]:
    rows = [json.loads(line) for line in path.read_bytes().splitlines()[:count]]
    return [(row, row.pop("label")) for row in rows]


class Project:
    """A project in a real Label Studio, which is answered with a set's true labels."""

    def __init__(self, session: httpx.Client, folder: Path, tasks: int) -> None:
        self._session = session
        self._config = (folder / "config.xml").read_text(encoding="utf-8")
        self._labeling = parse_config(self._config).driver
        rows = read_rows(folder / "pool.jsonl", tasks)
        for number, (data, label) in zip(range(len(rows), tasks), cycle(rows.copy())):
            rows.append(({key: f"{text} ({number})" for key, text in data.items()}, label))
        settings = {"title": f"Set {folder.name}", "label_config": self._config}
        self.id = self._post("/api/projects/", settings)["id"]
        route = f"/api/projects/{self.id}/import?return_task_ids=true"
        parts = (rows[start : start + _IMPORTED] for start in range(0, len(rows), _IMPORTED))
        replies = (self._post(route, [data for data, _ in part]) for part in parts)
        task_ids = [task for reply in replies for task in reply["task_ids"]]
        self._truth = {task: label for task, (_, label) in zip(task_ids, rows, strict=True)}
        self._backend, self._answered = "", list[int]()

    def connect(self, backend: str, **extra_params: object) -> Json:
        self._backend, start = backend, time.monotonic()
        entry = {"project": self.id, "title": "AdaICL", "url": backend}
        self._post("/api/ml/", entry | {"extra_params": extra_params})

        def seconds_until(holds: Callable[[Json], bool]) -> float:
            while not holds(status := self.status()):
                if status["error"]:
                    raise SystemExit(status["error"])
                time.sleep(0.25 + status["tasks"] / 50_000)  # the status counts every task
            return round(time.monotonic() - start, 1)

        return {
            "first_queue_s": seconds_until(lambda now: bool(now["queue"])),
            "listed_s": seconds_until(lambda now: now["tasks"] == len(self._truth)),
            "ready_s": seconds_until(lambda now: now["state"] == "ready"),
        }

    def answer_next(self, pause: float) -> tuple[Json, float]:
        """The task that was served, and the seconds spent waiting for it and for the submit."""
        start = time.monotonic()
        task = self._session.get(f"/api/projects/{self.id}/next/").raise_for_status().json()
        time.sleep(pause)
        self._post(f"/api/tasks/{task['id']}/annotations/", {"result": self.truth(task["id"])})
        self._answered.append(task["id"])
        return task, time.monotonic() - start - pause

    def clear_answers(self) -> None:
        action = f"/api/dm/actions?id=delete_tasks_annotations&project={self.id}"
        self._post(action, {"selectedItems": {"all": False, "included": self._answered}})

    def label(self, count: int, pause: float) -> Json:
        turns, first = [], self.status()["labelled"]
        for earlier in range(first, first + count):
            status = self.status()
            task, wait = self.answer_next(pause)
            prefilled = any(prediction["result"] for prediction in task["predictions"] or ())
            at_head = task["id"] == status["queue"][0]
            turns.append((at_head, prefilled, status["labelled"] == earlier, wait))
        heads, prefills, fresh, waits = zip(*turns, strict=True)
        return {
            "from_head": mean(heads),
            "prefilled": mean(prefills),
            "ranked_on_every_label": mean(fresh),
            "with_examples": self.status()["suggested_with_examples"] / count,
            "median_wait_s": round(median(waits), 3),
            "longest_wait_s": round(max(waits), 3),
        }

    def ask_for_larger(self) -> None:
        """Press the dashboard's button, and wait until the larger models have begun to read."""
        route, origin = f"/projects/{self.id}/larger-models", {"Origin": self._backend}
        httpx.post(self._backend + route, data={"use": "larger"}, headers=origin)
        while not (larger := self.status()["larger"])["read"]:
            if larger["state"] not in ("downloading", "reading"):
                raise SystemExit(larger["message"])
            time.sleep(0.5)

    def accuracy(self, rows: list[tuple[Json, str]]) -> float:
        right = 0
        for data, label in rows:
            body = {"project": self.id, "tasks": [{"data": data}]}
            (answer,) = httpx.post(f"{self._backend}/predict", json=body, timeout=100).json()[
                "results"
            ]
            right += answer["result"] == self._result(label)
        return round(100 * right / len(rows), 1)

    def truth(self, task: int) -> Any:
        return self._result(self._truth[task])

    def label_in(self, result: Any) -> str:
        return next(
            one for one in self._labeling.control.label_names if self._result(one) == result
        )

    def status(self) -> Any:
        return self._session.get(f"{self._backend}/api/projects/{self.id}/status").json()

    def _result(self, label: str) -> Any:
        control = self._labeling.control
        return control.result(control.label_names.index(label), ())

    def _post(self, route: str, body: object) -> Any:
        return self._session.post(route, json=body).raise_for_status().json()


def peak_memory_gb(server: processes.Server) -> float:
    report = Path(f"/proc/{server.process.pid}/status").read_text()
    return round(int(re.findall(r"VmHWM:\s*(\d+)", report)[0]) * 1024 / 1e9, 2)


def dashboard(project: Project, backend: processes.Server, labels: int) -> Json:
    """Label in turns with the page closed and open. Each visit has an empty browser cache."""
    waits: dict[str, list[float]] = {"closed": [], "open": []}
    usable = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for _ in range(_VISITS):
            waits["closed"] += [project.answer_next(1)[1] for _ in range(labels // _VISITS)]
            with browser.new_page() as page:
                start = time.monotonic()
                page.goto(f"{backend.url}/projects/{project.id}", wait_until="domcontentloaded")
                page.wait_for_selector("#next")
                usable.append(round(time.monotonic() - start, 2))
                waits["open"] += [project.answer_next(1)[1] for _ in range(labels // _VISITS)]
    medians = {f"median_wait_{state}_s": round(median(own), 3) for state, own in waits.items()}
    return {"usable_s": usable} | medians


def beside_larger(project: Project, labels: int, pause: float) -> Json:
    """The waits count only if the larger models were still reading after the last of them."""
    figures = {"offer": project.status()["larger"], "before": project.label(labels, 0)}
    project.ask_for_larger()
    for name, seconds in {"no_pause": 0, "with_pause": pause}.items():
        before = project.status()["larger"]["read"]
        figures[name], after = project.label(labels, seconds), project.status()["larger"]
        if after["state"] != "reading":
            raise SystemExit("The larger models finished too soon. Give more --tasks.")
        figures[name]["read_by_larger"] = after["read"] - before
    return figures


def measure(
    session: httpx.Client, backend: processes.Server, folder: Path, options: argparse.Namespace
) -> Json:
    project = Project(session, folder, options.tasks)
    baseline = median(project.answer_next(0)[1] for _ in range(options.labels))
    project.clear_answers()
    figures = {"set": folder.name, "no_backend_wait_s": round(baseline, 3)}
    figures |= project.connect(backend.url)
    if options.larger:
        figures["larger"] = beside_larger(project, options.labels, options.pause)
    else:
        figures["no_pause"] = project.label(options.labels, 0)
        figures["accuracy"] = project.accuracy(read_rows(folder / "test.jsonl", options.test))
    if options.dashboard:
        figures["dashboard"] = dashboard(project, backend, options.labels)
    if options.pause and not options.larger:
        pausing = Project(session, folder, options.tasks)
        pausing.connect(backend.url)
        figures["with_pause"] = pausing.label(options.labels, options.pause)
    if folder != options.folders[-1]:  # or the next backend would take these projects up
        for used in session.get("/api/projects/").json()["results"]:
            session.delete(f"/api/projects/{used['id']}/").raise_for_status()
    return figures | {"peak_memory_gb": peak_memory_gb(backend)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--tasks", type=int, default=500)
    parser.add_argument("--labels", type=int, default=30)
    parser.add_argument("--test", type=int, default=300)
    parser.add_argument("--pause", type=float, default=3, help="0 leaves that run out")
    parser.add_argument("--dashboard", action="store_true", help="time its page in Chromium too")
    parser.add_argument("--larger", action="store_true", help="label while larger models read")
    options = parser.parse_args()

    password = secrets.token_hex()
    with (
        tempfile.TemporaryDirectory() as work,
        processes.label_studio(Path(work), processes.free_port(), EMAIL, password) as studio,
        processes.signed_in(studio.url, EMAIL, password) as session,
    ):
        access = {
            "LABEL_STUDIO_URL": studio.url,
            "LABEL_STUDIO_API_KEY": processes.new_token(session),
        }
        for folder in options.folders:
            store, logged = Path(tempfile.mkdtemp(dir=work)), studio.log.stat().st_size
            environment = access | {"ADAICL_DATA_DIR": str(store)}
            with processes.backend(store / "log", processes.free_port(), environment) as backend:
                figures = measure(session, backend, folder, options)
            late = re.findall(rb"\[ERROR\].*Read timed out", studio.log.read_bytes()[logged:])
            print(json.dumps(figures | {"webhook_timeouts": len(late)}), flush=True)


if __name__ == "__main__":
    main()
