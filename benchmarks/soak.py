"""Four annotators label two projects, while the backend is killed and Label Studio restarted.

    python -m benchmarks.soak FOLDER FOLDER

The folders are as for `benchmarks.labelling`. All kills fall in the first half, so that the memory
of the second half is one process's. Tuning is on in the first project, and off in the second.
Label Studio's own variables can put it on PostgreSQL.
"""

import argparse
import json
import random
import secrets
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack
from functools import partial
from pathlib import Path
from typing import Any

import httpx
import numpy as np
import psutil

from adaicl_backend.cli import processes
from adaicl_backend.json_type import Json
from adaicl_backend.studio.ownership import RETIRED
from benchmarks.labelling import EMAIL, Project
from benchmarks.team import signed_up

_ANNOTATORS, _KILLS, _RESTARTS_AT = 4, 10, (0.27, 0.7)
_TIDY_SECONDS = 60  # an hour by default, which the run would not see the end of
_PATIENCE_SECONDS = 300


class Restartable:
    """A server that can be stopped and started again."""

    def __init__(self, start: Callable[[], AbstractContextManager[processes.Server]]) -> None:
        self._start, self._running = start, ExitStack()
        self.start()

    def start(self) -> None:
        self.server = self._running.enter_context(self._start())

    def stop(self) -> None:
        self._running.close()


class Team:
    """The annotators, and what happened to their calls."""

    def __init__(self, labels: int, pause: float) -> None:
        self.labels, self.pause, self.submitted = labels, pause, list[int]()
        self.outcomes, self.waits = Counter[str](), list[float]()
        self.studio_is_up = threading.Event()
        self.studio_is_up.set()
        self._turns = iter(range(labels))

    def has_done(self, share: float) -> bool:
        return len(self.submitted) >= share * self.labels

    def work(self, session: httpx.Client, project: Project, seed: int) -> None:
        rng = random.Random(seed)
        for _ in self._turns:
            task, waited = self._call(session, "GET", f"/api/projects/{project.id}/next/")
            if not task:
                continue
            time.sleep(self.pause * rng.uniform(0.5, 1.5))
            shown = (task["predictions"] or [{}])[0]
            self.outcomes["pre-filled"] += bool(shown.get("result"))
            answer = {"result": project.truth(task["id"]), "parent_prediction": shown.get("id")}
            saved, more = self._call(
                session, "POST", f"/api/tasks/{task['id']}/annotations/", answer
            )
            if saved:
                self.submitted.append(project.id)
                self.waits.append(waited + more)

    def _call(
        self, session: httpx.Client, method: str, route: str, body: Json | None = None
    ) -> tuple[Any, float]:
        """Only a Label Studio that we have stopped is tried again."""
        while True:
            start = time.monotonic()
            try:
                reply = session.request(method, route, json=body)
            except httpx.TransportError:
                if not self.studio_is_up.is_set():
                    self.outcomes["calls while Label Studio was down"] += 1
                    self.studio_is_up.wait()
                    continue
                self.outcomes[f"{method} got no reply"] += 1
                return None, 0
            self.outcomes[f"{method} {reply.status_code}"] += 1
            return reply.json() if reply.is_success else None, time.monotonic() - start


def wait_until(holds: Callable[[], bool]) -> None:
    give_up_at = time.monotonic() + _PATIENCE_SECONDS
    while time.monotonic() < give_up_at and not holds():
        time.sleep(0.5)


def disturb(team: Team, projects: list[Project], studio: Restartable, backend: Restartable) -> Json:
    """The queue is back when it reflects every label that was given before the restart."""

    def seconds_to_recover(start: Callable[[], None]) -> float:
        began, given = time.monotonic(), Counter(team.submitted)
        start()

        def is_back(project: Project) -> bool:
            now = project.status()
            return bool(not now["error"] and now["queue"] and now["labelled"] >= given[project.id])

        wait_until(lambda: all(map(is_back, projects)))
        return round(time.monotonic() - began, 1)

    events = [((number + 1) / (2 * _KILLS + 2), "kill") for number in range(_KILLS)]
    events += [(share, "restart") for share in _RESTARTS_AT]
    events += [(share / 20, "memory") for share in range(10, 21)]
    found: Json = {"after_kill_s": [], "after_restart_s": [], "killed_at": [], "memory_mb": {}}
    found["tuning_at"] = {}
    for share, event in sorted(events):
        wait_until(partial(team.has_done, share))
        tuning = projects[0].status()["tuning"] or {}
        found["tuning_at"][f"{event} {len(team.submitted)}"] = tuning.get("state")
        if event == "kill":
            time.sleep(random.random())
            backend.server.process.kill()
            backend.stop()
            found["killed_at"].append(len(team.submitted))
            found["after_kill_s"].append(seconds_to_recover(backend.start))
        elif event == "restart":
            team.studio_is_up.clear()
            studio.stop()
            studio.start()
            team.studio_is_up.set()
            found["after_restart_s"].append(seconds_to_recover(lambda: None))
        else:
            memory = psutil.Process(backend.server.process.pid).memory_info().rss
            found["memory_mb"][len(team.submitted)] = round(memory / 1e6)
    return found


def left_behind(session: httpx.Client, project: Project, backend: str) -> Json:
    tasks = session.get(f"/api/tasks/?project={project.id}&fields=all&page_size=10000").json()
    theirs, rows = {}, Counter[str]()
    for task in tasks["tasks"]:
        cited = {annotation["parent_prediction"] for annotation in task["annotations"]}
        for annotation in task["annotations"]:
            theirs[task["id"]] = project.label_in(annotation["result"])
        for row in task["predictions"]:
            kind = "queue rows" if row["model_version"] in ("AdaICL", RETIRED) else "suggestions"
            place = "on finished tasks" if task["is_labeled"] else "on open tasks"
            rows["cited by an annotation" if row["id"] in cited else f"{kind} {place}"] += 1
    route, origin = f"{backend}/projects/{project.id}/download", {"Origin": backend}
    held = httpx.post(route, data={"format": "jsonl"}, headers=origin, timeout=600).content
    ours = {
        r["id"]: r["label"] for r in map(json.loads, held.splitlines()) if r["source"] == "human"
    }
    counts = {"annotations": tasks["total_annotations"], "labels": len(theirs)}
    return counts | {"labels_are_equal": ours == theirs, "rows": rows}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs=2)
    parser.add_argument("--tasks", type=int, default=1000, help="in each project")
    parser.add_argument("--labels", type=int, default=1000)
    parser.add_argument("--pause", type=float, default=3, help="an annotator's mean, in seconds")
    options, password = parser.parse_args(), secrets.token_hex()
    work, ports = Path(tempfile.mkdtemp()), (processes.free_port(), processes.free_port())
    print(f"The logs are in {work}", flush=True)
    with ExitStack() as stack:
        studio = Restartable(lambda: processes.label_studio(work, ports[0], EMAIL, password))
        stack.callback(studio.stop)
        owner = stack.enter_context(processes.signed_in(studio.server.url, EMAIL, password))
        settings = {"LABEL_STUDIO_URL": studio.server.url, "ADAICL_DATA_DIR": str(work)}
        settings["LABEL_STUDIO_API_KEY"] = processes.new_token(owner)
        settings["ADAICL_TIDY_SECONDS"] = str(_TIDY_SECONDS)
        backend = Restartable(lambda: processes.backend(work / "adaicl.log", ports[1], settings))
        stack.callback(backend.stop)
        projects = [Project(owner, folder, options.tasks) for folder in options.folders]
        for project, tune in zip(projects, ("on", "off"), strict=True):
            project.connect(backend.server.url, tune=tune)

        team, began = Team(options.labels, options.pause), time.monotonic()
        with ThreadPoolExecutor(_ANNOTATORS) as threads:
            emails = (f"annotator{number}@example.com" for number in range(_ANNOTATORS))
            sessions = [signed_up(studio.server.url, one, password) for one in emails]
            shifts = [
                threads.submit(team.work, session, projects[number % 2], number)
                for number, session in enumerate([stack.enter_context(one) for one in sessions])
            ]
            figures = disturb(team, projects, studio, backend)
            for shift in shifts:
                shift.result()
        figures |= {"minutes": round((time.monotonic() - began) / 60), "calls": team.outcomes}
        figures["wait_s_50_95_100"] = np.percentile(team.waits, [50, 95, 100]).round(2).tolist()
        time.sleep(4 * _TIDY_SECONDS)  # the reserve shrinks three minutes after the last label
        figures["tuning"] = projects[0].status()["tuning"]
        figures["projects"] = [left_behind(owner, one, backend.server.url) for one in projects]
    print(json.dumps(figures, indent=1))


if __name__ == "__main__":
    main()
