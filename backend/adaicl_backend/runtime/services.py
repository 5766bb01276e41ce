"""What every project in the process shares."""

import copy
from collections.abc import Iterable
from dataclasses import dataclass, field

from filelock import BaseFileLock

from adaicl_backend.runtime.models import Models
from adaicl_backend.runtime.right_of_way import RightOfWay
from adaicl_backend.runtime.scheduler import Scheduler
from adaicl_backend.settings import Settings
from adaicl_backend.storage.store import Store
from adaicl_backend.studio.client import Studio
from adaicl_core.text.language import are_foreign
from adaicl_core.types import Item


@dataclass
class Services:
    """The settings, Label Studio, the store and the models."""

    settings: Settings
    studio: Studio
    store: Store
    models: Models
    claim: BaseFileLock | None = None  # on the store, in a server
    right_of_way: RightOfWay = field(default_factory=RightOfWay)

    def __post_init__(self) -> None:
        self.scheduler = Scheduler(self.right_of_way)
        self._multilingual: Services | None = None

    def add_multilingual(self, settings: Settings, models: Models) -> None:
        """For projects that are not in English. They share all else with the others."""
        self._multilingual = other = copy.copy(self)
        other.settings, other.models = settings, models

    def for_texts(self, items: Iterable[Item]) -> "Services":
        return self._multilingual if self._multilingual and are_foreign(items) else self

    @property
    def other_models(self) -> list[Models]:
        return [self._multilingual.models] if self._multilingual else []
