"""Time and memory at a usual size and at ten times it, in a real Label Studio.

    python -m benchmarks.sizes

The texts are the demo's messages, joined to the length wanted. Each size gets a new backend.
"""

import csv
import json
import random
import secrets
import tempfile
import time
import tracemalloc
from dataclasses import dataclass, replace
from pathlib import Path

import httpx

from adaicl_backend.cli import processes
from adaicl_backend.json_type import Json
from adaicl_backend.tables.labelled import load_dataset
from benchmarks.labelling import EMAIL, Project, peak_memory_gb
from benchmarks.saving.common import MESSAGES

_TASKS, _LABELS_GIVEN = 200, 20
_MESSAGES = list(MESSAGES)


@dataclass(frozen=True)
class Size:
    """How large a made-up project is in each respect."""

    characters: int = 500
    labels: int = 20
    tags: int = 50  # beside the labels
    depth: int = 4
    batch: int = 100  # new texts in one request

    def config(self) -> str:
        options = "".join(f'<Choice value="topic {number}"/>' for number in range(self.labels))
        form = f'<Text name="t" value="$text"/><Choices name="c" toName="t">{options}</Choices>'
        boxes = '<View style="padding: 0; margin: 0"/>' * self.tags
        return "<View>" * self.depth + boxes + form + "</View>" * self.depth

    def rows(self, count: int, seed: int = 0) -> list[Json]:
        rng, parts = random.Random(seed), self.characters // min(map(len, _MESSAGES)) + 1
        texts = (" ".join(rng.choices(_MESSAGES, k=parts))[: self.characters] for _ in range(count))
        return [{"text": text, "label": f"topic {rng.randrange(self.labels)}"} for text in texts]


_USUAL = Size()
_SIZES = {
    "usual": _USUAL,
    "text": replace(_USUAL, characters=5000),
    "labels": replace(_USUAL, labels=200),
    "config and request": replace(_USUAL, tags=500, depth=40, batch=1000),
}


def in_label_studio(session: httpx.Client, access: Json, size: Size, folder: Path) -> Json:
    (folder / "config.xml").write_text(size.config())
    (folder / "pool.jsonl").write_text("\n".join(map(json.dumps, size.rows(_TASKS))))
    project, environment = Project(session, folder, _TASKS), {"ADAICL_DATA_DIR": str(folder)}
    with processes.backend(folder / "log", processes.free_port(), access | environment) as backend:
        figures = project.connect(backend.url) | project.label(_LABELS_GIVEN, 0)
        asked = {"project": project.id, "tasks": [{"data": r} for r in size.rows(size.batch, 1)]}
        reply = httpx.post(f"{backend.url}/predict", json=asked, timeout=200)
        figures["request_s"] = round(reply.elapsed.total_seconds(), 1)
        figures["request_answered"] = sum(bool(one["result"]) for one in reply.json()["results"])
        figures["peak_memory_gb"] = peak_memory_gb(backend)
    session.delete(f"/api/projects/{project.id}/").raise_for_status()
    return figures


def reading_a_file(rows: int, path: Path) -> Json:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("text", "label"), *(r.values() for r in _USUAL.rows(rows))])
    started = time.perf_counter()
    load_dataset(path, None, None)
    seconds = time.perf_counter() - started
    tracemalloc.start()
    load_dataset(path, None, None)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return {"rows": rows, "seconds": round(seconds, 2), "peak_mb": round(peak / 1e6)}


def main() -> None:
    password = secrets.token_hex()
    with (
        tempfile.TemporaryDirectory() as work,
        processes.label_studio(Path(work), processes.free_port(), EMAIL, password) as studio,
        processes.signed_in(studio.url, EMAIL, password) as session,
    ):
        token = processes.new_token(session)
        access = {"LABEL_STUDIO_URL": studio.url, "LABEL_STUDIO_API_KEY": token}
        for name, size in _SIZES.items():
            figures = in_label_studio(session, access, size, Path(tempfile.mkdtemp(dir=work)))
            print(json.dumps({"size": name} | figures), flush=True)
        for rows in (10_000, 100_000):
            print(json.dumps(reading_a_file(rows, Path(work) / "pool.csv")))


if __name__ == "__main__":
    main()
