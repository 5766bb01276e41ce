"""Read texts as `adaicl simulate` does, with one set of models for several questions."""

from adaicl_backend.runtime.models import OnDemandModels, configured
from adaicl_backend.settings import Settings
from adaicl_backend.storage.store import Store
from adaicl_core.progress import Progress
from adaicl_core.questions import Question
from adaicl_core.sources.bulk import BulkReader
from adaicl_core.sources.reader import Reader


class Simulator:
    """Shares the server's store of readings. A model loads only if a reading is missing."""

    def __init__(self, settings: Settings, progress: Progress) -> None:
        self._models = OnDemandModels(*configured(settings))
        self._cache, self._progress = Store(settings.data_dir).cache, progress

    def reader(self, task: Question) -> BulkReader:
        return BulkReader(Reader(task, self._models, self._cache), self._progress)
