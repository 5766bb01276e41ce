"""Decide which items the learner's pool holds, as more and more of them are read."""

import math
from dataclasses import replace
from typing import NamedTuple

from adaicl_backend.project.learning.snapshot import Snapshot
from adaicl_core.learning.pool import Pool
from adaicl_core.types import Floats, Item

# Slow sources read random samples of this size, so what they have read so far stands for the pool.
# From the first sample on, ranking those beats ranking everything by embeddings alone.
SAMPLE = 128
_NEAR_SECONDS = 30
_MOST_TABLE_BYTES = 300_000_000  # of the vectors of each word, or of each passage


class PoolPlan(NamedTuple):
    """The pool as it should be now."""

    items: list[Item]
    sources: frozenset[str]
    is_final: bool  # the slow sources have read as much of the working set as they will
    unread: int = 0  # of the working set

    def is_met_by(self, pool: Pool) -> bool:
        return (pool.sources, pool.items) == (self.sources, self.items)


def plan_pool(snapshot: Snapshot, working_set: list[Item]) -> PoolPlan:
    tasks_of, unreadable = snapshot.texts.tasks_of, snapshot.study.unreadable
    added = (item for item in snapshot.neighbours if item in tasks_of and item not in unreadable)
    items = list(dict.fromkeys([*working_set, *added]))
    quick, slow, readings = snapshot.study.bulk.reader.quick, snapshot.slow, snapshot.study.readings
    if not slow:
        return PoolPlan(items, quick, is_final=True)
    read = {item: one for item in items if (one := readings.get(item)) and slow <= one.sources}
    labels = snapshot.study.replies.item_labels
    unlabelled = (one for item, one in read.items() if item not in labels)
    tables = (table for one in unlabelled for table in one.arrays.values() if table.ndim > 1)
    count = sum(item in read for item in working_set)
    is_final = count == len(working_set) or sum(one.nbytes for one in tables) >= _MOST_TABLE_BYTES
    if is_final or count >= SAMPLE:
        return PoolPlan(list(read), quick | slow, is_final, len(working_set) - count)
    return PoolPlan(working_set, quick, is_final)


def is_worth_building(
    plan: PoolPlan, snapshot: Snapshot, is_model_ready: bool, speed: float
) -> bool:
    """Building costs more than a step of reading, so a growing pool waits until it doubles.

    It waits for the end if a model that reads `speed` items a second is nearly there.
    """
    if not (current := snapshot.study.pool):
        return bool(plan.items)
    is_growing = (
        snapshot.reach[0]
        and current.sources == plan.sources
        and not plan.is_final
        and is_model_ready
    )
    doubled = 2 * len(current) - len(current.rows(snapshot.study.replies.item_labels))
    is_end_near = plan.unread < speed * _NEAR_SECONDS
    is_early = is_growing and len(current) < len(plan.items) < (
        math.inf if is_end_near else doubled
    )
    return not (plan.is_met_by(current) or is_early)


def build_pool(
    plan: PoolPlan, snapshot: Snapshot, working_set: list[Item], names: Floats
) -> Pool | None:
    """`names` are the embeddings of the task's options."""
    usual = set(working_set)
    own = (snapshot.study.readings[item].only(plan.sources) for item in plan.items)
    pairs = zip(plan.items, own, strict=True)
    readings = {item: one if item in usual else replace(one, is_sought=True) for item, one in pairs}
    return Pool(snapshot.labeling.question, readings, names) if readings else None
