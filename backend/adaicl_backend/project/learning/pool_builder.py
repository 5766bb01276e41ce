"""Decide which items the learner's pool holds, as more and more of them are read."""

from dataclasses import replace
from typing import NamedTuple

from adaicl_backend.project.learning.snapshot import Snapshot
from adaicl_core.learning.pool import Pool
from adaicl_core.models import Role
from adaicl_core.types import Floats, Item

# The model reads random samples of this size, so what it has read so far stands for the pool.
# From the first sample on, ranking those beats ranking everything by embeddings alone.
SAMPLE = 128
_MOST_TABLE_BYTES = 300_000_000  # of the vectors of each word, or of each passage


class PoolPlan(NamedTuple):
    """The pool as it should be now."""

    items: list[Item]
    uses_model: bool  # else it goes by the embeddings alone
    is_final: bool  # the model has read as much of the working set as it will

    def is_met_by(self, pool: Pool) -> bool:
        return (pool.uses_model, pool.items) == (self.uses_model, self.items)


def plan_pool(snapshot: Snapshot, working_set: list[Item]) -> PoolPlan:
    tasks_of, unreadable = snapshot.texts.tasks_of, snapshot.unreadable
    added = (item for item in snapshot.neighbours if item in tasks_of and item not in unreadable)
    items = list(dict.fromkeys([*working_set, *added]))
    if not snapshot.first_reader:
        return PoolPlan(items, uses_model=False, is_final=True)
    found = ((item, snapshot.readings.get(item)) for item in items)
    scores = {item: one.scores for item, one in found if one and one.scores}
    by_word = snapshot.first_reader is Role.ENCODER
    unlabelled = (item for item in scores if item not in snapshot.labels)
    tables = (scores[i].hidden if by_word else snapshot.readings[i].parts for i in unlabelled)
    is_full = sum(table.nbytes for table in tables) >= _MOST_TABLE_BYTES
    read = sum(item in scores for item in working_set)
    is_final = is_full or read == len(working_set)
    uses_model = is_final or read >= SAMPLE
    return PoolPlan(list(scores) if uses_model else working_set, uses_model, is_final)


def is_worth_building(plan: PoolPlan, snapshot: Snapshot, is_model_ready: bool) -> bool:
    """Building costs more than a step of reading, so a growing pool waits until it doubles."""
    if not (current := snapshot.pool):
        return bool(plan.items)
    is_growing = current.uses_model and plan.uses_model and not plan.is_final and is_model_ready
    doubled = 2 * len(current) - len(current.rows(snapshot.labels))
    is_early = is_growing and len(current) < len(plan.items) < doubled
    return not (plan.is_met_by(current) or is_early)


def build_pool(
    plan: PoolPlan, snapshot: Snapshot, working_set: list[Item], names: Floats
) -> Pool | None:
    """`names` are the embeddings of the task's options."""
    usual = set(working_set)
    readings = {i: replace(snapshot.readings[i], is_sought=i not in usual) for i in plan.items}
    if not plan.uses_model:
        readings = {item: replace(reading, scores=None) for item, reading in readings.items()}
    return Pool(snapshot.labeling.question, readings, names) if readings else None
