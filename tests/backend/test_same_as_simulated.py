"""What the simulator measures is what a server does."""

from itertools import islice

import numpy as np

from adaicl_core.records.goal import Goal
from adaicl_core.records.tasks import Tasks
from adaicl_core.simulation import Plan, Rows
from adaicl_core.simulation.run import begin, labelling
from adaicl_core.sources.bulk import BulkReader
from tests.backend.server import Server
from tests.fakes import TOPICS, reader_of, texts, topic_of

TEXTS = [*texts(70), *texts(5), *texts(110)[70:]]  # five are there twice
FIRST = 75  # the rest are imported later
ROWS = Rows(
    {task: (text,) for task, text in enumerate(TEXTS, 1)},
    {task: (topic_of(text) + (task % 7 == 0)) % 3 for task, text in enumerate(TEXTS, 1)},
)


class Both:
    """Gives each event to a server and to a simulated study."""

    def __init__(self, folder):
        self.server = Server(folder, TEXTS[:FIRST], audit_share=0.5)
        self.plan, self.bulk = Plan(0, audit_share=0.5), BulkReader(reader_of())
        self.study = self.begun(ROWS.only(range(1, FIRST + 1)))

    def begun(self, rows):
        return begin(self.plan, rows, self.bulk.read_pool(rows.items.values()), self.bulk)

    def simulate(self, count):
        """By the simulator's own loop, which hands its generator to nobody."""
        self.server.project.session.audits._rng = np.random.default_rng([0, 2])
        for self.study in islice(labelling(self.study, ROWS, seed=0), count):  # noqa: B020
            task, _ = self.server.serve()
            assert task == self.study.replies.every[-1].task
            self.server.answer(task, TOPICS[ROWS.labels[task]])
        self.rng, self.server.project.session.audits._rng = map(np.random.default_rng, (1, 1))

    def take(self, count, is_skipped=False):
        for _ in range(count):
            task, suggestion = self.server.serve()
            assert self.study.next_tasks(1) == [task]
            self.study = self.study.served(task)
            self.answer(task, None if is_skipped else ROWS.labels[task], saw=bool(suggestion))

    def answer(self, task, label, person=0, saw=False):
        if label is None:
            self.server.skip(task)
        else:
            origin = "prediction" if saw else "manual"
            self.server.answer(task, TOPICS[label], person=person + 1, origin=origin)
        self.follow(self.study.answered(task, label, annotator=person, saw_suggestion=saw))

    def import_the_rest(self):
        self.server.add_tasks(TEXTS[FIRST:])
        new, study = self.begun(ROWS), self.study.with_tasks(Tasks(ROWS.items))
        self.follow(study.with_readings(new.readings).with_learner(new.learner))

    def choose(self, **goal):
        self.server.choose(**goal)
        self.follow(self.study.with_goal(Goal(**goal)))

    def follow(self, study):
        self.study = study.with_servings(study.draw_audit(self.rng) if study.is_audit_due() else [])

    def results(self):
        self.server.figures()
        self.study = self.study.reviewed()
        assert vars(self.server.project.session.study.results()) == vars(self.study.results())
        return self.study.results()


def test_the_same_events_give_the_same_tasks_and_results(tmp_path):
    both = Both(tmp_path)
    both.simulate(35)
    assert both.results().audited == 3

    both.take(3, is_skipped=True)
    both.take(6)
    first, second = list(both.study.replies.labels)[:2]
    both.answer(first, ROWS.labels[first], person=1)
    both.answer(second, (ROWS.labels[second] + 1) % 3, person=1)
    found = both.results()
    assert (found.methods.skipped, found.methods.tied, bool(found.agreement)) == (3, 1, True)

    both.import_the_rest()
    both.take(6)
    both.choose(job="count")
    both.take(8)
    assert both.results().shares

    both.choose(job="find", find="food")
    both.take(6)
    assert [one.way for one in both.results().methods.served].count("search") == 1
