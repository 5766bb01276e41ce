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
from adaicl_core.learning.predictor import Predictor
from adaicl_core.models import Role
from adaicl_core.records.records import Records
from adaicl_core.sources.bulk import BulkReader
from adaicl_core.sources.reader import Reader
from adaicl_core.study import Study
from adaicl_core.types import Example, Item, Prediction, Reading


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
        self._models, question = services.models, labeling.question
        self.reader = Reader(question, services.models, services.store.cache_of(project_id))
        study = Study(
            Records(question, tuple(labeling.class_names)),
            BulkReader(self.reader),
            settings.strategy,
            settings.audit_share,
            # Suggestions get their k-shot readings ahead. For every task they would take too long.
            settings.examples if question.is_generative else 0,
            self._absent,
        )
        self.state = LearningState(labeling, settings, study)
        parts = self.state, (driver or self).state, self.reader, services.models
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

    def prompt(self, item: Item, examples: Sequence[Example]) -> str | None:
        """Word for word what the language model is given."""
        reader, prompter = self.reader, self.reader.prompter
        if Role.LANGUAGE_MODEL in self._absent():
            return None
        if reader.takes_prompts:
            prompts = [prompter.prompt(item, examples)]
        else:
            is_asked = reader.question.has_first_prompt and not reader.question.takes_prompts
            prompts = prompter.first_prompts([item])[0] if is_asked else []
        for prompt in prompts:
            answers = [reader.question.answers[option] for option in prompt.options]
            return prompter.model.as_given(prompt.text, answers)
        return None

    def reading(self, item: Item) -> Reading:
        """As far as the item has been read; at least by the quick sources."""
        known = self.snapshot.study.readings.get(item)
        return known or self.reader.read([item], self.reader.quick)[0]

    def guess(
        self, predictor: Predictor, item: Item, k_shot_by: float, read_by: float
    ) -> tuple[Prediction, bool]:
        """The item's guess from what can be read by these times, and whether it used examples."""
        learner, reading, k_shot, used_examples = predictor.learner, self.reading(item), None, False
        with suppress(ModelAwayError):
            k_shot, used_examples = self._prefetcher.readings_for(learner, item, reading, k_shot_by)
        try:
            guess = predictor.predict_by(read_by, reading, k_shot)
        except ModelAwayError:
            without = replace(predictor, absent=lambda: [Role.LANGUAGE_MODEL])
            guess = without.predict_by(read_by, reading, k_shot)
        return guess, used_examples and guess.label is not None

    def _absent(self) -> set[str]:
        """The embedder serves whatever the texts' language."""
        unable = self.snapshot.unsupported - {Role.EMBEDDER}
        return (self._models.in_use.keys() - self._models.ready) | unable
