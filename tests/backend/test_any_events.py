from datetime import UTC, datetime, timedelta

from hypothesis import given
from hypothesis import strategies as st

from adaicl_backend.project.sync.annotations import Change
from adaicl_backend.studio.records import Annotation, Task
from tests.backend.harness import Project
from tests.fakes import texts

TEXTS = texts(6)
ACTIONS = ["submit", "skip", "edit", "delete", "edit task", "delete task", "deliver", "sync"]


class Studio:
    """What Label Studio holds, and every event that it ever sent."""

    def __init__(self, result):
        self.texts, self.annotations, self.events = dict(enumerate(TEXTS)), {}, []
        self._result = result

    def act(self, tick, action, pick):
        task, label = list(self.texts)[pick % len(self.texts)], self._result(pick % 3)
        own = [one for one in self.annotations.values() if one.task == task]
        at = datetime(2026, 1, 1, tzinfo=UTC) + timedelta(seconds=tick)
        if action in ("submit", "skip") or (action == "edit" and own):
            number, skipped = own[0].id if action == "edit" else tick, action == "skip"
            self.annotations[number] = Annotation(
                id=number, task=task, updated_at=at, result=label, was_cancelled=skipped
            )
            self.events.append(Change(saved=(self.annotations[number],)))
        elif action == "delete" and own:
            self.events.append(Change(deleted=(self.annotations.pop(own[0].id).id,)))
        elif action == "edit task":
            self.texts[task] = TEXTS[tick % len(TEXTS)]
        elif action == "delete task" and len(self.texts) > 2:
            del self.texts[task]

    def listing(self):
        return [
            Task(
                id=task,
                data={"text": text},
                annotations=[one for one in self.annotations.values() if one.task == task],
            )
            for task, text in self.texts.items()
        ]


@given(st.lists(st.tuples(st.sampled_from(ACTIONS), st.integers(0, 99)), min_size=10, max_size=40))
def test_after_any_events_and_any_delivery_a_sync_equals_a_fresh_one(tmp_path_factory, steps):
    followed, fresh = (Project(tmp_path_factory.mktemp("store"), TEXTS) for _ in range(2))
    studio = Studio(fresh.result)
    for tick, (action, pick) in enumerate(steps):
        if action == "sync":
            followed.sync(studio.listing())
        elif action == "deliver" and studio.events:  # so some are lost, doubled or late
            followed.session.apply(studio.events[pick % len(studio.events)])
        else:
            studio.act(tick, action, pick)
        followed.work()
    for project in (followed, fresh):
        project.sync(studio.listing())
        project.work()
    assert followed.snapshot.study.replies.labels == fresh.snapshot.study.replies.labels
    assert followed.snapshot.study.learner.labels == fresh.snapshot.study.learner.labels
    assert followed.snapshot.study.replies.skipped == fresh.snapshot.study.replies.skipped
