"""Embed the project, have the model read a working set, and build the learner's pool."""

import logging
import math
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from adaicl_backend.project.pace import Pace
from adaicl_backend.project.study import Study
from adaicl_backend.project.working_set import Draw, Scout
from adaicl_backend.runtime.models import Models
from adaicl_core.models import Role
from adaicl_core.models.checkpoints import abandoned_when
from adaicl_core.pool import Pool
from adaicl_core.selection import DEFAULT_STRATEGY
from adaicl_core.types import Item, Reading

log = logging.getLogger(__name__)

_EMBED_STEP = 256
_STEP_SECONDS, _LEAST_STEP_CHARACTERS = 1.5, 3000  # the least is about one batch on a CPU
_PROMPT_CHARACTERS = 120  # roughly what the question and options add to an item
# The model reads random samples of this size, so what it has read so far stands for the pool.
# From the first sample on, ranking those beats ranking everything by embeddings alone.
_SAMPLE = 128
_MOST_WRITTEN, _MOST_BYTES = 4 * _SAMPLE, 300_000_000  # two kinds of reading are dearer
_EMBEDDED_SETS = (1, 3, 10)  # with no model to wait for, the pool grows to so many working sets


# These come from a text. Others, such as a full disk, would hit every task alike.
TEXT_ERRORS = (ArithmeticError, LookupError, TypeError, ValueError)


class ReadingProgress(NamedTuple):
    read: int
    to_read: int  # the working set, if a model reads it
    seconds_left: float | None


class FirstRead:
    """Each step says whether it had anything to do. Only the reading thread takes steps."""

    def __init__(
        self, study: Study, models: Models, on_change: Callable[[], object], driver: Study
    ) -> None:
        """`driver` orders the queue."""
        self._study, self._driver, self._models, self._on_change = study, driver, models, on_change
        self._draw, self._scout = Draw(study), Scout(study)
        self._looked_up: set[Item] = set()
        self._order: list[Item] = []
        self._step_characters = float(_LEAST_STEP_CHARACTERS)
        self._script_checked: dict[Role, int] = {}  # at how many items
        self._embedding, self._reading = Pace(), Pace()  # by the item, and by the character

    def is_done(self) -> bool:
        """Whether the learner's pool is the project's, read as far as it will be."""
        items, learner = self._drawn(), self._study.learner
        if not (learner and self._study.texts.is_whole):
            return not items
        wanted, uses_model, finished = self._wanted(items)
        is_current = (learner.pool.uses_model, learner.pool.items) == (uses_model, wanted)
        return finished and is_current and self._is_embedded() and not self._unread_labelled()

    def progress(self) -> ReadingProgress:
        """The time left is None until both models have been timed."""
        readings, drawn, everything = self._study.readings, self._drawn(), self._draw.order()
        to_read = drawn if self.model else []
        unread = [item for item in to_read if item not in readings or not readings[item].scores]
        to_embed = sum(item not in readings for item in everything[self._draw.embedded() :])
        parts = (
            self._embedding.seconds_for(to_embed),
            self._reading.seconds_for(sum(map(_length, unread))),
        )
        seconds = None if None in parts else sum(filter(None, parts))
        return ReadingProgress(len(to_read) - len(unread), len(to_read), seconds)

    def step_for_queue(self) -> bool:
        steps = self._look_up, self._embed, self._check_script, self._rebuild, self._read_labelled
        return any(step() for step in steps)

    def step_through_pool(self) -> bool:
        return self._read_drawn() or self._embed_rest() or self._read_sought() or self._renew()

    @property
    def model(self) -> Role | None:
        """The model that reads after the embedder, if the task has one that knows the script."""
        role = self._study.labeling.task.first_reader
        return None if role in self._study.illiterate else role

    def _size(self) -> int:
        """Of the working set. It grows as labels use it up, a quarter at a time."""
        size = self._study.settings.working_set
        if not self.model:
            embedded = math.inf if self._is_embedded() else max(self._draw.embedded(), size)
            size *= max(sets for sets in _EMBEDDED_SETS if sets * size <= embedded)
        elif self._study.labeling.task.writes:
            size = min(size, _MOST_WRITTEN)
        return size + len(self._study.answers.answered) // (size // 4) * (size // 4)

    def _drawn(self) -> list[Item]:
        return self._draw.first(self._size())

    def _labelled(self) -> list[Item]:
        return [item for item in self._study.labels() if item not in self._study.unreadable]

    def _is_embedded(self) -> bool:
        return self._draw.embedded() == len(self._draw.order())

    def _unread(self, items: Sequence[Item]) -> list[Item]:
        readings = self._study.readings
        return [item for item in items if item in readings and not readings[item].scores]

    def _unread_labelled(self) -> list[Item]:
        """A written answer's item needs no reading, which would take seconds."""
        needs_reading = self.model and not self._study.labeling.task.writes
        return self._unread(self._labelled()) if needs_reading else []

    def _wanted(self, drawn: list[Item]) -> tuple[list[Item], bool, bool]:
        """The pool as it should be now, whether it uses the model, and whether that is final."""
        study = self._study
        held = (i for i in study.sought if i in study.texts.tasks_of and i not in study.unreadable)
        items = list(dict.fromkeys([*drawn, *held]))
        if not self.model:
            return items, False, True
        found = ((item, study.readings.get(item)) for item in items)
        scores = {item: one.scores for item, one in found if one and one.scores}
        is_full = False
        if self.model is Role.ENCODER:
            answered = study.labels()
            sizes = (one.hidden.nbytes for item, one in scores.items() if item not in answered)
            is_full = sum(sizes) >= _MOST_BYTES
        read = sum(item in scores for item in drawn)
        finished = is_full or read == len(drawn)
        uses_model = finished or read >= _SAMPLE
        return list(scores) if uses_model else drawn, uses_model, finished

    def _look_up(self) -> bool:
        if new := [i for i in self._drawn() + self._labelled() if i not in self._looked_up]:
            self._study.add_readings(self._study.reader.cached(new))
            self._looked_up.update(new)
            self._on_change()
        return bool(new)

    def _embed(self) -> bool:
        needed = dict.fromkeys(self._drawn() + self._labelled())
        new = [item for item in needed if item not in self._study.readings]
        if not new or Role.EMBEDDER not in self._models.ready:
            return False
        with self._embedding.timing(min(len(new), _EMBED_STEP)):
            self._read(self._study.reader.embed, sorted(new, key=_length)[:_EMBED_STEP])
        if len(new) <= _EMBED_STEP and self._study.learner:
            self._on_change()  # a label may count now
        return True

    def _embed_rest(self) -> bool:
        if Role.EMBEDDER not in self._models.ready or self._is_embedded():
            return False
        start, study = self._draw.embedded(), self._study
        step = self._draw.order()[start : start + _EMBED_STEP]
        new = [item for item in step if item not in study.readings]
        with self._embedding.timing(len(new)):
            self._read(study.reader.embed, new)
        return True

    def _check_script(self) -> bool:
        """Again whenever the project changes size. While a model loads, it is taken to be able."""
        study, task, size = self._study, self._study.labeling.task, len(self._draw.order())
        for role in self._models.ready & {Role.EMBEDDER, task.first_reader or Role.LANGUAGE_MODEL}:
            if self._script_checked.get(role) != size:
                can_read = study.reader.can_read(role, self._draw.first(_SAMPLE))
                study.illiterate = study.illiterate - {role} | (set() if can_read else {role})
                self._script_checked[role] = size
                return True
        return False

    def _read_labelled(self) -> bool:
        unread = self._unread_labelled()
        if not (unread and self._study.learner and self.model in self._models.ready):
            return False
        self._read_some(sorted(unread, key=_length))
        self._on_change()
        return True

    def _read_drawn(self) -> bool:
        study = self._study
        # Until the listing ends, a sample would stand for its first tasks only.
        if self.model not in self._models.ready or not study.texts.is_whole:
            return False
        unread = self._unread(self._draw.order()[: self._size()])
        if not unread or self._wanted(self._drawn())[2]:
            return False
        waiting = set(unread)
        self._order = [item for item in self._order if item in waiting]
        if not self._order:
            self._order = sorted(unread[:_SAMPLE], key=_length)  # so that little is padding
        # A step of writing is long, and the next task's answer must not wait behind it.
        revision = study.revision
        with abandoned_when(lambda: study.labeling.task.writes and study.revision != revision):
            self._read_some(self._order)
        return True

    def _read_sought(self) -> bool:
        study, task, everything = self._study, self._study.labeling.task, self._draw.order()
        can_read = not self.model or self.model in self._models.ready
        if task.writes or not (can_read and self.is_done()):
            return False
        if study is not self._driver:
            sought = [item for item in self._driver.sought if item not in study.unreadable]
            if items := self._unread(sought) if self.model else []:
                self._read_some(items)
            return bool(items)
        # The other strategies are the paper's, which have a fixed pool.
        if study.settings.strategy != DEFAULT_STRATEGY or self.model is Role.ENCODER:
            return False
        if (items := self._scout.next_to_read(everything)) and self.model:
            self._read(study.reader.read, items)
        self._scout.add([item for item in items if item not in study.unreadable])
        return bool(items)

    def _renew(self) -> bool:
        """Read again what an older release stored, which serves meanwhile."""
        study, learner = self._study, self._study.learner
        if not (learner and learner.pool.uses_model and self.model in self._models.ready):
            return False
        needed = (item for item in self._labelled() + learner.pool.items if item in study.readings)
        outdated = {item for item in needed if study.readings[item].is_outdated}
        if outdated := outdated - study.unreadable.keys():
            self._read_some(sorted(outdated, key=_length))
        elif any(reading.is_outdated for reading in learner.pool.readings.values()):
            return self._rebuild(is_stale=True)
        return bool(outdated)

    def _read_some(self, items: list[Item]) -> None:
        """As many as take about a step's time, which on a GPU or a server is many."""
        count, start = max(1, int(self._step_characters / _length(items[0]))), time.monotonic()
        with self._reading.timing(sum(map(_length, items[:count]))):
            self._read(self._study.reader.read, items[:count])
        if count <= len(items):
            growth = min(_STEP_SECONDS / max(time.monotonic() - start, 1e-3), 2)
            self._step_characters = max(self._step_characters * growth, _LEAST_STEP_CHARACTERS)

    def _read(self, read: Callable[[Sequence[Item]], list[Reading]], items: list[Item]) -> None:
        try:
            self._study.add_readings(dict(zip(items, read(items), strict=True)))
        except TEXT_ERRORS as error:
            if len(items) > 1:
                for item in items:
                    self._read(read, [item])
                return
            with self._study.lock:
                self._study.unreadable[items[0]] = f"the models cannot read it ({error})"
            tasks = self._study.texts.tasks_of.get(items[0])
            log.warning("The models cannot read task %s: %r", tasks, error)

    def _rebuild(self, is_stale: bool = False) -> bool:
        study, drawn = self._study, self._drawn()
        ready = self._models.ready
        if Role.EMBEDDER not in ready or any(item not in study.readings for item in drawn):
            return False
        wanted, uses_model, finished = self._wanted(drawn)
        current = study.learner.pool if study.learner else None
        if current and current.uses_model == uses_model and not is_stale:
            growing = uses_model and not finished and self.model in ready
            # Building costs more than a step of reading, so it waits until the choice doubles.
            used = len(current.rows(study.labels()))
            is_early = growing and len(current) < len(wanted) < 2 * len(current) - used
            if current.items == wanted or is_early:
                return False
        if not wanted and not current:
            return False
        usual = set(drawn)
        readings = {i: replace(study.readings[i], is_sought=i not in usual) for i in wanted}
        if not uses_model:
            readings = {item: replace(reading, scores=None) for item, reading in readings.items()}
        task, names = study.labeling.task, study.reader.embed_labels()
        study.use_pool(Pool(task, readings, names) if readings else None)
        self._on_change()
        return True


def _length(item: Item) -> int:
    return sum(map(len, item)) + _PROMPT_CHARACTERS
