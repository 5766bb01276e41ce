"""A real Ray cluster of two one-core nodes on loopback, for a benchmark and a test."""

import os
import secrets
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from subprocess import PIPE

import psutil
from huggingface_hub.constants import HF_HOME


@dataclass(frozen=True)
class LocalCluster:
    """What a command needs to reach the cluster, and the node that can be killed."""

    address: str
    environment: dict[str, str]
    second_node: psutil.Process

    def second_nodes_workers(self) -> int:
        """How many copies of the labeller it runs. Ray names a process after its actor."""
        with suppress(psutil.NoSuchProcess):  # one has just ended
            workers = self.second_node.children(recursive=True)
            return sum(one.name().startswith("ray::MapWorker") for one in workers)
        return 0


@contextmanager
def local_cluster() -> Iterator[LocalCluster]:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        home = Path(folder)
        # Without this file, the head asks cloud providers' metadata services where it runs.
        (home / "ray_bootstrap_config.yaml").write_text("provider: {type: local}")
        environment = {
            "HOME": str(home),
            "RAY_TMPDIR": str(home),
            "HF_HOME": HF_HOME,
            "RAY_AUTH_MODE": "token",
            "RAY_AUTH_TOKEN": secrets.token_hex(),
            "RAY_worker_niceness": "0",  # else any other work on this machine starves them
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # on any system, this keeps it on loopback
        }
        command = [sys.executable, __file__]
        nodes = psutil.Popen(
            command, env=os.environ | environment, stdin=PIPE, stdout=PIPE, text=True
        )
        with nodes:
            try:
                address, second = nodes.stdout.readline().split()
                yield LocalCluster(address, environment, psutil.Process(int(second)))
            finally:
                kill(nodes)


def kill(node: psutil.Process) -> None:
    """As a power cut would."""
    with suppress(psutil.NoSuchProcess):
        for process in [node, *node.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                process.kill()


def _serve() -> None:
    """In a process of its own, since Ray reads its settings when it is imported."""
    from ray.cluster_utils import Cluster

    cluster = Cluster()
    checks = {"health_check_period_ms": 300}  # else a dead node is noticed after 15 s or more
    cluster.add_node(include_dashboard=False, _system_config=checks)
    (second,) = cluster.add_node().all_processes["raylet"]
    print(cluster.address, second.process.pid, flush=True)
    sys.stdin.read()  # until the parent ends


if __name__ == "__main__":
    _serve()
