"""Change from one session to the next without a gap in the queue or in the suggestions."""

import logging
import threading
from collections.abc import Callable

from adaicl_backend.labeling import parse_config
from adaicl_backend.project.session import Session
from adaicl_backend.project.sync.annotations import Change
from adaicl_backend.project.sync.tasks import Listing, Texts
from adaicl_backend.runtime.presets import SERVING
from adaicl_backend.runtime.services import Services
from adaicl_backend.studio.records import Connection, ProjectInfo

log = logging.getLogger(__name__)

_NOTES_LOGGED = 20


class Sessions:
    """A project's sessions. One serves, and another may be getting ready.

    That is the upcoming one after a change, or else the rival, which has models of another size.
    """

    def __init__(self, services: Services, on_change: Callable[[], object]) -> None:
        """`on_change` is called when the ranking may have changed."""
        self._services, self._on_change = services, on_change
        self._lock = threading.Lock()
        self._choosing = threading.Lock()  # the models; it is taken before the other
        self.usual = services  # with the models that the project's texts start with
        self.serving: Session | None = None  # orders the queue
        self._upcoming: Session | None = None  # reads under new guidance, and then takes over
        self.rival: Session | None = None  # follows the labels, and reads in idle time
        self._rival_services: Services | None = None
        self._previous: Session | None = None  # suggests until `serving` has a learner
        self._listed_for: Session | None = None  # gets the listing that is under way
        self._changes: list[Change] = []  # since that listing began

    def all(self) -> list[Session]:
        """The one that serves, and then the upcoming one."""
        with self._lock:
            return [one for one in (self.serving, self._upcoming) if one]

    def suggesting(self) -> Session | None:
        serving = self.serving
        return (
            serving if not serving or serving.snapshot.study.learner else self._previous or serving
        )

    def apply(self, change: Change) -> None:
        with self._lock:
            self._changes.append(change)
            for session in filter(None, (self.serving, self._upcoming, self.rival)):
                session.apply(change)

    def begin_listing(self, project: ProjectInfo, connection: Connection) -> None:
        """Raises if the project's config or params are refused."""
        settings = self._services.settings.for_project(connection.extra_params)
        guidance = settings.guidance(project.expert_instruction)
        form = parse_config(project.label_config or "", guidance)
        same = [one for one in self.all() if (one.form, one.settings) == (form, settings)]
        services = self.serving.services if self.serving else self._services
        self._listed_for = (
            same[-1] if same else Session(project.id, form, settings, services, self._on_change)
        )
        with self._lock:
            self._changes.clear()

    def take_in(self, listing: Listing) -> None:
        with self._choosing:
            self._take_in(listing)
        self.promote()

    def want_rival(self, services: Services | None) -> bool:
        """Says whether that is news. A listing then brings the rival."""
        with self._choosing:
            is_new, self._rival_services = services is not self._rival_services, services
            if is_new:
                self.rival = None
            return is_new

    def hand_over(self, old: Session, rival: Session) -> bool:
        """Let the rival serve, unless either has been replaced meanwhile."""
        with self._choosing:
            if (self.serving, self.rival) != (old, rival):
                return False
            rival.journal.set_note(SERVING, rival.services.settings.preset)
            with self._lock:
                rival.take_over(old)
                self.serving, self.rival, self._rival_services = rival, None, None
            if self._listed_for is old:
                self._listed_for = rival
        self._on_change()
        return True

    def promote(self) -> None:
        """Let the upcoming session serve if it has caught up, and let go of one that is done."""
        old, new = self.serving, self._upcoming
        if old and old.snapshot.study.learner:
            self._previous = None
        if not (old and new) or (new.snapshot.reach < old.snapshot.reach and not new.is_read()):
            return
        with self._lock:
            if (self.serving, self._upcoming) == (old, new):
                new.take_over(old)
                self.serving, self._upcoming = new, None
        self._on_change()

    def drop(self) -> None:
        with self._lock:
            self.serving = self._upcoming = self.rival = self._previous = self._listed_for = None
            self._changes.clear()

    def _take_in(self, listing: Listing) -> None:
        session = self._listed_for
        assert session
        tasks, texts = listing.tasks, _texts_in(listing, session)
        self.usual = self._services.for_texts(texts.tasks_of)
        services = self.usual.for_project(session.journal)
        if services is self.usual and services.larger_presets and session.journal.note(SERVING):
            session.journal.set_note(SERVING, None)  # so that commands go by the same models
        if services is not session.services:
            log.info(
                "Project %d: the %s preset suits it", session.project_id, services.settings.preset
            )
            session = self._listed_for = self._twin(session, services)
        rival = None
        if session is self.serving and (other := self._rival_services) and other is not services:
            rival = self.rival or self._twin(session, other)
        queue_rows = frozenset(row.id for row in listing.rows())
        for one in filter(None, (session, rival, self.serving)):
            one.columns.read(texts)
        with self._lock:
            for one in filter(None, (session, rival)):
                one.replace_tasks(texts, tasks, self._changes, queue_rows)
            old, self._upcoming, self.rival = self.serving, None, rival
            if old and old is not session and _answer_alike(old, session):
                old.replace_tasks(texts, tasks, self._changes, queue_rows)
                self._upcoming = session
            elif old is not session:
                if old:
                    session.take_over(old)
                self._previous, self.serving = self.suggesting(), session

    def _twin(self, session: Session, services: Services) -> Session:
        return Session(
            session.project_id, session.form, session.settings, services, self._on_change
        )


def _texts_in(listing: Listing, session: Session) -> Texts:
    """The session's own, if no task has changed."""
    if (known := session.snapshot.texts).are_of(listing.tasks):
        return known
    texts = Texts(session.form, listing.tasks, listing.is_whole)
    _log_notes(listing.project.id, texts.notes, known.notes)
    return texts


def _answer_alike(one: Session, other: Session) -> bool:
    """Whether they read the same fields and fill the same controls, so either can serve."""
    return (one.form.fields, one.form.shape) == (other.form.fields, other.form.shape)


def _log_notes(project_id: int, notes: dict[int, str], known: dict[int, str]) -> None:
    new = [(task, note) for task, note in notes.items() if known.get(task) != note]
    for task, note in new[:_NOTES_LOGGED]:
        log.warning("Project %d, task %d: %s", project_id, task, note)
    if more := len(new[_NOTES_LOGGED:]):
        log.warning("Project %d: %d more tasks have such problems", project_id, more)
