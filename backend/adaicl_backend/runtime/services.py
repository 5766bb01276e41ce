"""What every project in the process shares."""

from dataclasses import dataclass, field

from filelock import BaseFileLock

from adaicl_backend.runtime.models import Models
from adaicl_backend.runtime.right_of_way import RightOfWay
from adaicl_backend.runtime.scheduler import Scheduler
from adaicl_backend.settings import Settings
from adaicl_backend.storage.store import Store
from adaicl_backend.studio.client import Studio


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
