"""All that is built for one labeling config, its guidance and one set of project settings."""

import secrets
from collections.abc import Callable, Sequence
from dataclasses import replace

from adaicl_backend.labeling import Form
from adaicl_backend.project.learning.control_learner import ControlLearner
from adaicl_backend.project.learning.ranking import Ranking, rank
from adaicl_backend.project.learning.snapshot import Snapshot
from adaicl_backend.project.learning.suggestions import Suggestion, suggest
from adaicl_backend.project.learning.tuner import Tuner
from adaicl_backend.project.quality.audits import Audits
from adaicl_backend.project.quality.estimate import QualityEstimate
from adaicl_backend.project.sync.annotations import Change
from adaicl_backend.project.sync.tasks import Texts
from adaicl_backend.runtime.scheduler import Urgency
from adaicl_backend.runtime.services import Services
from adaicl_backend.settings import ProjectSettings
from adaicl_backend.storage.journal import Journal
from adaicl_backend.studio.ownership import suggestion_version
from adaicl_backend.studio.records import Task


class Session:
    """A learner for each control, with the audits. A new config or setting starts a new session.

    It starts no thread and calls no Label Studio, so a command can use one too.
    """

    def __init__(
        self,
        project_id: int,
        form: Form,
        settings: ProjectSettings,
        services: Services,
        on_change: Callable[[], object] = lambda: None,
    ) -> None:
        """`on_change` is called when a reading may have changed the ranking."""
        self.form, self.settings = form, settings
        self.journal = Journal(services.store, project_id)
        self.driver = ControlLearner(form.driver, settings, services, on_change)
        self.controls = [self.driver] + [
            ControlLearner(one, settings, services, on_change, self.driver)
            for one in form.labelings[1:]
        ]
        self.audits = Audits(self.driver.state, self.journal)
        self.estimate = QualityEstimate(self.driver, self.audits, self.journal)
        self.tuner = Tuner(project_id, self.driver, self.audits.items, services)
        self._last_served = secrets.token_hex()

    @property
    def snapshot(self) -> Snapshot:
        """Of the control that orders the queue."""
        return self.driver.snapshot

    def replace_tasks(
        self,
        texts: Texts,
        tasks: Sequence[Task],
        since: Sequence[Change] = (),
        queue_rows: frozenset[int] = frozenset(),
    ) -> None:
        for control in self.controls:
            control.state.replace_tasks(texts, tasks, since, queue_rows)

    def apply(self, change: Change) -> None:
        for control in self.controls:
            control.state.apply(change)

    def mark_served(self, task_id: int) -> None:
        for control in self.controls:
            control.state.mark_served(task_id)

    def step(self, urgency: Urgency) -> bool:
        return any(control.step(urgency) for control in self.controls)

    def is_read(self) -> bool:
        return all(control.pool_reader.is_done() for control in self.controls)

    def draw_due_audit(self) -> None:
        self.audits.draw_if_due()

    def ranking(self) -> Ranking:
        """The learner's, with the pending audits in front."""
        now = self.snapshot
        ranking, pending = rank(now), self.audits.pending(now)
        audits, audited = [t for t in pending if t not in ranking.in_hand], set(pending.values())
        others = [task for task in ranking.best if now.texts.item_of[task] not in audited]
        spare = [task for task in ranking.spare if task not in audits]
        return replace(ranking, best=audits + others, spare=spare)

    def version(self) -> str:
        """Label Studio shows a suggestion that it has kept for as long as this stays the same.

        No event tells of an edited text, so the version also changes after each task is served.
        """
        snapshots = [control.snapshot for control in self.controls]
        learnt = [
            (one.labeling.task, one.reach, [*one.answers.labels.items()]) for one in snapshots
        ]
        tuned = self.tuner.status.trained_on, self.tuner.status.weight
        hidden = self.settings.prefill, self.audits.drawn()
        texts = snapshots[0].texts.fingerprint, self._last_served
        return suggestion_version(len(snapshots[0].answers.labels), [learnt, hidden, texts, tuned])

    def suggest(self, tasks: Sequence[Task], is_hurried: bool = False) -> list[Suggestion]:
        item_of = self.snapshot.texts.item_of
        if len(tasks) == 1 and tasks[0].id in item_of:
            self._last_served = secrets.token_hex()
        blank = self.audits.pending() if self.settings.prefill else item_of
        return suggest(self.form, self.controls, tasks, blank, is_hurried)
