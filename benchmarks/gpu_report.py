"""Run every GPU check, and print one page that can be pasted into a bug report.

Each check runs in a process of its own, so a failure or a lack of memory spoils no other.
"""

import argparse
import json
import os
import platform
import shutil
import subprocess
import sys
import tempfile
import time
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path

import torch

from adaicl_backend.runtime.models import device_for
from adaicl_backend.settings import load_settings
from adaicl_core.models.device import why_card_is_unused
from benchmarks.saving.common import MESSAGES, made_up, write_rows

_LINES_SHOWN = 25  # from the end of a check's output
_7B_BYTES = 36 * 10**9
_QUIET = {"HF_HUB_DISABLE_PROGRESS_BARS": "1", "TRANSFORMERS_VERBOSITY": "error"}
_LIVE_TESTS = "arrives_prefilled or uses_the_labelled_examples"


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.gpu_report", description=__doc__)
    parser.add_argument("--texts", type=int, default=5000, help="for the first read")
    parser.add_argument("--cpu", action="store_true", help="go on without a GPU, to try this")
    options, device = parser.parse_args(), device_for(load_settings())
    if device.kind == "cpu" and not options.cpu:
        sys.exit(f"No GPU is in use. {why_card_is_unused() or ''}".strip())
    print(f"# AdaICL on {device}\n\n{_machine()}", flush=True)
    fits_7b = device.kind == "cuda" and device.free_bytes() >= _7B_BYTES
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        _write_set(folder, options.texts)
        commands = checks(folder, options.texts, fits_7b)
        passed = [_run(title, command, folder) for title, command in commands.items()]
    sys.exit(not all(passed))


def checks(folder: Path, texts: int, fits_7b: bool) -> dict[str, list[str]]:
    """What follows `python -m`, by the check's title."""
    tuning = "--tune on --budget 100 --pool-size 150 --seeds 1 --audit-share 0"
    return {
        "Agreement with the processor": ["pytest", "-q", "-m", "gpu", "tests/core"],
        "A model of 7B's shape": ["benchmarks.gpu", *([] if fits_7b else ["--tiny"])],
        "The first read": ["benchmarks.speed", str(folder), "--texts", str(texts)],
        "One round of tuning": [
            *("adaicl_backend.cli", "simulate", str(folder / "pool.jsonl")),
            *("--config", str(folder / "config.xml"), *tuning.split()),
        ],
        "Labelling in Label Studio": [
            *("pytest", "-q", "tests/e2e/test_labelling.py", "-k", _LIVE_TESTS)
        ],
    }


def _machine() -> str:
    found = {"system": platform.platform(), "python": platform.python_version()}
    found |= {name: version(name) for name in ("torch", "transformers", "sentence-transformers")}
    found["cuda"] = str(torch.version.cuda)
    if shutil.which("nvidia-smi"):
        query = ["nvidia-smi", "--query-gpu=name,memory.total,driver_version", "--format=csv"]
        found["cards"] = subprocess.run(query, capture_output=True, text=True).stdout
    return f"```\n{json.dumps(found, indent=1)}\n```"


def _write_set(folder: Path, count: int) -> None:
    """The demo's messages, so that nothing but the models need be downloaded."""
    labels = list(MESSAGES.values())
    texts = enumerate(made_up(range(max(count, len(labels)))))
    rows = [{"text": text, "label": labels[at % len(labels)]} for at, text in texts]
    write_rows(folder / "pool.jsonl", rows)
    config = files("adaicl_backend.label_config").joinpath("customer_messages.xml")
    (folder / "config.xml").write_text(config.read_text())


def _run(title: str, command: list[str], folder: Path) -> bool:
    # The user's own store stays as it is, and the speed is that of the default models.
    environment = {"ADAICL_PRESET": "english"} | _QUIET | os.environ
    start = time.monotonic()
    run = subprocess.run(
        [sys.executable, "-m", *command],
        env=environment | {"ADAICL_DATA_DIR": str(folder / "store")},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    verdict = f"{'FAILED' if run.returncode else 'ran'} in {time.monotonic() - start:.0f} s"
    shown = "\n".join(run.stdout.strip().splitlines()[-_LINES_SHOWN:])
    print(
        f"\n## {title}: {verdict}\n\n```\n{shown.replace(str(Path.home()), '~')}\n```", flush=True
    )
    return not run.returncode


if __name__ == "__main__":
    main()
