"""The latest review of the control that drives the queue, and the advice that follows from it."""

from collections import Counter
from dataclasses import replace

from adaicl_backend.project.learning.control_learner import ControlLearner
from adaicl_backend.project.quality.audits import Audits
from adaicl_backend.storage.journal import Journal
from adaicl_core.bulk import BulkReader
from adaicl_core.review import Advice, Review, advise, review


class QualityEstimate:
    """How good the suggestions are, by the audits, and how good the user wants them to be."""

    def __init__(self, control: ControlLearner, audits: Audits, journal: Journal) -> None:
        self._control, self._audits, self._journal = control, audits, journal
        self.latest: Review | None = None
        self._made_from: object = None

    @property
    def target(self) -> float:
        return self._journal.target(self._control.snapshot.settings.target)

    def set_target(self, target: float) -> None:
        self._journal.set_target(target, self._control.snapshot.settings.target)

    def advice(self) -> Advice | None:
        return advise(found, self.target) if (found := self.latest) else None

    def refresh(self) -> None:
        """Slow, unless nothing has changed."""
        now = self._control.snapshot
        learner, texts, answered = now.learner, now.texts, now.answers.answered
        if not learner:
            self.latest = self._made_from = None
            return
        # After a restart, a review of half the labels would erase the history of the others.
        is_partial = not texts.is_whole or now.untaught()
        if (made_from := (learner, texts, answered)) == self._made_from or is_partial:
            return
        audited, written = self._audits.answered(now), None
        if learner.pool.task.is_generative:
            asked = {item: learner.readings[item] for item in audited if item in learner.readings}
            if asked and not self._control.can_prompt():
                return
            bulk, examples = BulkReader(self._control.reader), now.settings.examples
            written = dict(zip(asked, bulk.in_context(learner, asked, examples), strict=True))
        open_tasks = Counter(i for task, i in texts.item_of.items() if i and task not in answered)
        found = review(learner, audited, open_tasks, written)
        if not learner.pool.uses_model and now.first_reader:
            found = replace(found, changed=None)  # the model's reading will change more
        self.latest, self._made_from = found, made_from
        self._journal.add_milestone(found)
