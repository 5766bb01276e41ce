"""Compare `adaicl predict --ray` with a local run, also when one of two nodes is killed.

python -m benchmarks.saving.cluster
"""

import json
import os
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

from adaicl_backend.json_type import Json
from adaicl_core.models import DEFAULT_EMBEDDER, DEFAULT_MODEL
from benchmarks.saving.common import ADAICL, made_up, measured, save_demo_labeller, write_rows
from benchmarks.saving.local_cluster import LocalCluster, kill, local_cluster

_ROWS = 1500


def on_cluster(cluster: LocalCluster, command: Sequence[object], out: Path, kills: bool) -> Json:
    """The second node is killed once the first answers are saved."""
    command = [*command, "--out", out, "--ray", cluster.address]
    with ThreadPoolExecutor(1) as thread:
        run = thread.submit(measured, command, os.environ | cluster.environment)
        while kills and not (run.done() or (_has_answers(out) and cluster.second_nodes_workers())):
            wait([run], 0.05)
        if was_killed := kills and not run.done():
            kill(cluster.second_node)
        return {"seconds": run.result()["seconds"], "killed_in_mid_run": was_killed}


def _has_answers(out: Path) -> bool:
    return any(path.stat().st_size for path in out.parent.glob(f".{out.name}.*/*.answers"))


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, local_cluster() as cluster:
        work = Path(folder)
        save_demo_labeller(work / "labeller", 90, DEFAULT_MODEL, DEFAULT_EMBEDDER)
        file = write_rows(work / "in.jsonl", [{"text": text} for text in made_up(range(_ROWS))])
        command, local = [*ADAICL, "predict", work / "labeller", file], work / "local.csv"
        print(json.dumps({"run": "local"} | measured([*command, "--out", local])), flush=True)
        for name in ("whole", "killed"):
            found = on_cluster(cluster, command, out := work / f"{name}.csv", name == "killed")
            found["equals_local"] = out.read_bytes() == local.read_bytes()
            print(json.dumps({"run": name} | found), flush=True)


if __name__ == "__main__":
    main()
