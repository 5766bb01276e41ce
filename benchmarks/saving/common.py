"""Run `adaicl` as a user would, and measure the run."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from importlib.resources import files
from pathlib import Path

from adaicl_backend.json_type import Json
from adaicl_core import Labeller

ADAICL = (sys.executable, "-m", "adaicl_backend.cli")
_LINES = files("adaicl_backend.demo_data").joinpath("messages.jsonl").read_bytes().splitlines()
MESSAGES: dict[str, str] = {row["text"]: row["label"] for row in map(json.loads, _LINES)}


def measured(command: Sequence[object], environment: Mapping[str, str] = os.environ) -> Json:
    """From the start of the process to its end. Linux only."""
    start = time.monotonic()
    process = subprocess.Popen(list(map(str, command)), env=environment, stdout=sys.stderr)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"This failed: {' '.join(map(str, command))}")
    return {
        "seconds": round(time.monotonic() - start, 1),
        "processor_seconds": round(usage.ru_utime + usage.ru_stime, 1),
        "peak_mb": round(usage.ru_maxrss * 1024 / 1e6),
    }


def rows_in(path: Path) -> list[Json]:
    return list(map(json.loads, path.read_bytes().splitlines()))


def write_rows(path: Path, rows: Sequence[Json]) -> Path:
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def made_up(numbers: range) -> list[str]:
    """The demo's messages, each with a number so that no two are equal."""
    messages = list(MESSAGES)
    return [f"{messages[number % len(messages)]} (ticket {number})" for number in numbers]


def save_demo_labeller(folder: Path, texts: int, model: str, embedder: str) -> None:
    """Taught a third of so many of the demo's messages."""
    pool, names = list(MESSAGES)[:texts], sorted(set(MESSAGES.values()))
    labeller = Labeller(pool, names, model=model, embedder=embedder)
    for position in labeller.next_batch(texts // 3):
        labeller.teach(position, MESSAGES[pool[position]])
    labeller.save(folder)
