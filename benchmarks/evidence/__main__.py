"""Measure one part of docs/evidence.md on a folder of sets, and print its tables.

Each set is a folder with config.xml, pool.jsonl and test.jsonl. Finished runs are kept in --out
and readings in the store, so the same command goes on where it stopped.
"""

import argparse
import hashlib
import sys
from importlib import import_module
from pathlib import Path

from adaicl_backend.cli.terminal import progress_bars
from adaicl_backend.errors import AdaICLError
from adaicl_backend.runtime.models import device_for
from adaicl_backend.settings import load_settings
from benchmarks.evidence.bench import Bench
from benchmarks.simulator import Simulator


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.evidence", description=__doc__)
    parser.add_argument(
        "part",
        choices=[
            *("real", "peers", "learner", "kinds", "k-shot", "paper"),
            *("precision", "doubts", "tuning", "slow-learner", "finding", "counting"),
            *(
                "fast",
                "presets",
                "forms",
                "long-texts",
                "opinions",
                "accepting",
                "small",
                "reviews",
            ),
        ],
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--sets", nargs="+", help="default: the part's own")
    parser.add_argument("--seeds", type=int, help="default: the part's own")
    parser.add_argument("--out", type=Path, default=Path("benchmarks/results"))
    options = parser.parse_args()

    part = import_module(f"benchmarks.evidence.{options.part.replace('-', '_')}")
    settings = load_settings()
    # Results of other models or other data must not be taken for these.
    source = repr(
        (settings.model, settings.embedder, device_for(settings), options.folder.resolve())
    )
    out = options.out / hashlib.sha256(source.encode()).hexdigest()[:8]
    out.mkdir(parents=True, exist_ok=True)
    with progress_bars() as progress:
        bench = Bench(options.folder, out, settings, Simulator(settings, progress))
        part.run(bench, options.sets or part.SETS, options.seeds or part.SEEDS)
    print(f"Results and plots are in {out}")


if __name__ == "__main__":
    try:
        main()
    except AdaICLError as error:
        sys.exit(f"Error: {error}")
