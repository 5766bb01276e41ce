"""Make k-shot readings: ahead of the annotator where possible, else within a deadline."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress

from adaicl_backend.project.learning.snapshot import Snapshot
from adaicl_backend.project.learning.state import LearningState
from adaicl_backend.runtime.models import Models
from adaicl_core.estimators.views import scores_of
from adaicl_core.learning.k_shot import KShotReading, KShotReadings, pays
from adaicl_core.learning.learner import Learner
from adaicl_core.models import Role
from adaicl_core.models.checkpoints import abandoned_when
from adaicl_core.questions.choice import Choice
from adaicl_core.questions.prompting import Prompt
from adaicl_core.sources.reader import Reader
from adaicl_core.text.unreadable import UnreadableTextError
from adaicl_core.types import Answer, Item, Reading, Scores

_ANSWERS_AHEAD = 6  # the likeliest answers to a task in hand whose next task is read
_ANNOTATORS_AHEAD = 5
_QUEUE_AHEAD, _HEAD_AHEAD = 5, 3
_MISS = 1.5  # an abandoned reading is taken to need this many times as long as it was given

# The readings to make, worked out one at a time. None stands for a try that found nothing to read.
Planned = Iterator[tuple[Item, Prompt] | None]


class Prefetcher:
    """Holds one control's k-shot readings, and makes those that will probably be asked for."""

    def __init__(
        self, state: LearningState, driver: LearningState, reader: Reader, models: Models
    ) -> None:
        """`driver` is the state of the control that orders the queue, which may be this one."""
        self._state, self._driver, self._reader, self._models = state, driver, reader, models
        self._lock, self._readings = threading.Lock(), KShotReadings()
        self._seconds_per_token: deque[float] = deque(maxlen=10)
        self._planned_for = (-1, -1)
        self._plans: dict[bool, Planned] = {}
        self._pays = True

    def readings_for(
        self, learner: Learner, item: Item, reading: Reading, deadline: float
    ) -> tuple[dict[Item, Scores] | None, bool]:
        """The item's reading and the labels', if it has one by `deadline`, and if with examples."""
        if not self._pays:
            return None, False
        labels = learner.labels
        if not self._newest(item, labels) and (prompt := self._prompt(learner, item, reading)):
            self._read_by(deadline, item, prompt)
        if not (found := self._newest(item, labels)):
            return None, False
        with self._lock:
            return self._readings.held_out(labels) | {item: found.scores}, bool(found.examples)

    def step(self, urgent: bool) -> bool:
        """Make the next planned reading, and say whether there was one."""
        own, driver = self._state.snapshot, self._driver.snapshot
        if not own.study.learner or not self._can_read(own.study.learner):
            return False
        if self._planned_for != (revisions := (own.revision, driver.revision)):
            self._planned_for = revisions
            with self._lock:
                held_out = self._readings.held_out(own.study.learner.labels)
            self._pays = own.settings.is_chosen("examples") or pays(own.study.learner, held_out)
            self._plans = {
                True: self._plan_next(own, driver, own.study.learner),
                False: self._plan_idle(own, driver, own.study.learner),
            }
        for planned in self._plans[urgent]:
            if planned:
                self._read(*planned, self._is_plan_outdated)
            return True
        return False

    def _is_plan_outdated(self) -> bool:
        return self._planned_for != (self._state.snapshot.revision, self._driver.snapshot.revision)

    def _newest(self, item: Item, labels: Mapping[Item, Answer]) -> KShotReading | None:
        with self._lock:
            return self._readings.newest(item, labels)

    def _plan_next(self, own: Snapshot, driver: Snapshot, learner: Learner) -> Planned:
        """For each likely answer to a task in hand, the task that it would bring to the head.

        Where the next task cannot be foreseen so, the first few as the queue stands.
        """
        if not self._pays:
            return
        if self._state is not self._driver or not isinstance(learner.pool.question, Choice):
            yield from (
                self._planned(learner, item) for item in driver.study.best_items(_HEAD_AHEAD)
            )
            return
        for item in list(own.study.items_in_hand().values())[::-1][:_ANNOTATORS_AHEAD]:
            reading = own.study.readings.get(item)
            if not reading or not learner.can_use(reading):
                continue
            for answer in learner.fit.likely_answers(reading)[:_ANSWERS_AHEAD]:
                answered = learner.copy()
                answered.teach(item, reading, answer)
                for head in own.study.best_items(1, answered):
                    is_read = self._newest(head, answered.labels)
                    yield None if is_read else self._planned(answered, head)

    def _plan_idle(self, own: Snapshot, driver: Snapshot, learner: Learner) -> Planned:
        """The queue's head, and the newest labels, which show how far to trust k-shot readings."""
        labels = learner.labels
        items = list(labels)[::-1][: own.labeling.question.limits.held_out]
        if self._pays:
            items = driver.study.best_items(_QUEUE_AHEAD) + items
        else:  # each new label is still read once, since they may yet begin to pay
            items = [item for item in items if not self._newest(item, labels)]
        yield from (self._planned(learner, item) for item in items)

    def _planned(self, learner: Learner, item: Item) -> tuple[Item, Prompt] | None:
        reading = self._state.snapshot.study.readings.get(item)
        prompt = self._prompt(learner, item, reading) if reading else None
        return (item, prompt) if prompt else None

    def _can_read(self, learner: Learner) -> bool:
        question, now = learner.pool.question, self._state.snapshot
        is_able = Role.LANGUAGE_MODEL in self._models.ready - now.unsupported
        can_blend = not now.awaits_slow
        is_useful = question.is_generative or (can_blend and now.settings.examples > 0)
        return is_able and self._reader.takes_prompts and is_useful

    def _prompt(self, learner: Learner, item: Item, reading: Reading) -> Prompt | None:
        """The item's prompt, if an example fits into it or nothing has been written for it yet."""
        if not self._can_read(learner):
            return None
        examples = learner.nearest_examples(item, reading, self._state.snapshot.settings.examples)
        try:
            prompt = self._reader.prompter.prompt(item, examples)
        except UnreadableTextError:
            return None
        is_unwritten = learner.pool.question.is_generative and not scores_of(reading)
        return prompt if prompt.examples or is_unwritten else None

    def _read_by(self, deadline: float, item: Item, prompt: Prompt) -> None:
        """A reading that would miss the deadline is not begun: the annotator would wait in vain."""
        start = time.monotonic()
        # The fastest recent reading is the one that was not made to wait.
        needed = prompt.tokens * min(self._seconds_per_token.copy(), default=0)
        if start + needed >= deadline and not self._reader.prompter.has_read(prompt):
            return
        if not self._read(item, prompt, lambda: time.monotonic() > deadline):
            self._seconds_per_token.clear()
            self._seconds_per_token.append(_MISS * (time.monotonic() - start) / prompt.tokens)

    def _read(self, item: Item, prompt: Prompt, too_late: Callable[[], bool]) -> bool:
        """Returns false if it was abandoned."""
        start, cached = time.monotonic(), self._reader.prompter.has_read(prompt)
        with abandoned_when(too_late):
            with suppress(UnreadableTextError):  # the item then goes without examples
                (scores,) = self._reader.prompter.read_k_shot([prompt])
                if not cached:
                    self._seconds_per_token.append((time.monotonic() - start) / prompt.tokens)
                with self._lock:
                    self._readings.add(item, prompt.examples, scores)
            return True
        return False
