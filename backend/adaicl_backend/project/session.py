"""All that is built for one labeling config, its guidance and one set of project settings."""

import hashlib
import secrets
from collections.abc import Callable, Sequence
from dataclasses import replace

from adaicl_backend.labeling import Form
from adaicl_backend.project.learning.control_learner import ControlLearner
from adaicl_backend.project.learning.ranking import TaskOrder, rank
from adaicl_backend.project.learning.snapshot import Snapshot
from adaicl_backend.project.learning.suggestions import Suggestion, suggest
from adaicl_backend.project.learning.tuner import Tuner
from adaicl_backend.project.quality.audits import Audits
from adaicl_backend.project.quality.estimate import Figures, QualityEstimate
from adaicl_backend.project.quality.goal import Goal, load_goal, save_goal
from adaicl_backend.project.quality.search import Search, SearchProgress
from adaicl_backend.project.sync.annotations import Change
from adaicl_backend.project.sync.mistakes import annotation_warnings
from adaicl_backend.project.sync.tasks import Texts
from adaicl_backend.runtime.scheduler import Urgency
from adaicl_backend.runtime.services import Services
from adaicl_backend.settings import ProjectSettings
from adaicl_backend.storage.journal import Journal
from adaicl_backend.studio.ownership import suggestion_version
from adaicl_backend.studio.records import Task
from adaicl_core.review import Advice
from adaicl_core.review.advice import advise_count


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
        self.project_id, self.form, self.settings = project_id, form, settings
        self.journal = Journal(services.store, project_id)
        self.driver = ControlLearner(form.driver, settings, services, project_id, on_change)
        self.controls = [self.driver] + [
            ControlLearner(one, settings, services, project_id, on_change, self.driver)
            for one in form.labelings[1:]
        ]
        self.audits = Audits(self.driver.state, self.journal)
        told = form.driver.question.cache_key(), services.settings.model, services.settings.embedder
        wording = hashlib.sha256(ascii(told).encode()).hexdigest()
        self.estimate = QualityEstimate(self.driver, self.audits, self.journal, wording)
        self.search, self._on_change = Search(self.journal), on_change
        self.has_overlap = False  # whether the project wants several answers to a task
        self._pursue(load_goal(self.journal, settings, form.driver))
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
        self.search.note_served(self.snapshot, task_id)

    def set_goal(self, goal: Goal) -> None:
        save_goal(self.journal, goal, self.settings, self.form.driver)
        self._pursue(goal)
        self._on_change()

    def refresh_figures(self) -> None:
        """Slow, unless nothing has changed."""
        accepted, goal = self.snapshot.accepted, self.goal
        self.estimate.refresh(goal.max_error if goal.job == "label" else None)
        if self.snapshot.accepted != accepted:
            self._on_change()

    def warnings(self) -> list[str]:
        """What a reader of the labels or the figures must know."""
        answers = [control.snapshot.answers for control in self.controls]
        return annotation_warnings(self.project_id, answers) + self.audits.caveats(self.snapshot)

    def search_progress(self, figures: Figures | None) -> SearchProgress | None:
        found = figures.review if figures else None
        return self.search.progress(self.snapshot, found, self.goal.recall_target)

    def advice(self, figures: Figures | None) -> Advice | None:
        """For the goal."""
        if progress := self.search_progress(figures):
            return progress.advice
        if figures and self.goal.job == "count":
            return advise_count(figures.review, figures.shares)
        return self.estimate.advice(figures.review) if figures else None

    def step(self, urgency: Urgency) -> bool:
        return any(control.step(urgency) for control in self.controls)

    def is_read(self) -> bool:
        return all(control.pool_reader.is_done() for control in self.controls)

    def draw_due_audit(self) -> None:
        self.audits.draw_if_due(self.goal.audit_share(self.settings.audit_share))

    def ranking(self) -> TaskOrder:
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
            (one.labeling.question, one.reach, [*one.answers.labels.items()]) for one in snapshots
        ]
        tuned = self.tuner.status.trained_on, self.tuner.status.weight
        hidden = self.settings.prefill, self.audits.drawn()
        texts = snapshots[0].texts.fingerprint, self._last_served
        return suggestion_version(len(snapshots[0].answers.labels), [learnt, hidden, texts, tuned])

    def suggest(self, tasks: Sequence[Task], is_hurried: bool = False) -> list[Suggestion]:
        item_of = self.snapshot.texts.item_of
        if len(tasks) == 1 and tasks[0].id in item_of:
            self._last_served = secrets.token_hex()
        blank = dict(self.audits.pending() if self.settings.prefill else item_of)
        if self.has_overlap:  # the suggestion for a text that has an answer would be that answer
            answered = set(map(item_of.get, self.snapshot.answers.submitted))
            blank |= {t.id: item_of.get(t.id) for t in tasks if item_of.get(t.id) in answered}
        return suggest(self.form, self.controls, tasks, blank, is_hurried, self.estimate.correction)

    def _pursue(self, goal: Goal) -> None:
        self.goal = goal
        sought = self.form.driver.class_number(goal.find) if goal.find else None
        self.driver.state.set_sought(sought)
        if goal.job != "label":  # at once, since the next review may be half a minute away
            self.driver.state.set_accepted(frozenset())
