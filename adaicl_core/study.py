"""The rules of a labelling job. The server, the commands, the simulator and `Labeller` drive it."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from typing import Any, Self

import numpy as np

from adaicl_core.learning.asking import Ask, worth_asking
from adaicl_core.learning.correction import NO_CORRECTION, Correction
from adaicl_core.learning.learner import Learner
from adaicl_core.learning.pool import Pool
from adaicl_core.learning.predictor import Predictor
from adaicl_core.records.goal import DEFAULT_TARGET, Goal
from adaicl_core.records.records import Records, Serving, Way
from adaicl_core.records.replies import Replies, Reply, Stance
from adaicl_core.records.tasks import Tasks
from adaicl_core.review.acceptance import AcceptanceRule
from adaicl_core.review.advice import Action, advise
from adaicl_core.review.audits import audit_odds, is_audit_due
from adaicl_core.review.results import Results, results
from adaicl_core.review.reviewing import Review, review
from adaicl_core.selection import DEFAULT_STRATEGY
from adaicl_core.sources.answers import AnswerSource
from adaicl_core.sources.bulk import BulkReader
from adaicl_core.sources.tuned import TunedSource
from adaicl_core.types import Answer, Item, Reading

AUDIT_RUN = 10  # audits that wait at most


@dataclass(frozen=True, eq=False)
class Study:
    """One question's job at one moment. An event gives a new study, and leaves this one as it is.

    It starts no thread and stores nothing. Events are quick. A fit is made when the next tasks or a
    prediction first need it.
    """

    records: Records
    bulk: BulkReader
    strategy: str = DEFAULT_STRATEGY  # the name of the learner's
    audit_share: float = 0.0
    examples: int = 0  # as the predictor has it
    absent: Callable[[], Collection[str]] = tuple  # the same
    goal: Goal = field(default_factory=Goal)
    target: float = DEFAULT_TARGET
    readings: Mapping[Item, Reading] = field(default_factory=dict)
    unreadable: Mapping[Item, str] = field(default_factory=dict)  # with the model's complaint
    tuned: TunedSource | None = None
    answer_sources: Mapping[str, AnswerSource] = field(default_factory=dict)  # by name
    predictor: Predictor | None = None  # None until there is a pool
    in_hand: tuple[int, ...] = ()  # the tasks that were served and have no reply, oldest first
    review: Review | None = None  # the latest, which may be of an earlier moment
    rule: AcceptanceRule | None = None  # the same
    last_advice: Action = "go on"
    _borrowing: frozenset[Item] = frozenset()  # taught with their neighbours' arrays for now

    @property
    def replies(self) -> Replies:
        return self.records.replies

    @property
    def tasks(self) -> Tasks:
        return self.replies.tasks

    @property
    def learner(self) -> Learner | None:
        return self.predictor.learner if self.predictor else None

    @property
    def pool(self) -> Pool | None:
        return self.predictor.learner.pool if self.predictor else None

    @property
    def accepted(self) -> frozenset[Item]:
        """They need no label, so they come last."""
        return self.rule.items if self.rule else frozenset()

    @property
    def is_count(self) -> bool:
        """Whether every task is an audit, from the first."""
        return self.goal.audit_share(self.audit_share) == 1

    @property
    def withholds(self) -> bool:
        """Whether no suggestion is better than ours."""
        return bool(self.review and self.review.is_worse_than_none)

    # Events.

    def with_replies(self, replies: Replies) -> Self:
        """All tasks and replies as they are now."""
        held = (t for t in self.in_hand if t in replies.tasks.item_of and t not in replies.closed)
        records = replace(self.records, replies=replies)
        return replace(self, records=records, in_hand=tuple(held))._taught(self.learner)

    def with_tasks(self, tasks: Tasks) -> Self:
        kept = [reply for reply in self.replies.every if reply.task in tasks.item_of]
        return self.with_replies(Replies(tasks, kept))

    def answered(self, task: int, label: Answer | None, **how: Any) -> Self:
        """A new reply under today's codebook. None is a skip, and `how` are fields of `Reply`."""
        stance, replies = Stance.SKIPPED if label is None else Stance.ANSWERED, self.replies
        reply = Reply(replies.newest + 1, task, stance, label, codebook=self.records.names, **how)
        return self.with_replies(Replies(replies.tasks, [*replies.every, reply]))

    def with_codebook(self, names: tuple[str, ...], bulk: BulkReader) -> Self:
        """Other classes, of which one is right. The texts must then be read anew."""
        places = [names.index(name) if name in names else None for name in self.records.names]

        def carried(reply: Reply) -> Reply:
            if reply.label is None:
                return reply
            label = places[reply.label]
            return reply._replace(
                label=label, stance=Stance.MISFIT if label is None else reply.stance
            )

        replies = Replies(self.tasks, list(map(carried, self.replies.every)))
        records = Records(bulk.reader.question, names, replies, self.records.servings)
        goal = self.goal if self.goal.find in (None, *names) else Goal()
        kept = self.strategy, self.audit_share, self.examples, self.absent, goal, self.target
        return type(self)(records, bulk, *kept, in_hand=self.in_hand)

    def with_goal(self, goal: Goal, target: float | None = None) -> Self:
        changed = replace(self, goal=goal, target=target or self.target)
        if changed.target != self.target:
            changed = replace(changed, last_advice="go on")
        is_same = goal.error_in_force == self.goal.error_in_force
        return changed if is_same else replace(changed, rule=None)

    def with_servings(self, servings: Iterable[Serving]) -> Self:
        """Each takes the place of an earlier one of its task, way and detail."""
        new = {one[:3]: one for one in servings}
        kept = (one for one in self.records.servings if one[:3] not in new)
        return replace(self, records=replace(self.records, servings=[*kept, *new.values()]))

    def with_in_hand(self, tasks: Iterable[int]) -> Self:
        return replace(self, in_hand=tuple(t for t in tasks if t not in self.replies.closed))

    def served(self, task: int) -> Self:
        study = self.with_servings(self.serving_of(task))
        return study.with_in_hand([*(one for one in self.in_hand if one != task), task])

    def with_readings(
        self, readings: Mapping[Item, Reading], unreadable: Mapping[Item, str] = {}
    ) -> Self:
        read, failed = {**self.readings, **readings}, {**self.unreadable, **unreadable}
        return replace(self, readings=read, unreadable=failed)._taught(self.learner)

    def with_learner(self, learner: Learner | None) -> Self:
        """One for a new pool. It is taught the labels here."""
        study = replace(self, predictor=None, _borrowing=frozenset())
        return study._taught(learner) if learner else replace(study, review=None, rule=None)

    def with_tuned(self, tuned: TunedSource | None) -> Self:
        return replace(self, tuned=tuned)._taught(self.learner)

    def with_answers(self, *sources: AnswerSource) -> Self:
        """Other models' answers. Each takes the place of an earlier source of its name."""
        every = {**self.answer_sources, **{source.name: source for source in sources}}
        return replace(self, answer_sources=dict(sorted(every.items())))._taught(self.learner)

    def with_review(self, found: Review, rule: AcceptanceRule | None = None) -> Self:
        """Take in what `make_review` and its `acceptance` gave, here or in an earlier study."""
        action = advise(found, self.target, self.last_advice, self.goal.error_in_force).action
        return replace(self, review=found, rule=rule, last_advice=action)._taught(self.learner)

    def reviewed(self, max_error: float | None = None) -> Self:
        """Slow. `max_error` takes the place of the goal's."""
        if not (found := self.make_review()):
            return replace(self, review=None, rule=None)
        return self.with_review(found, found.acceptance(max_error or self.goal.error_in_force))

    # What comes next.

    def serving_of(self, task: int) -> list[Serving]:
        """What to record when a task of the queue is served. An audit is recorded at its draw."""
        if task in self.records.pending_audits:
            return []
        if task in self.replies.reopened:  # it counts as it was first served
            is_known = any(one.task == task for one in self.records.servings)
            return [] if is_known else [Serving(task, Way.NOT_RECORDED)]
        if not self.goal.find:
            return [Serving(task, Way.STRATEGY, self.strategy, self.tasks.newest)]
        newest = self.tasks.newest if self._ranks_everything() else None
        return [Serving(task, Way.SEARCH, self.goal.find, newest)]

    def is_audit_due(self) -> bool:
        """People who label in an order of their own leave no more than a run of them waiting."""
        waiting = len(self.records.pending_audits.keys() - self.in_hand)
        if self.is_count:  # colleagues may take the next tasks before another is drawn
            return waiting < min(2 + len(self.in_hand), AUDIT_RUN)
        last = next((one.labels for one in reversed(self.records.audits.values())), None)
        share = self.goal.audit_share(self.audit_share)
        return is_audit_due(len(self.replies.labels), last, share) and waiting < AUDIT_RUN

    def draw_audit(self, rng: np.random.Generator) -> list[Serving]:
        """One from all tasks whose text nobody has seen, if there are any. It may need a fit."""
        replies, pending = self.replies, self.records.pending_audits.values()
        seen = {*self.items_in_hand().values(), *pending, *replies.left_at, *self.unreadable}
        tasks = self.tasks.item_of.items() if self.tasks.is_whole else ()
        found = {t: i for t, i in tasks if i and i not in seen and t not in replies.submitted}
        if not found:
            return []
        odds = audit_odds(self.learner, list(found.values()), self.is_count)
        place = int(rng.choice(len(odds), p=odds / odds.sum()))
        drawn = Serving(
            list(found)[place],
            Way.AUDIT,
            newest_task=self.tasks.newest,
            labels=len(replies.labels),
            newest_reply=replies.newest,
            weight=float(odds.mean() / odds[place]),
            heaviest=float(odds.mean() / odds.min()),
            chance=float(odds[place] / odds.sum()),
        )
        return [drawn]

    def next_tasks(self, count: int, ranked: int | None = None) -> list[int]:
        """Audits, reopened tasks, and then one task for each text that needs a label, best first.

        Only the first so many are `ranked`. Tasks in hand are left out.
        """
        replies, pending, in_hand = self.replies, self.records.pending_audits, self.items_in_hand()
        first = sorted([*replies.reopened, *pending], key=lambda t: t not in self.records.audits)
        audits = [task for task in first if task not in in_hand]
        if len(audits) >= count:
            return audits[:count]
        passed = {*replies.left_at, *self.unreadable, *in_hand.values(), *pending.values()}
        passed |= self.accepted

        def first_open(item: Item) -> Iterable[int]:
            if item not in passed:
                passed.add(item)
                yield from islice(
                    (t for t in self.tasks.tasks_of[item] if t not in replies.closed), 1
                )

        items = chain(self.best_items(ranked or count), self.tasks.tasks_of)
        return list(islice(chain(audits, chain.from_iterable(map(first_open, items))), count))

    def best_items(self, count: int, learner: Learner | None = None) -> list[Item]:
        """What our learner, or another, values most among the items that can be served."""
        if not (learner := learner or self.learner):
            return []
        replies, tasks_of = self.replies, self.tasks.tasks_of
        passed = [*replies.left_at, *(item for item in learner.pool.items if item not in tasks_of)]
        by_model = filter(
            None, map(self.tasks.item_of.get, replies.submitted - replies.labels.keys())
        )
        passed += (item for item in by_model if replies.closed.issuperset(tasks_of[item]))
        in_hand = [item for item in self.items_in_hand().values() if item not in learner.readings]
        if self.goal.find:
            return learner.likeliest(
                self.records.names.index(self.goal.find), count, passed + in_hand
            )
        return learner.rank(count, [*passed, *self.accepted], in_hand)

    def worth_asking(self, name: str, budget_left: int, count: int) -> list[Ask]:
        """What the model of that source should answer next. It may need a fit."""
        if not self.learner:
            return []
        source = self.answer_sources.get(name) or AnswerSource(name)

        def best(learner: Learner, most: int, passed: Collection[Item]) -> list[Item]:
            if self.goal.find:
                return learner.likeliest(self.records.names.index(self.goal.find), most, passed)
            return learner.rank(most, passed)

        draws_audits = self.records.audits or self.goal.audit_share(self.audit_share)
        audited = self.records.audited_items if draws_audits else None
        return worth_asking(self.learner, source, audited, budget_left, best)[:count]

    def items_in_hand(self) -> dict[int, Item]:
        return {task: item for task in self.in_hand if (item := self.tasks.item_of.get(task))}

    def untaught(self) -> set[Item]:
        """The labelled items that wait for a reading before the learner can be taught them."""
        taught = self.learner.readings if self.learner else {}
        return self.replies.item_labels.keys() - taught.keys() - self.unreadable.keys()

    # The figures.

    def make_review(self) -> Review | None:
        """Slow. None without a pool, or while a model that it needs is absent."""
        if not (predictor := self.predictor):
            return None
        pool, unread = predictor.learner.pool, self.replies.undecided - self.unreadable.keys()
        if not predictor.can_read() and any(item not in pool for item in unread):
            return None
        is_written = pool.question.is_generative and self.records.counted_audits
        if is_written and not predictor.can_prompt():
            return None
        unreadable = {*self.unreadable, *self.untaught()}
        return review(predictor, self.records, self.readings, unreadable, self.is_count)

    def results(self) -> Results:
        """Quick, with the figures of the latest review."""
        latest = self.review, self.rule, self.last_advice
        found = results(self.records, self.goal, self.target, *latest, self._ranks_everything())
        given = (one for one in self.answer_sources.values() if one.said or one.unreadable)
        found.opinions = [source.counted(self.tasks.item_of.values()) for source in given]
        return found

    def _ranks_everything(self) -> bool:
        """A part of the tasks can run dry while the other parts are still full."""
        reach = len(self.pool or ()) + len(self.unreadable)
        return self.tasks.is_whole and reach >= len(self.tasks.tasks_of)

    def _taught(self, learner: Learner | None) -> Self:
        """With a predictor that knows today's labels. A label waits until its text is embedded."""
        if not learner:
            return self
        pool, taught, labels = learner.pool, learner.labels, self.replies.item_labels
        due, borrowing = dict[Item, Reading](), set(self._borrowing)
        for item, label in labels.items():
            if taught.get(item) == label and item not in borrowing:
                continue
            if not (reading := self.readings.get(item) or pool.readings.get(item)):
                continue
            is_whole = learner.can_use(reading)
            if (is_whole or taught.get(item) != label) and learner.can_learn_from(
                whole := pool.completed(reading)
            ):
                due[item] = whole
                (borrowing.discard if is_whole else borrowing.add)(item)
        if (gone := taught.keys() - labels.keys()) or due:
            learner = learner.without(gone)
            for item, reading in due.items():
                learner.teach(item, reading, labels[item])
        if learner.answer_sources != (sources := tuple(self.answer_sources.values())):
            learner = learner.with_answers(sources)
        correction: Correction = self.review.correction if self.review else NO_CORRECTION
        old = self.predictor
        if old and (old.learner, old.correction, old.tuned) == (learner, correction, self.tuned):
            return self
        new = Predictor(
            learner, self.bulk, self.examples, correction, self.tuned, absent=self.absent
        )
        return replace(self, predictor=new, _borrowing=frozenset(borrowing))
