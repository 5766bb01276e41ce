"""Review the control that drives the queue when it has changed, and keep the history."""

from dataclasses import replace

from adaicl_backend.project.learning.control_learner import ControlLearner
from adaicl_backend.project.learning.snapshot import Snapshot
from adaicl_backend.project.quality.history import History
from adaicl_backend.storage.journal import Journal
from adaicl_core.review.reviewing import Review
from adaicl_core.study import Study


class Reviewer:
    """One thread at a time may use it."""

    def __init__(self, control: ControlLearner, journal: Journal, wording: str) -> None:
        """For `wording`, see `History`."""
        self._control, self._journal, self._wording = control, journal, wording
        self.history = History(journal, wording)
        self._made_from: object = None
        self._rule: object = None  # a change of goal drops it
        last = journal.note("advice") or {}
        if last.get("about") == [wording, control.snapshot.study.target]:
            control.state.change(lambda study: replace(study, last_advice=last["action"]))

    def refresh(self) -> None:
        """Slow, unless nothing has changed."""
        now = self._control.snapshot
        study, error = now.study, now.study.goal.error_in_force
        counted = study.replies.every, study.records.counted_audits
        made_from = study.learner, study.tuned, study.tasks, counted, error, study.target
        # After a restart, a review of half the labels would erase the history of the others.
        is_partial = not study.tasks.is_whole or study.untaught()
        is_current = made_from == self._made_from and study.rule is self._rule
        if is_current or is_partial or not (found := study.make_review()):
            return
        if now.awaits_slow:  # their reading will change more
            found = replace(found, changed=None).worked_out()
        rule = found.acceptance(error)

        def take_in(later: Study) -> Study:
            return later.with_review(found, rule if later.goal.error_in_force == error else None)

        self._control.state.change(take_in)
        self._made_from, self._rule = made_from, rule
        self._record(now, found)

    def _record(self, now: Snapshot, found: Review) -> None:
        agreement, is_read = now.labeling.question.agreement, self._control.pool_reader.is_done(now)
        audits = (
            (t, found.audits.get(now.texts.item_of.get(t) or ())) for t in now.study.records.audits
        )
        scores = {task: agreement(one.guess.label, one.answer) for task, one in audits if one}
        self.history.add(found, scores, is_read)
        if is_read and found.confidence is not None:
            study = self._control.snapshot.study
            advice = {"about": [self._wording, study.target], "action": study.last_advice}
            self._journal.set_note("advice", advice)
