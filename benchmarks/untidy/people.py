"""One project, and the people who work on it."""

import itertools
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from adaicl_core.learning.learner import Learner
from adaicl_core.learning.pool import Pool
from adaicl_core.records.goal import Goal
from adaicl_core.records.records import Records
from adaicl_core.records.replies import Replies, Reply, Stance
from adaicl_core.records.tasks import Tasks
from adaicl_core.selection import DEFAULT_STRATEGY, STRATEGIES
from adaicl_core.simulation import Plan
from adaicl_core.simulation.opinions import asked
from adaicl_core.sources.answers import AnswerSource
from adaicl_core.sources.language_model import SCORES
from adaicl_core.study import Study
from adaicl_core.types import Indices, Item
from benchmarks.untidy.world import World, reader_for

EVENTS = (
    *("repeats", "large project", "skips", "second annotator", "class added", "class split"),
    *("import", "change of job", "looks"),
)
OTHER_MODELS = "other models"  # a column with gaps, and a chat model with a budget
COUNT = "count"  # every label is an audit
WORKING_SETS = 10  # in a large project
_SKIPPED, _CHECKED, _DISPUTED = (0.01, 0.25), 0.3, (0.02, 0.5)  # pairs are for easy and hard texts
_RIGHT, _FILLED, _BUDGET = (0.95, 0.6), 0.8, 120  # of the other models
_LATE = 0.4  # of the tasks


class People:
    """They know the truth. The first annotator gives it, as far as the codebook allows."""

    def __init__(self, world: World, events: frozenset[str], rng: np.random.Generator) -> None:
        self._world, self.events, self._rng = world, events, rng
        self._numbers, self._recorded = itertools.count(1), Plan(0)
        count, classes = len(world.truth), len(world.names)
        rows: Indices = np.arange(count)
        if "repeats" in events:  # a few texts of the second class very often, and others a little
            copies = rng.zipf(np.where(world.truth == 1, 1.8, 4)).clip(max=count // 10)
            rows = rng.permutation(np.repeat(rows, copies))
        if "import" in events:  # the later tasks are harder, and more are of the rarer classes
            lateness = rng.random(count) + 0.3 * world.is_hard + 0.3 * (world.truth >= classes / 2)
            rows = rows[np.argsort(lateness[rows], kind="stable")]
        self.items = {task: world.readings[row].item for task, row in enumerate(rows.tolist(), 1)}
        self.truth = dict(enumerate(world.truth[rows].tolist(), 1))
        self._is_hard = dict(enumerate(world.is_hard[rows].tolist(), 1))
        self.names = tuple(f"class {number}" for number in range(classes))
        # What each class is called at first, where it cannot yet be told from another.
        self._called = list(self.names)
        if "class split" in events and classes > 2:
            self._called[1] = self._called[2] = "class 1 or 2"
        if "class added" in events and len(set(self._called)) > 2:
            self._called[-2 if "class split" not in events else -1] = self.names[0]
        names = tuple(dict.fromkeys(self._called))
        bulk, early = reader_for(names), round(len(rows) * (1 - _LATE * ("import" in events)))
        tasks = Tasks({task: item for task, item in self.items.items() if task <= early})
        self.study = Study(Records(bulk.reader.question, names, Replies(tasks)), bulk)

    def pursue(self, goal: Goal, audit_share: float = 0.0) -> None:
        is_new_pool = not self.study.pool or bool(goal.find) != bool(self.study.goal.find)
        self.study = replace(self.study.with_goal(goal), audit_share=audit_share)
        if not self.study.pool or (is_new_pool and "large project" in self.events):
            self._read()

    def half_way(self) -> None:
        """The rest of the tasks come, and the codebook gets its last form."""
        study = self.study
        if len(study.tasks.item_of) < len(self.items):
            self.study = study.with_tasks(Tasks(self.items))
        if study.records.names != self.names:
            self._called = list(self.names)
            self.study = self.study.with_codebook(self.names, reader_for(self.names))
        if self.study is not study:
            self._read()

    def label(self, count: int, audits: int = 0) -> None:
        """Answer so many tasks from one ranking, with the audits spread among them."""
        self.hand_in(self.answers(count, audits))

    def answers(self, count: int, audits: int = 0) -> list[list[Reply]]:
        """The replies that each of the next tasks will get, in the order in which they come."""
        if OTHER_MODELS in self.events:
            self._ask()
        for _ in range(audits):
            self.study = self.study.with_servings(self.study.draw_audit(self._rng))
        tasks = self.study.next_tasks(count)
        return list(map(self._replies, self._rng.permutation(tasks).tolist() if audits else tasks))

    def hand_in(self, answers: Sequence[list[Reply]]) -> None:
        study = self.study
        servings = [one for first, *_ in answers for one in study.serving_of(first.task)]
        every = [*study.replies.every, *(reply for own in answers for reply in own)]
        self.study = study.with_servings(servings).with_replies(Replies(study.tasks, every))
        if OTHER_MODELS in self.events and len(answers) > 1:
            self._ask()

    def would_say(self, source: str) -> dict[Item, int]:
        """Also for the texts that it was never asked about."""
        every = {**self.study.answer_sources, **{one.name: one for one in self._recorded.opinions}}
        if source in every:
            return every[source].answers(allows_several=False)
        return {item: int(one.arrays[SCORES].argmax()) for item, one in self.study.readings.items()}

    def _ask(self) -> None:
        """Both models answer under today's codebook."""
        names = self.study.records.names
        if self._recorded.names != names:
            column, chat = self._answers("column", _FILLED), self._answers("chat", 1)
            self._recorded = Plan(0, opinions=(chat,), opinion_budget=_BUDGET, names=names)
            self.study = self.study.with_answers(column)
        self.study = asked(self._recorded, self.study)

    def _answers(self, name: str, filled: float) -> AnswerSource:
        names, world, rng = self.study.records.names, self._world, self._rng
        truth = np.array([names.index(one) for one in self._called])[world.truth]
        is_wrong = rng.random(len(truth)) > np.take(_RIGHT, world.is_hard.astype(int))
        said = zip(world.readings, np.eye(len(names))[(truth + is_wrong) % len(names)], strict=True)
        return AnswerSource(name, {one.item: row for one, row in said if rng.random() < filled})

    def _replies(self, task: int) -> list[Reply]:
        names, is_hard, rng = self.study.records.names, self._is_hard[task], self._rng
        label = names.index(self._called[self.truth[task]])
        first = Reply(next(self._numbers), task, Stance.ANSWERED, label, codebook=names)
        if "skips" in self.events and rng.random() < _SKIPPED[is_hard]:
            return [first._replace(stance=Stance.SKIPPED, label=None)]
        if "second annotator" in self.events and rng.random() < _CHECKED:
            other = (label + int(rng.random() < _DISPUTED[is_hard])) % len(names)
            return [first, first._replace(number=next(self._numbers), label=other, annotator=1)]
        return [first]

    def settle(self) -> None:
        """Give the true label to every text that lacks a clear one, as the dashboard asks."""
        study, names = self.study, self.study.records.names
        unclear = study.replies.undecided | study.records.outdated.keys()
        tasks = (study.tasks.tasks_of[item][0] for item in unclear)
        labels = {task: names.index(self._called[self.truth[task]]) for task in sorted(tasks)}
        how: dict[str, Any] = {"codebook": names, "is_ground_truth": True}
        new = [
            Reply(next(self._numbers), t, Stance.ANSWERED, one, **how) for t, one in labels.items()
        ]
        self.study = study.with_replies(Replies(study.tasks, [*study.replies.every, *new]))

    def _read(self) -> None:
        """As the server does: a search has the whole project read, and other jobs a sample."""
        study = self.study
        classes = [self._called.index(name) for name in study.records.names]
        readings, items = self._world.seen_as(classes), list[Item](study.tasks.shuffled)
        if "large project" in self.events and not study.goal.find:
            items = items[: len(self._world.truth) // WORKING_SETS]
        pool = Pool(
            study.records.question, {i: readings[i] for i in items}, self._world.names[classes]
        )
        learner = Learner(pool, STRATEGIES[DEFAULT_STRATEGY])
        self.study = replace(study, readings=readings).with_learner(learner)
