"""One live project: it joins sync, learning, the queue and quality, and answers the routes."""

import logging
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from dataclasses import replace

from adaicl_backend.chat.project_chat import ProjectChat
from adaicl_backend.chat.worker import ChatWorker
from adaicl_backend.errors import AdaICLError, Faults, ModelAwayError
from adaicl_backend.labeling import Form
from adaicl_backend.project.larger.report import larger_status
from adaicl_backend.project.larger.worker import LargerWorker
from adaicl_backend.project.learning.suggestions import Suggestion
from adaicl_backend.project.learning.tuning_worker import TuningWorker
from adaicl_backend.project.quality.worker import QualityWorker
from adaicl_backend.project.queue.cleanup import CleanupWorker
from adaicl_backend.project.queue.plan import HEAD
from adaicl_backend.project.queue.worker import QueueWorker
from adaicl_backend.project.restore import restore
from adaicl_backend.project.session import Session
from adaicl_backend.project.sessions import Sessions
from adaicl_backend.project.status import Status, describe
from adaicl_backend.project.sync.annotations import Change
from adaicl_backend.project.sync.tasks import Listing
from adaicl_backend.project.sync.worker import SyncWorker
from adaicl_backend.runtime.scheduler import Urgency
from adaicl_backend.runtime.services import Services
from adaicl_backend.runtime.worker import Worker
from adaicl_backend.studio.ownership import suggestion_version
from adaicl_backend.studio.records import Connection, ProjectInfo, Task
from adaicl_core.records.goal import Goal

log = logging.getLogger(__name__)

_WEBHOOK_SECONDS = 0.65  # Label Studio gives up after 1 s, and we promise a reply within 0.7 s
_HURRIED_SECONDS = 1  # from serving a task to its answer, which leaves no time to read ahead
_READING_RETRY_SECONDS, _QUEUE_SECONDS, _SYNC_SECONDS = 5, 5, 60


class Project:
    """A Label Studio project that has called us, with its background threads."""

    def __init__(
        self, project_id: int, services: Services, may_leave: Callable[[float], bool]
    ) -> None:
        """For `may_leave`, see `SyncWorker`."""
        self.id, self._services = project_id, services
        self.last_called_at = time.monotonic()
        self.is_hurried = False  # whether the last answer came at once, as when accepting in a row
        self._faults = faults = Faults(f"Project {project_id}")
        self._sessions = Sessions(services, on_change=lambda: self.queue.request())
        self._sync = SyncWorker(project_id, services, faults, self, may_leave)
        self._quality = QualityWorker(self._refresh_figures, services.right_of_way, faults)
        self._tuning = TuningWorker(
            lambda: self.session.tuner if self.session else None,
            self._quality.request,
            services.right_of_way,
            faults,
        )
        self.queue: QueueWorker = QueueWorker(
            services, faults, lambda: self.session, self._on_ranked, self._resync_soon
        )
        self.larger = LargerWorker(project_id, self._sessions, services.right_of_way, self.resync)
        self._cleanup = CleanupWorker(self.queue, services, faults)
        self.chat = ChatWorker(project_id, services, self._settled_chat, self._on_answers)
        self._setup: object = None
        self._asked_shape: object = None
        self._config_sync: Future[None] | None = None  # the sync that brings a changed config
        self._read_again_at = 0.0

    def start(self) -> None:
        workers: dict[str, Worker] = {
            "queue": self.queue,
            "quality": self._quality,
            "cleanup": self._cleanup,
            "tune": self._tuning,
            "larger": self.larger,
            "chat": self.chat,
        }

        def sync() -> None:
            self._sync.run()
            for worker in workers.values():
                worker.stop()

        threads = {"sync": sync} | {name: worker.run for name, worker in workers.items()}
        for name, work in threads.items():
            threading.Thread(target=work, name=f"{name}-{self.id}", daemon=True).start()

    # Called by the routes.

    @property
    def session(self) -> Session | None:
        """The session that orders the queue; None until the project has been listed."""
        return self._sessions.serving

    @property
    def newest_session(self) -> Session | None:
        """The one for the latest config and params, which may not serve yet."""
        return next(reversed(self._sessions.all()), None)

    @property
    def title(self) -> str | None:
        return project.title if (project := self._sync.project) else None

    def set_up(self, setup: object) -> str:
        """Returns the version. /setup comes before every task; only a change in it is news."""
        record = self._services.store.project(self.id)
        if self._setup and (setup != self._setup or (record and not record.connected)):
            self._config_sync = self._sync.request()
        self._setup = setup
        return self._sync.check.challenge or self.version()

    def version(self) -> str:
        return session.version() if (session := self.session) else suggestion_version(0, None)

    def resync(self) -> None:
        self._sync.request()

    def wait_for_sync(self) -> None:
        """Raises unless our copy of the project is whole and as new as this call."""
        try:
            self._sync.request().result(_SYNC_SECONDS)
        except TimeoutError:
            raise AdaICLError("The project is still being listed. Try again shortly.") from None

    def learn(self, change: Change, received_at: float) -> None:
        """Return when the next task reflects the change, or when Label Studio must have a reply."""
        rows = ((new.copied_empty, self.queue.rows.id_of(new.task)) for new in change.saved)
        copied = frozenset(source for source, row in rows if source and source == row)
        served_at = session.snapshot.served_at if (session := self.session) else {}
        since = (received_at - served_at[new.task] for new in change.saved if new.task in served_at)
        self.is_hurried = any(seconds < _HURRIED_SECONDS for seconds in since)
        # With its pre-labelling off, Label Studio serves the queue's tasks and does not tell us.
        for task in {new.task for new in change.saved if not new.import_id} - served_at.keys():
            if session and task in self.queue.published.queue[: HEAD + len(served_at)]:
                session.mark_served(task)
        self._sessions.apply(replace(change, queue_rows=copied))
        published = self.queue.request()
        if session and any(new.task not in session.snapshot.texts.item_of for new in change.saved):
            self.resync()
        self._services.scheduler.wake()
        if not any(new.import_id for new in change.saved):  # an import asks for no next task
            wait([published], received_at + _WEBHOOK_SECONDS - time.monotonic())

    def suggest(self, tasks: Sequence[Task], form: Form | None) -> list[Suggestion]:
        """`form` is the request's config, which may be newer than ours."""
        serving, session = self.session, self._sessions.suggesting()
        if not (serving and session):
            return [Suggestion()] * len(tasks)
        form = form or serving.form
        self._notice_changes(serving, tasks, form)
        # The Data Manager asks about single tasks too, but only those with no prediction at all.
        if len(tasks) == 1 and tasks[0].id in self.queue.published.queue:
            serving.mark_served(tasks[0].id)
            self._services.scheduler.wake()
        if len(tasks) == 1 and (kept := serving.snapshot.answers.kept.get(tasks[0].id)) is not None:
            return [Suggestion(kept)]
        try:
            found = session.suggest(tasks, self.is_hurried)
        except Exception as error:  # the annotator still gets the task, and the status says why
            self._faults.report("suggesting", error)
            return [Suggestion()] * len(tasks)
        self._faults.clear("suggesting")
        if count := sum(suggestion.used_examples for suggestion in found):
            self._services.store.count_suggestions_with_examples(self.id, count)
        if form.shape == session.form.shape:
            return found
        # An answer that the config does not allow would make Label Studio fail to serve the task.
        results = (form.fitting(one.result, t.data) for one, t in zip(found, tasks, strict=True))
        pairs = zip(found, results, strict=True)
        return [replace(one, result=result) if result else Suggestion() for one, result in pairs]

    def run_audits(self) -> None:
        """Put a run of them at the head of the queue."""
        if session := self.session:
            session.audits.draw_run()
            wait([self.queue.request()], _QUEUE_SECONDS)

    def set_goal(self, goal: Goal) -> None:
        for session in self._sessions.all():
            session.set_goal(goal)
        self._services.scheduler.wake()
        wait([self.queue.request()], _QUEUE_SECONDS)

    def set_chat_budget(self, budget: int) -> None:
        for session in self._sessions.all()[-1:]:
            session.chat.set_budget(budget)
        self.chat.start_over()

    def status(self) -> Status:
        services = self._services
        errors = self._faults.messages() + services.store.faults.messages()
        is_changing = bool(self._config_sync and not self._config_sync.done())
        record = services.store.project(self.id)
        sessions = self._sessions.all()
        status = describe(sessions, self.queue, record, errors, is_changing, services)
        status.larger = larger_status(self._sessions, self.larger.failures())
        status.chat = self.chat.status(sessions[-1].chat) if sessions else None
        if status.chat and status.chat.state == "error":
            status.warnings.append(status.chat.message)
        return status

    def _notice_changes(self, serving: Session, tasks: Sequence[Task], form: Form) -> None:
        """A request can show a new config, or an edited text, before any event does."""
        if form.shape not in (serving.form.shape, self._asked_shape):
            self._config_sync = self._sync.request()
        self._asked_shape, item_of = form.shape, serving.snapshot.texts.item_of
        if len(tasks) == 1 and tasks[0].id in self.queue.published.queue:
            item, _ = serving.form.read_item(tasks[0].data)
            if item != item_of.get(tasks[0].id):
                self.resync()

    # Called by the reading thread.

    def step(self, urgency: Urgency) -> bool:
        sessions = self._sessions.all()
        if not sessions or time.monotonic() < self._read_again_at:
            return False
        # The newest session reads the pool, and the serving one reads ahead of the annotator.
        by_urgency = {Urgency.QUEUE: sessions, Urgency.POOL: sessions[-1:]}
        try:
            worked = any(one.step(urgency) for one in by_urgency.get(urgency, sessions[:1]))
            self._sessions.promote()
        except ModelAwayError:  # the models report it, and the next step goes without
            return True
        except Exception as error:  # the reading thread serves the other projects too
            self._faults.report("reading", error)
            self._read_again_at = time.monotonic() + _READING_RETRY_SECONDS
            self._services.scheduler.wake_in(_READING_RETRY_SECONDS)
            return False
        if urgency is Urgency.IDLE or (worked and urgency is Urgency.POOL):
            self._faults.clear("reading")
        return worked

    # Called by the sync and queue threads.

    def on_connected(self, project: ProjectInfo, connection: Connection) -> None:
        try:
            self._sessions.begin_listing(project, connection)
        except Exception:
            self._pause()
            raise

    def on_listed(self, listing: Listing) -> None:
        self._sessions.take_in(listing)
        self.queue.follow(listing)
        self._cleanup.request()
        self.larger.request()  # models that fail to load give no ranking
        self._services.scheduler.wake()

    def on_disconnected(self, was_removed: bool) -> None:
        if not was_removed and (session := self.session):
            self._erase_replies_if_deleted(session)
        self._pause()
        if was_removed:
            for done in restore(self._services.studio, self._services.store, self.id):
                log.info("Project %d: %s", self.id, done)

    def _erase_replies_if_deleted(self, session: Session) -> None:
        """They can quote its texts. A 404 alone may be a proxy's, so the listing must agree."""
        replies, studio = session.chat.log, self._services.studio
        if replies.spent() and self.id not in (one.id for one in studio.projects()):
            replies.erase()

    def _refresh_figures(self) -> None:
        with self.larger.reviewing:
            if session := self.session:
                session.refresh_figures()

    def _on_ranked(self) -> None:
        self._quality.request()
        self._tuning.request()
        self.larger.request()
        self.chat.request()

    def _settled_chat(self) -> ProjectChat | None:
        """Nothing is bought under guidance or a budget that the user has just replaced."""
        sessions = self._sessions.all()
        return sessions[0].chat if len(sessions) == 1 else None

    def _on_answers(self) -> None:
        if rival := self._sessions.rival:  # or it would be compared without them
            rival.chat.load()
        self.queue.request()
        self._quality.request()
        self._services.scheduler.wake()

    def _pause(self) -> None:
        self.queue.follow(None)
        self._sessions.drop()

    def _resync_soon(self) -> None:
        """Not at once, since each sync leads to another try at the queue."""
        timer = threading.Timer(1, self.resync)
        timer.daemon = True
        timer.start()
