"""Embed the project, have the model read the working set, and hand the learner its pool."""

import logging
import math
import time
from bisect import bisect
from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate
from typing import NamedTuple

from adaicl_backend.project.learning.eta import Eta
from adaicl_backend.project.learning.neighbours import NeighbourSearch
from adaicl_backend.project.learning.pool_builder import (
    SAMPLE,
    PoolPlan,
    build_pool,
    is_worth_building,
    plan_pool,
)
from adaicl_backend.project.learning.snapshot import Snapshot
from adaicl_backend.project.learning.state import LearningState
from adaicl_backend.project.learning.working_set import WorkingSet
from adaicl_backend.runtime.models import Models
from adaicl_core.models import Role
from adaicl_core.models.checkpoints import abandoned_when
from adaicl_core.questions import Spans
from adaicl_core.selection import DEFAULT_STRATEGY
from adaicl_core.sources.bulk import BulkReader, prompt_characters
from adaicl_core.sources.reader import Reader
from adaicl_core.text.unreadable import skipping_unreadable
from adaicl_core.types import Item, Reading

log = logging.getLogger(__name__)

_CPU_EMBED_STEP, _GPU_EMBED_STEP = 256, 4096
_STEP_SECONDS, _LEAST_STEP_CHARACTERS = 1.5, 3000  # the least is about one batch on a CPU
_EMBEDDING, _READING = "embedding speed", "reading speed"  # as the cache keeps them
_LEAST_TIMED = 500  # items, before their speed can grow the working set


class ReadingProgress(NamedTuple):
    """How far the model has come through the working set."""

    read: int
    to_read: int  # 0 if no model reads it
    seconds_left: float | None  # None until both models have been timed


class PoolReader:
    """Makes one control's zero-shot readings, a short step at a time.

    Each step says whether it had anything to do. Only the reading thread takes steps.
    """

    def __init__(
        self,
        state: LearningState,
        driver: LearningState,
        reader: Reader,
        models: Models,
        on_change: Callable[[], object],
    ) -> None:
        """`driver` is the state of the control that orders the queue, which may be this one."""
        self._state, self._driver, self._reader = state, driver, reader
        self._models, self._on_change = models, on_change
        self._working_set, self._search = WorkingSet(), NeighbourSearch(state)
        self._working_set.speed, self._timed = reader.speed(), 0
        self._looked_up: set[Item] = set()
        self._sample: list[Item] = []  # what is left of the sample that is being read
        self._step_characters = float(_LEAST_STEP_CHARACTERS)
        self._embed_step = _GPU_EMBED_STEP if reader.is_on_gpu else _CPU_EMBED_STEP
        self._script_checked: dict[str, int] = {}  # at how many items
        self._embedding, self._reading = Eta(), Eta()  # by the item, and by the character
        self._has_noted_speeds = False
        self._planned: tuple[Snapshot, list[Item], PoolPlan] | None = None

    def is_done(self, snapshot: Snapshot | None = None) -> bool:
        """Whether the learner's pool is the project's, read as far as it will be."""
        now = snapshot or self._state.snapshot
        items = self._working_set.items(now)
        if not (now.study.pool and now.texts.is_whole):
            return not items
        plan = self._plan(now, items)
        is_read = self._working_set.is_embedded(now) and not _unread_labelled(now)
        return plan.is_final and plan.is_met_by(now.study.pool) and is_read

    def progress(self) -> ReadingProgress:
        now, working_set = self._state.snapshot, self._working_set
        readings, to_read = now.study.readings, working_set.items(now) if now.slow else []
        slow = now.slow
        unread = [
            item for item in to_read if item not in readings or not slow <= readings[item].sources
        ]
        rest = working_set.order(now)[working_set.embedded(now) :]
        parts = (
            self._embedding.seconds_for(sum(item not in readings for item in rest)),
            self._reading.seconds_for(sum(map(prompt_characters, unread))),
        )
        seconds = None if None in parts else sum(filter(None, parts))
        return ReadingProgress(len(to_read) - len(unread), len(to_read), seconds)

    def seconds_for_all(self) -> tuple[float, float]:
        """How long embedding and reading take here from the start; 0 if that was never timed."""
        now = self._state.snapshot
        read = {*self._working_set.items(now), *_labelled(now)} if now.slow else ()
        embedding = self._reader.speed(_EMBEDDING) or self._embedding.speed or math.inf
        reading = self._reader.speed(_READING) or self._reading.speed or math.inf
        return len(now.texts.tasks_of) / embedding, sum(map(prompt_characters, read)) / reading

    def read_as_many_as(self, other: "PoolReader") -> None:
        """Slower models that take over must not shrink the working set."""
        if other._working_set.speed > self._working_set.speed:
            self._working_set.speed = other._working_set.speed
            self._reader.note_speed(self._working_set.speed)

    def step_for_queue(self) -> bool:
        steps = self._look_up, self._embed, self._check_script, self._rebuild, self._read_labelled
        return any(step(self._state.snapshot) for step in steps)

    def step_through_pool(self) -> bool:
        steps = self._read_working_set, self._embed_rest, self._read_neighbours
        return any(step(self._state.snapshot) for step in steps)

    def _plan(self, now: Snapshot, items: list[Item]) -> PoolPlan:
        """Several steps ask between two readings, and each plan walks the whole working set."""
        last = self._planned
        if not (last and last[0] is now and last[1] is items):
            last = self._planned = now, items, plan_pool(now, items)
        return last[2]

    def _needed(self, now: Snapshot) -> list[Item]:
        return list(dict.fromkeys(self._working_set.items(now) + _labelled(now)))

    def _look_up(self, now: Snapshot) -> bool:
        if new := [item for item in self._needed(now) if item not in self._looked_up]:
            found = self._reader.cached(new)
            self._state.change(lambda study: study.with_readings(found))
            self._looked_up.update(new)
            self._on_change()
        return bool(new)

    def _embed(self, now: Snapshot) -> bool:
        new = [item for item in self._needed(now) if item not in now.study.readings]
        if not new or not self._are_ready(self._reader.quick):
            return False
        with self._embedding.timing(min(len(new), self._embed_step)):
            self._read(self._read_quickly, sorted(new, key=prompt_characters)[: self._embed_step])
        if len(new) <= self._embed_step and now.study.learner:
            self._on_change()  # a label may count now
        return True

    def _embed_rest(self, now: Snapshot) -> bool:
        if not self._are_ready(self._reader.quick) or self._working_set.is_embedded(now):
            return False
        start = self._working_set.embedded(now)
        step = self._working_set.order(now)[start : start + self._embed_step]
        new = [item for item in step if item not in now.study.readings]
        with self._embedding.timing(len(new)):
            self._read(self._read_quickly, new)
        return True

    def _check_script(self, now: Snapshot) -> bool:
        """Again whenever the project changes size. While a model loads, it is taken to be able."""
        reader, everything = self._reader, self._working_set.order(now)
        roles = {*reader.roles(reader.sources), *[Role.LANGUAGE_MODEL] * reader.takes_prompts}
        for role in self._models.ready & roles:
            if self._script_checked.get(role) != len(everything):
                self._state.set_supported(role, self._reader.can_read(role, everything[:SAMPLE]))
                self._script_checked[role] = len(everything)
                return True
        return False

    def _rebuild(self, now: Snapshot) -> bool:
        items = self._working_set.items(now)
        if not self._are_ready(self._reader.quick) or any(
            item not in now.study.readings for item in items
        ):
            return False
        plan = self._plan(now, items)
        if not is_worth_building(plan, now, self._are_ready(now.slow), self._working_set.speed):
            return False
        self._state.use_pool(build_pool(plan, now, items, self._reader.prompter.names))
        self._on_change()
        if plan.is_final and not self._has_noted_speeds:
            self._has_noted_speeds = True  # later steps may only fetch from the cache
            for kind, timed in ((_EMBEDDING, self._embedding), (_READING, self._reading)):
                if timed.speed:
                    self._reader.note_speed(timed.speed, kind)
        return True

    def _read_labelled(self, now: Snapshot) -> bool:
        unread = _unread_labelled(now)
        if not (unread and now.study.learner and self._are_ready(now.slow)):
            return False
        self._read_some(sorted(unread, key=prompt_characters))
        self._on_change()
        return True

    def _read_working_set(self, now: Snapshot) -> bool:
        # Until the listing ends, a sample would stand for its first tasks only.
        if not (now.slow and self._are_ready(now.slow) and now.texts.is_whole):
            return False
        working_set = self._working_set
        unread = _unread(now, working_set.order(now)[: working_set.size(now)])
        if not unread or self._plan(now, working_set.items(now)).is_final:
            return False
        waiting = set(unread)
        self._sample = [item for item in self._sample if item in waiting]
        if not self._sample:
            size = max(SAMPLE, bisect(_running_characters(unread), self._step_characters))
            self._sample = sorted(unread[:size], key=prompt_characters)  # so that little is padding
        # A step of writing is long, and the next task's answer must not wait behind it.
        is_slow = now.labeling.question.is_generative
        with abandoned_when(lambda: is_slow and self._state.snapshot.revision != now.revision):
            self._timed += self._read_some(self._sample)
        if self._timed >= _LEAST_TIMED and not (working_set.speed or self._models.allowance):
            self._note_speed(working_set.items(now))
        return True

    def _note_speed(self, items: list[Item]) -> None:
        """It is stored, so that a restart and a command have the same working set."""
        if seconds := self._reading.seconds_for(sum(map(prompt_characters, items))):
            self._working_set.speed = len(items) / seconds
            self._reader.note_speed(self._working_set.speed)

    def _read_neighbours(self, now: Snapshot) -> bool:
        can_read = self._are_ready(now.slow)
        if not (now.labeling.question.learns_from_readings and can_read and self.is_done(now)):
            return False
        if self._state is not self._driver:
            if items := _unread(now, self._driver.snapshot.neighbours):
                self._read_some(items)
            return bool(items)
        # The other strategies are the paper's, which have a fixed pool.
        if now.settings.strategy != DEFAULT_STRATEGY or isinstance(now.labeling.question, Spans):
            return False
        if (items := self._search.next_to_read(now, self._working_set.order(now))) and now.slow:
            self._read(self._read_in_bulk, items)
        self._search.add(
            [item for item in items if item not in self._state.snapshot.study.unreadable]
        )
        return bool(items)

    def _are_ready(self, sources: Iterable[str]) -> bool:
        return self._reader.roles(sources) <= self._models.ready

    def _read_quickly(self, items: list[Item]) -> list[Reading]:
        return self._reader.read(items, self._reader.quick)

    def _read_some(self, items: list[Item]) -> int:
        """Read as many as take about a step's time, and say how many that was."""
        totals = _running_characters(items)
        count, start = max(1, bisect(totals, self._step_characters)), time.monotonic()
        with self._reading.timing(characters := totals[count - 1]):
            self._read(self._read_in_bulk, items[:count])
        if 2 * characters >= self._step_characters:  # a few texts say nothing of a whole step
            growth = min(_STEP_SECONDS / max(time.monotonic() - start, 1e-3), 2)
            self._step_characters = max(self._step_characters * growth, _LEAST_STEP_CHARACTERS)
        return count

    def _read_in_bulk(self, items: list[Item]) -> list[Reading]:
        now = self._state.snapshot
        found = BulkReader(self._reader).read(
            items, self._reader.quick | now.slow, now.study.readings
        )
        return [found[item] for item in items]

    def _read(self, read: Callable[[list[Item]], Sequence[Reading]], items: list[Item]) -> None:
        found, failed = skipping_unreadable(read, items)
        notes = {item: f"the models cannot read it ({why})" for item, why in failed.items()}
        self._state.change(lambda study: study.with_readings(found, notes))
        for item, why in failed.items():
            tasks = self._state.snapshot.texts.tasks_of.get(item)
            log.warning("The models cannot read task %s: %s", tasks, why)


def _running_characters(items: list[Item]) -> list[int]:
    return list(accumulate(map(prompt_characters, items)))


def _labelled(snapshot: Snapshot) -> list[Item]:
    return [
        item for item in snapshot.study.replies.item_labels if item not in snapshot.study.unreadable
    ]


def _unread(snapshot: Snapshot, items: Iterable[Item]) -> list[Item]:
    """Those that are embedded, and that a slow source has yet to read."""
    readings, failed, slow = snapshot.study.readings, snapshot.study.unreadable, snapshot.slow
    return [
        i for i in items if i in readings and not slow <= readings[i].sources and i not in failed
    ]


def _unread_labelled(snapshot: Snapshot) -> list[Item]:
    needs_reading = snapshot.labeling.question.learns_from_readings
    return _unread(snapshot, snapshot.study.replies.item_labels) if needs_reading else []
