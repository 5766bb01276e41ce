"""Embed the pool, have the language model read it, and rebuild the learner's pool as it goes."""

import logging
import random
from collections.abc import Callable, Sequence

from adaicl_backend.models import Models
from adaicl_backend.project.study import Study
from adaicl_core.pool import Pool
from adaicl_core.types import Item, Reading

log = logging.getLogger(__name__)

_EMBED_STEP = 128
_READ_STEP_CHARACTERS = 3000  # about one batch on a CPU
_PROMPT_CHARACTERS = 120  # roughly what the question and options add to an item
# The model reads random samples of this size, so what it has read so far stands for the pool.
# From the first sample on, ranking those beats ranking everything by embeddings alone.
_SAMPLE = 128


class FirstRead:
    """Each step says whether it had anything to do. Only the reading thread takes steps."""

    def __init__(self, study: Study, models: Models, on_change: Callable[[], object]) -> None:
        self._study, self._models, self._on_change = study, models, on_change
        self._looked_up: set[Item] = set()
        self._order: list[Item] = []

    def is_done(self) -> bool:
        """Whether the learner's pool is the project's, all of it read."""
        items, learner = self._items(), self._study.learner
        if not learner:
            return not items
        return learner.pool.frame.uses_model and set(learner.pool.items) == set(items)

    def step_for_queue(self) -> bool:
        return self._look_up() or self._embed() or self._read_labelled() or self._rebuild()

    def step_through_pool(self) -> bool:
        unread = self._unread(self._items())
        if not unread or not self._models.language_model_ready:
            return False
        waiting = set(unread)
        self._order = [item for item in self._order if item in waiting]
        if not self._order:
            sample = random.Random(0).sample(unread, min(_SAMPLE, len(unread)))
            self._order = sorted(sample, key=_size)  # alike in length, so little is padding
        self._read(self._study.reader.read, _first_step(self._order))
        return True

    def _items(self) -> list[Item]:
        return [item for item in self._study.texts.tasks_of if item not in self._study.unreadable]

    def _unread(self, items: Sequence[Item]) -> list[Item]:
        readings = self._study.readings
        return [item for item in items if item in readings and not readings[item].scores]

    def _look_up(self) -> bool:
        if new := [item for item in self._items() if item not in self._looked_up]:
            self._study.add_readings(self._study.reader.cached(new))
            self._looked_up.update(new)
            self._on_change()
        return bool(new)

    def _embed(self) -> bool:
        new = [item for item in self._items() if item not in self._study.readings]
        if not new or not self._models.embedder_ready:
            return False
        self._read(self._study.reader.embed, sorted(new, key=_size)[:_EMBED_STEP])
        return True

    def _read_labelled(self) -> bool:
        """Labels cannot count, once the pool uses the language model, until it has read them."""
        labelled = [item for item in self._study.labels() if item not in self._study.unreadable]
        unread, learner = self._unread(labelled), self._study.learner
        if not (unread and learner and self._models.language_model_ready):
            return False
        self._read(self._study.reader.read, _first_step(sorted(unread, key=_size)))
        self._on_change()
        return True

    def _read(self, read: Callable[[Sequence[Item]], list[Reading]], items: list[Item]) -> None:
        try:
            self._study.add_readings(dict(zip(items, read(items), strict=True)))
        except (ArithmeticError, LookupError, TypeError, ValueError) as error:
            # These come from a text. Others, such as a full disk, would hit every task alike.
            if len(items) > 1:
                for item in items:
                    self._read(read, [item])
                return
            with self._study.lock:
                self._study.unreadable[items[0]] = f"the models cannot read it ({error})"
            tasks = self._study.texts.tasks_of.get(items[0])
            log.warning("The models cannot read task %s: %r", tasks, error)

    def _rebuild(self) -> bool:
        study, items = self._study, self._items()
        if not self._models.embedder_ready or any(item not in study.readings for item in items):
            return False
        read = [item for item in items if study.readings[item].scores]
        finished = len(read) == len(items)
        uses_model = finished or len(read) >= _SAMPLE
        wanted = read if uses_model else items
        current = study.learner.pool if study.learner else None
        if current and current.frame.uses_model == uses_model:
            growing = uses_model and not finished and self._models.language_model_ready
            # Building costs more than a step of reading, so a growing pool waits until it doubles.
            if current.items == wanted or (growing and len(current) < len(read) < 2 * len(current)):
                return False
        if not wanted and not current:
            return False
        readings = {
            item: study.readings[item] if uses_model else Reading(study.readings[item].embedding)
            for item in wanted
        }
        study.use_pool(Pool(readings, study.reader.embed_labels()) if readings else None)
        self._on_change()
        return True


def _size(item: Item) -> int:
    return sum(map(len, item)) + _PROMPT_CHARACTERS


def _first_step(items: list[Item]) -> list[Item]:
    return items[: max(1, _READ_STEP_CHARACTERS // _size(items[0]))]
