"""All that is built for one control: its state, its readers and its predictor."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

from adaicl_backend.errors import ModelAwayError
from adaicl_backend.labeling import Labeling
from adaicl_backend.project.learning.pool_reader import PoolReader
from adaicl_backend.project.learning.prefetch import Prefetcher
from adaicl_backend.project.learning.snapshot import Snapshot
from adaicl_backend.project.learning.state import LearningState
from adaicl_backend.runtime.scheduler import Urgency
from adaicl_backend.runtime.services import Services
from adaicl_backend.settings import ProjectSettings
from adaicl_core.learning.learner import Learner
from adaicl_core.learning.predictor import Predictor
from adaicl_core.models import Role
from adaicl_core.sources.bulk import BulkReader
from adaicl_core.sources.reader import Reader
from adaicl_core.types import Example, Guess, Item, Reading


class ControlLearner:
    """Learns the answer to one control of the labeling config, such as a Choices tag."""

    def __init__(
        self,
        labeling: Labeling,
        settings: ProjectSettings,
        services: Services,
        project_id: int,
        on_change: Callable[[], object],
        driver: "ControlLearner | None" = None,
    ) -> None:
        """`driver` orders the queue, if this control does not."""
        self._models = models = services.models
        if labeling.question.first_reader is Role.ENCODER:
            models.want_encoder()
        self.reader = Reader(
            labeling.question,
            models.embedder,
            models.language_model,
            services.store.cache_of(project_id),
            models.encoder,
        )
        self.state = LearningState(labeling, settings)
        parts = self.state, (driver or self).state, self.reader, models
        self.pool_reader, self._prefetcher = PoolReader(*parts, on_change), Prefetcher(*parts)

    @property
    def snapshot(self) -> Snapshot:
        return self.state.snapshot

    def step(self, urgency: Urgency) -> bool:
        match urgency:
            case Urgency.QUEUE:
                return self.pool_reader.step_for_queue()
            case Urgency.POOL:
                return self.pool_reader.step_through_pool()
            case _:
                is_urgent = urgency is Urgency.NEXT_TASK
                return self.snapshot.settings.prefill and self._prefetcher.step(is_urgent)

    def predictor(self, learner: Learner) -> Predictor:
        return Predictor(learner, BulkReader(self.reader), self._usable())

    def can_prompt(self) -> bool:
        return Role.LANGUAGE_MODEL in self._usable() and self.reader.takes_prompts

    def prompt(self, item: Item, examples: Sequence[Example]) -> str | None:
        """Word for word what the language model is given."""
        reader, is_loaded = self.reader, Role.LANGUAGE_MODEL in self._usable()
        is_asked = reader.question.first_reader is Role.LANGUAGE_MODEL and not reader.is_tuned
        if self.can_prompt():
            prompt = reader.prompt(item, examples)
        elif is_loaded and is_asked and (prompts := reader.first_prompts(item)):
            prompt = prompts[0]
        else:
            return None
        answers = [self.reader.question.answers[option] for option in prompt.options]
        return self._models.language_model.as_given(prompt.text, answers)

    def reading(self, item: Item) -> Reading:
        """As far as the item has been read; at least its embedding."""
        return self.snapshot.readings.get(item) or self.reader.embed([item])[0]

    def guess(
        self, learner: Learner, item: Item, k_shot_by: float, read_by: float
    ) -> tuple[Guess, bool]:
        """The item's guess from what can be read by these times, and whether it used examples."""
        reading, k_shot, used_examples = self.reading(item), None, False
        with suppress(ModelAwayError):
            k_shot, used_examples = self._prefetcher.readings_for(learner, item, reading, k_shot_by)
        predictor = self.predictor(learner)
        try:
            guess = predictor.predict_by(read_by, item, reading, k_shot)
        except ModelAwayError:
            guess = replace(predictor, usable=()).predict_by(read_by, item, reading, k_shot)
        return guess, used_examples and guess.answer is not None

    def _usable(self) -> set[Role]:
        return self._models.ready - self.snapshot.unsupported
