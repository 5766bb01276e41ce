"""Compare `adaicl predict` with `adaicl export`, for each kind of task in a real Label Studio.

    python -m benchmarks.saving.kinds FOLDER --other-adaicl OTHER_VENV/bin/adaicl

FOLDER holds sets as for `benchmarks.evidence`. The other installation gets the saved folder and
the texts, when Label Studio has stopped and the store is gone.
"""

import argparse
import json
import os
import re
import secrets
import tempfile
from collections.abc import Iterator
from pathlib import Path

from adaicl_backend.cli import processes
from adaicl_backend.json_type import Json
from benchmarks.labelling import EMAIL
from benchmarks.saving.common import ADAICL, measured, rows_in, write_rows

_SETS = {
    "single": "trec",
    "multiple": "goemotions",
    "77 labels": "banking77",
    "number": "stsb",
    "spans": "wnut17",
    "text": "xsum",
}
_TASKS, _WRITTEN_TASKS = 120, 12


def cases(folder: Path) -> Iterator[tuple[str, str, list[Json]]]:
    """A kind's name, its config and its labelled rows. Two kinds are rearranged from others."""

    def of(name: str, count: int = _TASKS) -> tuple[str, list[Json]]:
        config = (folder / name / "config.xml").read_text(encoding="utf-8")
        return config, rows_in(folder / name / "pool.jsonl")[:count]

    for kind, name in _SETS.items():
        yield kind, *of(name, _WRITTEN_TASKS if kind == "text" else _TASKS)
    config, rows = of("trec")
    config = re.sub("<Choices[^>]*>", '<Taxonomy name="label" toName="text">', config)
    yield "taxonomy", config.replace("</Choices>", "</Taxonomy>"), rows
    config, rows = of("stsb")
    config = re.sub("<Number[^>]*>", '<Rating name="label" toName="text" maxRating="6"/>', config)
    yield "rating", config, [row | {"label": round(row["label"]) + 1} for row in rows]


def export_and_save(folder: Path, work: Path) -> list[str]:
    """A third of each project's tasks get their label through `adaicl import`."""
    password, kinds = secrets.token_hex(), []
    with (
        tempfile.TemporaryDirectory() as data,
        processes.label_studio(Path(data), processes.free_port(), EMAIL, password) as studio,
        processes.signed_in(studio.url, EMAIL, password) as session,
    ):
        access = {"LABEL_STUDIO_URL": studio.url, "ADAICL_DATA_DIR": f"{data}/store"}
        own = os.environ | access | {"LABEL_STUDIO_API_KEY": processes.new_token(session)}
        for kind, config, rows in cases(folder):
            (place := work / kind).mkdir()
            made = session.post("/api/projects/", json={"title": kind, "label_config": config})
            project = made.raise_for_status().json()["id"]
            texts = [{name: row[name] for name in row if name != "label"} for row in rows]
            session.post(f"/api/projects/{project}/import", json=texts).raise_for_status()
            write_rows(place / "texts.jsonl", texts)
            labels = write_rows(place / "labels.jsonl", rows[::3])
            measured([*ADAICL, "import", project, labels, "--yes"], own)
            measured([*ADAICL, "export", project, "--out", place / "exported.jsonl"], own)
            measured([*ADAICL, "save", project, "--out", place / "labeller"], own)
            kinds.append(kind)
    return kinds


def compare(program: Path, place: Path) -> Json:
    arguments = place / "labeller", place / "texts.jsonl", "--out", place / "predicted.jsonl"
    measured([program, "predict", *arguments], os.environ | {"ADAICL_DATA_DIR": f"{place}/none"})
    exported, predicted = (rows_in(place / f"{one}.jsonl") for one in ("exported", "predicted"))
    pairs = list(zip(exported, predicted, strict=True))
    return {
        "rows": len(pairs),
        "by_model": sum(row["source"] == "model" for row in predicted),
        "same_label": sum(one["label"] == other["label"] for one, other in pairs),
        "same_cells": sum(all(a[n] == b[n] for n in a if n != "id") for a, b in pairs),
    }


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.saving.kinds", description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--other-adaicl", type=Path, required=True)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        for kind in export_and_save(options.folder, Path(work)):
            found = compare(options.other_adaicl, Path(work) / kind)
            print(json.dumps({"kind": kind} | found), flush=True)


if __name__ == "__main__":
    main()
