"""Read a project as the server would, for a command that works while no server runs."""

from adaicl_backend.cli.terminal import tell
from adaicl_backend.project.session import Session
from adaicl_backend.project.sync.fetch import fetch
from adaicl_backend.project.sync.tasks import Texts
from adaicl_backend.runtime.models import OnDemandModels, cannot_read, cap_notice, configured
from adaicl_backend.runtime.presets import for_project, for_texts
from adaicl_backend.runtime.scheduler import Urgency
from adaicl_backend.runtime.services import Services
from adaicl_backend.settings import Settings
from adaicl_backend.storage.journal import Journal
from adaicl_backend.storage.store import Store
from adaicl_backend.studio.client import Studio
from adaicl_core.progress import Progress


class OfflineProject:
    """A project's tasks and labels as they stand now. No model runs until `read` is called."""

    def __init__(self, settings: Settings, project_id: int) -> None:
        studio, store = Studio(settings), Store(settings.data_dir)
        own, form, tasks, queue_rows = fetch(
            settings, studio, store, project_id, needs_records=True
        )
        texts = Texts(form, tasks)
        settings = for_project(for_texts(settings, texts.tasks_of), Journal(store, project_id))
        models = OnDemandModels(*configured(settings))
        self.services = Services(settings, studio, store, models)
        self.session = Session(project_id, form, own, self.services)
        self.session.replace_tasks(texts, tasks, (), queue_rows)

    def read(self, progress: Progress) -> None:
        """Build the learner. Says which models cannot read the texts."""
        session, settings = self.session, self.services.settings
        if settings.model_url:
            tell(cap_notice(settings))
        for percent in progress(range(100), "Reading"):
            while self._percent_read() <= percent and self._step():
                pass
        while self._step():
            pass
        for control in session.controls:
            for role in control.snapshot.unsupported:
                print(cannot_read(control.reader, role, settings))
        session.tuner.load_saved()

    def _percent_read(self) -> float:
        parts = [one.pool_reader.progress() for one in self.session.controls]
        return 100 * sum(one.read for one in parts) / max(sum(one.to_read for one in parts), 1)

    def _step(self) -> bool:
        session = self.session
        return session.step(Urgency.QUEUE) or (not session.is_read() and session.step(Urgency.POOL))
