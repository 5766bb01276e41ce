"""All that is built for one control: its learner, its first read and its k-shot readings."""

import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress

from adaicl_backend.errors import ModelAwayError
from adaicl_backend.labeling import Labeling
from adaicl_backend.project.first_read import FirstRead
from adaicl_backend.project.k_shot_reader import KShotReader
from adaicl_backend.project.study import Study
from adaicl_backend.runtime.scheduler import Urgency
from adaicl_backend.runtime.services import Services
from adaicl_backend.settings import ProjectSettings
from adaicl_core.bulk import BulkReader
from adaicl_core.learner import Learner
from adaicl_core.models import Role
from adaicl_core.models.checkpoints import abandoned_when
from adaicl_core.reader import Reader
from adaicl_core.types import NO_GUESS, Example, Guess, Item, Reading


class Track:
    def __init__(
        self,
        labeling: Labeling,
        settings: ProjectSettings,
        services: Services,
        on_change: Callable[[], object],
        driver: Study | None = None,
    ) -> None:
        """`driver` orders the queue, if this control does not."""
        self._models = models = services.models
        if labeling.task.first_reader is Role.ENCODER:
            models.want_encoder()
        reader = Reader(
            labeling.task, models.embedder, models.language_model, services.store, models.encoder
        )
        self.study = Study(labeling, settings, reader)
        self.first_read = FirstRead(self.study, models, on_change, driver or self.study)
        self._k_shot = KShotReader(self.study, driver or self.study, models)

    def step(self, urgency: Urgency) -> bool:
        match urgency:
            case Urgency.QUEUE:
                return self.first_read.step_for_queue()
            case Urgency.POOL:
                return self.first_read.step_through_pool()
            case _:
                is_urgent = urgency is Urgency.NEXT_TASK
                return self.study.settings.prefill and self._k_shot.step(is_urgent)

    def can_prompt(self) -> bool:
        is_able = Role.LANGUAGE_MODEL in self._models.ready - self.study.illiterate
        return is_able and self.study.reader.takes_prompts

    def prompt(self, item: Item, examples: Sequence[Example]) -> str | None:
        """Word for word what the language model is given."""
        if not self.can_prompt():
            return None
        task, prompt = self.study.labeling.task, self.study.reader.prompt(item, examples)
        answers = [task.answers[option] for option in prompt.options]
        return self._models.language_model.as_given(prompt.text, answers)

    def write(self, learner: Learner, asked: Mapping[Item, Reading]) -> list[Guess]:
        """Written answers from the nearest examples, however long that takes."""
        return BulkReader(self.study.reader).in_context(
            learner, asked, self.study.settings.examples
        )

    def guess(
        self, learner: Learner, item: Item, k_shot_by: float, read_by: float
    ) -> tuple[Guess, bool]:
        """The item's guess from what can be read by these times, and whether it used examples."""
        task, reader = learner.pool.task, self.study.reader
        reading = self.study.readings.get(item) or reader.embed([item])[0]
        k_shot, used_examples = None, False
        with suppress(ModelAwayError):
            k_shot, used_examples = self._k_shot.readings_for(learner, item, reading, k_shot_by)
        if not (task.writes and k_shot) and not learner.can_use(reading):
            if task.first_reader in self._models.ready:
                with suppress(ModelAwayError), abandoned_when(lambda: time.monotonic() > read_by):
                    (reading,) = reader.read([item], renew=learner.pool.uses_encoded)
            reading = learner.pool.completed(reading)
            if not learner.can_use(reading):
                return NO_GUESS, False
        return learner.guess({item: reading}, k_shot)[0], used_examples
