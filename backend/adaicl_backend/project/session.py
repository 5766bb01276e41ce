"""All that is built for one labeling config, its guidance and one set of project settings."""

import hashlib
import secrets
from collections.abc import Callable, Sequence
from contextlib import suppress

from adaicl_backend.chat.project_chat import ProjectChat
from adaicl_backend.codebook.log import ChangeLog
from adaicl_backend.codebook.reading import LogReader
from adaicl_backend.errors import AdaICLError
from adaicl_backend.labeling import Form
from adaicl_backend.project.learning.columns import Columns, Maker
from adaicl_backend.project.learning.control_learner import ControlLearner
from adaicl_backend.project.learning.ranking import TaskOrder, rank
from adaicl_backend.project.learning.snapshot import Snapshot
from adaicl_backend.project.learning.suggestions import Suggestion, suggest
from adaicl_backend.project.learning.tuner import Tuner
from adaicl_backend.project.quality.audits import Audits
from adaicl_backend.project.quality.goal import load_goal, save_goal
from adaicl_backend.project.quality.reviewer import Reviewer
from adaicl_backend.project.sync.annotations import Change
from adaicl_backend.project.sync.codebooks import codebooks_of, note_config
from adaicl_backend.project.sync.mistakes import annotation_warnings
from adaicl_backend.project.sync.tasks import Texts
from adaicl_backend.runtime.scheduler import Urgency
from adaicl_backend.runtime.services import Services
from adaicl_backend.settings import ProjectSettings
from adaicl_backend.storage.journal import Journal
from adaicl_backend.studio.ownership import suggestion_version
from adaicl_backend.studio.records import Task
from adaicl_core.records.goal import Goal
from adaicl_core.records.records import Way
from adaicl_core.study import Study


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
        self.services, self.journal = services, Journal(services.store, project_id)
        self.driver = ControlLearner(form.driver, settings, services, project_id, on_change)
        self.controls = [self.driver] + [
            ControlLearner(one, settings, services, project_id, on_change, self.driver)
            for one in form.labelings[1:]
        ]
        self.audits, self._on_change = Audits(self.driver.state, self.journal), on_change
        self._load_records()
        state = self.driver.state
        self.columns = Columns(form, state, self.journal)
        self.chat = ProjectChat(
            form.driver, settings, self.journal, lambda: state.snapshot.study, state.change
        )
        told = form.driver.question.cache_key(), services.settings.model, services.settings.embedder
        wording = hashlib.sha256(ascii(told).encode()).hexdigest()
        self.reviewer = Reviewer(self.driver, self.journal, wording)
        self.tuner = Tuner(project_id, self.driver, services)
        self._last_served = secrets.token_hex()

    @property
    def snapshot(self) -> Snapshot:
        """Of the control that orders the queue."""
        return self.driver.snapshot

    @property
    def study(self) -> Study:
        return self.driver.snapshot.study

    def replace_tasks(
        self,
        texts: Texts,
        tasks: Sequence[Task],
        since: Sequence[Change] = (),
        queue_rows: frozenset[int] = frozenset(),
    ) -> None:
        configs = note_config(self.journal, self.form, tasks, texts.is_whole)
        changes = LogReader(ChangeLog.load(self.journal), self.form)
        for control in self.controls:
            codebooks = codebooks_of(configs, changes, control.snapshot.labeling)
            control.state.replace_tasks(texts, tasks, since, queue_rows, codebooks)
        self.columns.follow_tasks()
        self.chat.follow_tasks()

    def apply(self, change: Change) -> None:
        for control in self.controls:
            control.state.apply(change)

    def mark_served(self, task_id: int) -> None:
        for control in self.controls:
            control.state.mark_served(task_id)
        servings = self.study.serving_of(task_id)
        with suppress(AdaICLError):  # it stands among the store's faults, and the task is served
            self.journal.add_servings(servings)
            self.driver.state.change(lambda study: study.with_servings(servings))

    def take_over(self, old: "Session") -> None:
        """From the session that has served while this one read."""
        self._load_records()
        self.columns.follow_tasks()
        self.chat.load()
        for task in old.study.in_hand:
            for control in self.controls:
                control.state.mark_served(task)

    def set_goal(self, goal: Goal) -> None:
        save_goal(self.journal, goal, self.settings, self.form.driver)
        self.driver.state.change(lambda study: study.with_goal(goal))
        self._on_change()

    def set_maker(self, column: str, maker: Maker) -> None:
        self.columns.set_maker(column, maker)
        self._on_change()

    def set_target(self, target: float) -> None:
        self.journal.set_target(target, self.settings.target)
        self.driver.state.change(lambda study: study.with_goal(study.goal, target))

    def refresh_figures(self) -> None:
        """Slow, unless nothing has changed."""
        accepted = self.study.accepted
        self.reviewer.refresh()
        if self.study.accepted != accepted:
            self._on_change()

    def warnings(self) -> list[str]:
        """About annotations that are not what they look like."""
        answers = [control.snapshot.answers for control in self.controls]
        return annotation_warnings(self.project_id, answers) + self.columns.warnings

    def step(self, urgency: Urgency) -> bool:
        return any(control.step(urgency) for control in self.controls)

    def is_read(self) -> bool:
        return all(control.pool_reader.is_done() for control in self.controls)

    def draw_due_audit(self) -> None:
        with suppress(AdaICLError):  # the store reports it, and the queue goes on without
            self.audits.draw_if_due()

    def ranking(self) -> TaskOrder:
        return rank(self.snapshot)

    def version(self) -> str:
        """Label Studio shows a suggestion that it has kept for as long as this stays the same.

        No event tells of an edited text, so the version also changes after each task is served.
        """
        snapshots = [control.snapshot for control in self.controls]
        learnt = [
            (one.labeling.question, one.reach, [*one.study.replies.labels.items()])
            for one in snapshots
        ]
        tuned = self.tuner.status.trained_on, self.tuner.status.weight
        hidden = self.settings.prefill, self.study.withholds, list(self.study.records.audits)
        texts = snapshots[0].texts.fingerprint, self._last_served
        return suggestion_version(
            len(snapshots[0].study.replies.labels), [learnt, hidden, texts, tuned]
        )

    def suggest(self, tasks: Sequence[Task], is_hurried: bool = False) -> list[Suggestion]:
        item_of = self.snapshot.texts.item_of
        if len(tasks) == 1 and tasks[0].id in item_of:
            self._last_served = secrets.token_hex()
        blank = dict(self.audits.blind() if self.settings.prefill else item_of)
        if self.snapshot.texts.overlap:  # the suggestion for an answered text would be that answer
            answered = set(map(item_of.get, self.snapshot.study.replies.submitted))
            blank |= {t.id: item_of.get(t.id) for t in tasks if item_of.get(t.id) in answered}
        return suggest(self.form, self.controls, tasks, blank, is_hurried)

    def renumber(self, old: int, new: int) -> None:
        """A task that is made again keeps its place among those that were served."""
        self.journal.renumber_servings(old, new)
        self._load_records()

    def _load_records(self) -> None:
        goal = load_goal(self.journal, self.settings, self.form.driver)
        target, servings = self.journal.target(self.settings.target), self.journal.servings()
        servings = LogReader(ChangeLog.load(self.journal), self.form).servings(servings)
        sought = {one.detail for one in servings if one.way is Way.SEARCH}
        today = {name: self.form.driver.class_name(name) or name for name in sought}
        servings = [one._replace(detail=today.get(one.detail, one.detail)) for one in servings]
        self.driver.state.change(lambda one: one.with_goal(goal, target).with_servings(servings))
