"""What all parts share: the sets, the models, and results that are kept between runs."""

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from adaicl_backend.json_type import Json
from adaicl_backend.settings import Settings
from adaicl_backend.tables.labelled import Dataset, load_dataset
from adaicl_core.learning.learner import Learner
from adaicl_core.learning.pool import Pool
from adaicl_core.selection import DEFAULT_STRATEGY, STRATEGIES
from adaicl_core.simulation import Plan, Rows, simulate
from adaicl_core.sources.bulk import BulkReader
from adaicl_core.types import Item
from benchmarks.simulator import Simulator

POOL_SIZE, TEST_SIZE = 500, 300


@dataclass(frozen=True)
class Bench:
    """Loads sets, runs simulations and keeps their results."""

    folder: Path
    out: Path
    settings: Settings
    simulator: Simulator

    def dataset(
        self, name: str, pool: int | None = POOL_SIZE, test: int | None = TEST_SIZE
    ) -> Dataset:
        files = (self.folder / name / file for file in ("pool.jsonl", "test.jsonl", "config.xml"))
        return load_dataset(*files, pool_size=pool, test_size=test)

    def once(self, name: str, measure: Callable[[], Json]) -> Any:
        """The result saved under `name`, measured now if there is none."""
        path = self.out / f"{name}.json"
        if not path.exists():
            unfinished = path.with_suffix(".part")
            unfinished.write_text(json.dumps(measure()))
            unfinished.replace(path)
        return json.loads(path.read_text())

    def simulated(self, name: str, plan: Plan, seeds: int) -> Any:
        """What `adaicl simulate --pool-size 500 --test-size 300` reports."""

        def measure() -> Json:
            dataset = self.dataset(name)
            pools = [dataset.pool.drawn(seed) for seed in range(seeds)]
            return simulate(
                plan, pools, dataset.test, self.simulator.reader(dataset.question)
            ).report()

        key = f"{name}-{plan.strategy}-{plan.budget}-labels-{plan.examples}-shot-{seeds}-seeds"
        return self.once(key, measure)


def pool_of(bulk: BulkReader, items: Iterable[Item]) -> Pool:
    return Pool(bulk.reader.question, bulk.read_pool(items), bulk.reader.prompter.names)


def taught(pool: Pool, rows: Rows) -> Learner:
    learner = Learner(pool, STRATEGIES[DEFAULT_STRATEGY])
    for row, item in rows.items.items():
        learner.teach(item, pool.readings[item], rows.labels[row])
    return learner


def point_at(report: Json, labels: int) -> Json:
    curve: list[Json] = report["curve"]
    return next(point for point in curve if point["labels"] == labels)


def print_table(header: Sequence[str], rows: Sequence[Sequence[str | float]]) -> None:
    """As Markdown, with numbers to one decimal."""
    for row in [header, ["---"] * len(header), *rows]:
        cells = (cell if isinstance(cell, str) else f"{cell:.1f}" for cell in row)
        print(f"| {' | '.join(cells)} |")
    print(flush=True)
