"""Make k-shot readings: ahead of the annotator where possible, else within a deadline."""

import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress

from adaicl_backend.models import Models
from adaicl_backend.project.study import Study
from adaicl_backend.right_of_way import RightOfWay
from adaicl_core.k_shot import KShotReadings
from adaicl_core.learner import Learner
from adaicl_core.models.checkpoints import at_checkpoints
from adaicl_core.reader import KShotPrompt
from adaicl_core.types import Floats, Item, Reading

_ANSWERS_AHEAD = 6  # the likeliest answers to a task in hand whose next task is read
_ANNOTATORS_AHEAD = 5
_QUEUE_AHEAD = 5
_HELD_OUT = 100  # the newest labels, whose readings show how far k-shot readings can be trusted
_MISS = 1.5  # an abandoned reading is taken to need this many times as long as it was given

Plan = Iterator[tuple[Item, KShotPrompt] | None]  # None where planning found nothing to read


class _TooLateError(Exception):
    """The reading is no longer worth finishing."""


class KShotReader:
    def __init__(self, study: Study, models: Models, right_of_way: RightOfWay) -> None:
        self._study, self._models, self._right_of_way = study, models, right_of_way
        self._readings = KShotReadings()
        self._seconds_per_token: deque[float] = deque(maxlen=10)
        self._planned_revision = -1
        self._plans: dict[bool, Plan] = {}

    def probabilities(
        self, learner: Learner, item: Item, reading: Reading, deadline: float
    ) -> Floats | None:
        """The item's label probabilities with a k-shot reading, if one can be had by `deadline`."""
        labels = learner.labels
        with self._study.lock:
            log_probs = self._readings.newest(item, labels)
        if log_probs is None and (prompt := self._prompt(learner, item, reading)):
            log_probs = self._read_by(deadline, item, prompt)
        if log_probs is None or not learner.pool.frame.uses_model:
            return None
        with self._study.lock:
            held_out = self._readings.held_out(labels)
        return learner.predict_k_shot([reading], log_probs[None], held_out).ravel()

    def step(self, urgent: bool) -> bool:
        """Make the next planned reading, and say whether there was one."""
        study = self._study
        with study.lock:
            if not study.learner or not self._can_read(study.learner):
                return False
            if self._planned_revision != study.revision:
                self._planned_revision, learner = study.revision, study.learner.copy()
                self._plans = {True: self._plan_next(learner), False: self._plan_idle(learner)}

        def outdated() -> bool:
            self._right_of_way.give_way()
            return study.revision != self._planned_revision

        for planned in self._plans[urgent]:
            if planned:
                self._read(*planned, outdated)
            return True
        return False

    def _plan_next(self, learner: Learner) -> Plan:
        """For each likely answer to a task in hand, the task that it would bring to the head."""
        study = self._study
        in_hand = list(study.in_hand().values())[::-1][:_ANNOTATORS_AHEAD]
        for item in in_hand:
            reading = study.readings.get(item)
            if not reading or not learner.can_use(reading):
                continue
            for answer in (-learner.predict([reading])).ravel().argsort()[:_ANSWERS_AHEAD]:
                answered = learner.copy()
                answered.teach(item, reading, int(answer))
                for head in study.best_items(answered, 1):
                    with study.lock:
                        known = self._readings.newest(head, answered.labels)
                    yield self._planned(answered, head) if known is None else None

    def _plan_idle(self, learner: Learner) -> Plan:
        newest_labels = list(learner.labels)[::-1][:_HELD_OUT]
        for item in self._study.best_items(learner, _QUEUE_AHEAD) + newest_labels:
            yield self._planned(learner, item)

    def _planned(self, learner: Learner, item: Item) -> tuple[Item, KShotPrompt] | None:
        prompt = self._prompt(learner, item, self._study.readings[item])
        return (item, prompt) if prompt else None

    def _can_read(self, learner: Learner) -> bool:
        ready = self._models.language_model_ready and learner.pool.frame.uses_model
        return ready and self._study.settings.examples > 0

    def _prompt(self, learner: Learner, item: Item, reading: Reading) -> KShotPrompt | None:
        """The item's prompt, unless no example fits into it."""
        if not self._can_read(learner):
            return None
        examples = learner.nearest_examples(item, reading, self._study.settings.examples)
        prompt = self._study.reader.prompt(item, examples)
        return prompt if prompt.examples else None

    def _read_by(self, deadline: float, item: Item, prompt: KShotPrompt) -> Floats | None:
        """A reading that would miss the deadline is not begun: the annotator would wait in vain."""
        if self._study.reader.has_read(prompt):
            return self._read(item, prompt, lambda: False)
        start = time.monotonic()
        # The fastest recent reading is the one that was not made to wait.
        if start + prompt.tokens * min(self._seconds_per_token.copy(), default=0) >= deadline:
            return None
        log_probs = self._read(item, prompt, lambda: time.monotonic() > deadline)
        if log_probs is None:
            self._seconds_per_token.clear()
            self._seconds_per_token.append(_MISS * (time.monotonic() - start) / prompt.tokens)
        return log_probs

    def _read(self, item: Item, prompt: KShotPrompt, too_late: Callable[[], bool]) -> Floats | None:
        def check() -> None:
            if too_late():
                raise _TooLateError

        reader, start = self._study.reader, time.monotonic()
        cached = reader.has_read(prompt)
        with suppress(_TooLateError), at_checkpoints(check):
            (log_probs,) = reader.read_k_shot([prompt])
            if not cached:
                self._seconds_per_token.append((time.monotonic() - start) / prompt.tokens)
            with self._study.lock:
                self._readings.add(item, prompt.examples, log_probs)
            return log_probs
        return None
