"""Label a set with a chat model that replays recorded answers, and kill the backend on the way.

    python -m benchmarks.chat FOLDER

The folder holds config.xml and pool.jsonl; a row has `text`, `label` and a chatbot's answer.
It runs a real Label Studio and a real backend, and prints one JSON object.
"""

import argparse
import json
import secrets
import tempfile
import threading
import time
from pathlib import Path

import httpx

from adaicl_backend.cli import processes
from adaicl_backend.json_type import Json
from benchmarks.labelling import EMAIL, Project, read_rows
from benchmarks.replay import Response, completion, replaying

_REPLY_SECONDS, _QUIET_SECONDS = 0.3, 5


def settled(project: Project) -> Json:
    """The chat model's status, once it has nothing left to ask."""
    before = None
    while True:
        time.sleep(_QUIET_SECONDS)
        status = project.status()
        if status["error"] or (status["chat"] or {}).get("state") == "error":
            raise SystemExit(status["error"] or status["chat"]["message"])
        now: Json = status["chat"]
        if status["state"] == "ready" and now == before and now["state"] in ("waiting", "spent"):
            return now
        before = now


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--column", default="chatgpt")
    parser.add_argument("--tasks", type=int, default=300)
    parser.add_argument("--labels", type=int, default=40)
    parser.add_argument("--budget", type=int, default=100)
    parser.add_argument("--rate", type=int, default=2, help="requests a second")
    options = parser.parse_args()

    rows = read_rows(options.folder / "pool.jsonl", options.tasks)
    recorded = {data["text"]: data[options.column] for data, _ in rows}
    is_doomed, is_killed = threading.Event(), threading.Event()

    def respond(text: str, body: Json) -> Response:
        if is_doomed.is_set() and not is_killed.is_set():  # while it waits for a paid reply
            backend.process.kill()
            is_killed.set()
        time.sleep(_REPLY_SECONDS)
        return completion(recorded[text])

    password, port = secrets.token_hex(), processes.free_port()
    with (
        tempfile.TemporaryDirectory() as work,
        replaying(respond) as replay,
        processes.label_studio(Path(work), processes.free_port(), EMAIL, password) as studio,
        processes.signed_in(studio.url, EMAIL, password) as session,
    ):
        replay.requests_a_second, log = options.rate, Path(work, "backend.log")
        environment = {
            "LABEL_STUDIO_URL": studio.url,
            "LABEL_STUDIO_API_KEY": processes.new_token(session),
            "ADAICL_DATA_DIR": str(Path(work, "store")),
            "ADAICL_CHAT_URL": replay.url,
            "ADAICL_CHAT_MODEL": options.column,
        }
        project, half = Project(session, options.folder, len(rows)), options.labels // 2
        with processes.backend(log, port, environment) as backend:
            project.connect(backend.url, chat_budget=options.budget // 2)
            served = [project.answer_next(0.5) for _ in range(half)]
            settled(project)
            is_doomed.set()
            route, headers = f"{backend.url}/projects/{project.id}/chat", {"Origin": backend.url}
            httpx.post(route, data={"budget": options.budget}, headers=headers)
            while not is_killed.wait(2):
                served.append(project.answer_next(0))
        with processes.backend(log, port, environment) as backend:
            settled(project)
            served += [project.answer_next(0.5) for _ in range(options.labels - len(served))]
            status = settled(project)
    figures = {name: status[name] for name in ("budget", "spent", "answered", "unreadable", "lost")}
    figures |= {"requests": len(replay.seen), "rate_limited": replay.limited}
    figures |= {"paid": replay.paid.total(), "duplicates": replay.duplicates}
    print(json.dumps(figures | {"labels": len(served)}))


if __name__ == "__main__":
    main()
