"""All that is built for one labeling config and one set of project settings."""

from collections.abc import Callable, Sequence

from adaicl_backend.labeling import Labeling
from adaicl_backend.project.first_read import FirstRead
from adaicl_backend.project.k_shot_reader import KShotReader
from adaicl_backend.project.study import Study
from adaicl_backend.project.suggestions import Suggestion, suggest
from adaicl_backend.records import Task
from adaicl_backend.scheduler import Urgency
from adaicl_backend.services import Services
from adaicl_backend.settings import ProjectSettings
from adaicl_core.reader import Reader


class Pipeline:
    def __init__(
        self,
        labeling: Labeling,
        settings: ProjectSettings,
        services: Services,
        on_change: Callable[[], object],
    ) -> None:
        self._models = models = services.models
        reader = Reader(labeling.task, models.embedder, models.language_model, services.store)
        self.study = Study(labeling, settings, reader)
        self.first_read = FirstRead(self.study, models, on_change)
        self._k_shot = KShotReader(self.study, models, services.right_of_way)

    def step(self, urgency: Urgency) -> bool:
        match urgency:
            case Urgency.QUEUE:
                return self.first_read.step_for_queue()
            case Urgency.POOL:
                return self.first_read.step_through_pool()
            case _:
                return self._k_shot.step(urgent=urgency is Urgency.NEXT_TASK)

    def suggest(self, tasks: Sequence[Task]) -> list[Suggestion]:
        return suggest(self.study, self._models, self._k_shot, tasks)
