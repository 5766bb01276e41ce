"""The latest review of the control that drives the queue, and the figures that follow from it."""

from collections import Counter
from dataclasses import replace
from typing import NamedTuple

from adaicl_backend.project.learning.control_learner import ControlLearner
from adaicl_backend.project.learning.snapshot import Snapshot
from adaicl_backend.project.quality.audits import Audits
from adaicl_backend.project.quality.counts import class_shares
from adaicl_backend.project.quality.history import History
from adaicl_backend.storage.journal import Journal
from adaicl_core.review import Advice, Review, advise, review
from adaicl_core.review.acceptance import Acceptance
from adaicl_core.review.advice import Action
from adaicl_core.review.confidence import NO_CORRECTION, Correction
from adaicl_core.review.shares import Share
from adaicl_core.sources.bulk import BulkReader


class Figures(NamedTuple):
    """A review, with the snapshot that it is of and what is slow to work out from it."""

    snapshot: Snapshot
    review: Review
    shares: dict[str, Share] | None  # None with no classes, or with tasks left and no audit
    acceptance: Acceptance | None


class QualityEstimate:
    """How good the suggestions are, by the audits, and how good the user wants them to be."""

    def __init__(
        self, control: ControlLearner, audits: Audits, journal: Journal, wording: str
    ) -> None:
        """For `wording`, see `History`."""
        self._control, self._audits, self._journal = control, audits, journal
        self._wording, self.history = wording, History(journal, wording)
        self.figures: Figures | None = None
        self._made_from: object = None

    @property
    def latest(self) -> Review | None:
        return figures.review if (figures := self.figures) else None

    @property
    def target(self) -> float:
        return self._journal.target(self._control.snapshot.settings.target)

    def set_target(self, target: float) -> None:
        self._journal.set_target(target, self._control.snapshot.settings.target)

    @property
    def correction(self) -> Correction:
        return found.correction if (found := self.latest) else NO_CORRECTION

    def advice(self, found: Review) -> Advice:
        """For labelling the rest."""
        last, target = self._journal.note("advice") or {}, self.target
        before: Action = last["action"] if last.get("about") == [self._wording, target] else "go on"
        return advise(found, target, before, self._control.snapshot.labeling.class_names)

    def refresh(self, max_error: float | None = None) -> None:
        """Slow, unless nothing has changed."""
        now = self._control.snapshot
        if not now.learner:
            self.figures = self._made_from = None
            return
        # After a restart, a review of half the labels would erase the history of the others.
        is_partial = not now.texts.is_whole or now.untaught()
        audited, answers = self._audits.answered(now), now.answers
        made_from = now.learner, now.texts, answers.answered, answers.accepted, audited, max_error
        if made_from == self._made_from or is_partial:
            return
        if figures := self.work_out(now, max_error):
            self.figures, self._made_from = figures, made_from
            self._record(figures)

    def work_out(self, now: Snapshot, max_error: float | None) -> Figures | None:
        """Slow, and changes nothing. None while a model that it needs is missing."""
        if not (learner := now.learner):
            return None
        audited, written = self._audits.answered(now), None
        if learner.pool.question.is_generative:
            asked = {item: learner.readings[item] for item in audited if item in learner.readings}
            if asked and not self._control.can_prompt():
                return None
            bulk, examples = BulkReader(self._control.reader), now.settings.examples
            written = dict(zip(asked, bulk.in_context(learner, asked, examples), strict=True))
        closed, item_of = now.answers.answered - now.answers.accepted.keys(), now.texts.item_of
        rest = Counter(item for task, item in item_of.items() if item and task not in closed)
        found = review(learner, audited, rest, written)
        if not learner.pool.uses_model and now.first_reader:
            found = replace(found, changed=None)  # the model's reading will change more
        shares = None
        if found.evidence and (found.audits or not found.rest):
            shares = class_shares(now, found.evidence, item_of)
        return Figures(now, found, shares, found.acceptance(max_error) if max_error else None)

    def _record(self, figures: Figures) -> None:
        now, found, _, rule = figures
        accepted = (item for item, guess in found.guesses.items() if rule and rule.accepts(guess))
        self._control.state.set_accepted(frozenset(accepted))
        audits = (
            (t, found.audits.get(now.texts.item_of.get(t) or ())) for t in self._audits.drawn()
        )
        agreement, is_read = now.labeling.question.agreement, self._control.pool_reader.is_done(now)
        scores = {task: agreement(one.guess.answer, one.answer) for task, one in audits if one}
        self.history.add(found, scores, is_read)
        if is_read and found.rest:
            about = [self._wording, self.target]
            self._journal.set_note("advice", {"about": about, "action": self.advice(found).action})
