"""From a snapshot to the order in which tasks should be served. It changes nothing."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import chain, filterfalse, islice

from adaicl_backend.project.learning.snapshot import Snapshot
from adaicl_core.learning.learner import Learner
from adaicl_core.learning.pool import Pool
from adaicl_core.types import Item

_OUTAGE, _LARGEST_RESERVE = timedelta(minutes=3), 500


@dataclass(frozen=True)
class TaskOrder:
    """Where each task that still needs an answer belongs. Tasks in hand are left out."""

    best: list[int]  # the most useful first, as many as the reserve
    spare: list[int]  # nothing to learn from: copies, accepted tasks, and tasks with no text
    skipped: set[int]
    closed: set[int]  # answered or skipped
    in_hand: set[int]
    reserve: int  # how many open tasks should have a queue row
    labelled: int  # how many labelled tasks it reflects
    pool: Pool | None


def reserve(snapshot: Snapshot) -> int:
    """The setting, or as many tasks as the team would answer during a short outage.

    With us down, Label Studio says "There are no tasks" when the last rows are all locked.
    """
    since = datetime.now(UTC) - _OUTAGE
    recent = sum(entry.updated_at > since for entry in snapshot.answers.annotations)
    return max(snapshot.settings.reserve, min(recent, _LARGEST_RESERVE))


def best_items(snapshot: Snapshot, count: int, learner: Learner | None = None) -> list[Item]:
    """What the snapshot's learner, or another, values most among the items that can be served."""
    if not (learner := learner or snapshot.learner):
        return []
    answers, item_of, tasks_of = snapshot.answers, snapshot.texts.item_of, snapshot.texts.tasks_of
    gone = [item for item in learner.pool.items if item not in tasks_of]
    skipped = [item for task in answers.skipped if (item := item_of.get(task))]
    closed = [
        item
        for task in answers.submitted
        if (item := item_of.get(task)) and answers.answered.issuperset(tasks_of[item])
    ]
    in_hand = [item for item in snapshot.in_hand().values() if item not in learner.readings]
    if snapshot.sought is not None:
        return learner.likeliest(snapshot.sought, count, gone + skipped + closed + in_hand)
    return learner.rank(count, [*gone, *skipped, *closed, *snapshot.accepted], in_hand)


def rank(snapshot: Snapshot) -> TaskOrder:
    """Slow if the learner has not been fitted yet."""
    answers, texts, in_hand = snapshot.answers, snapshot.texts, snapshot.in_hand()
    skipped = map(texts.item_of.get, answers.skipped)
    passed = {*snapshot.labels, *snapshot.unreadable, *skipped, *in_hand.values()}
    passed |= snapshot.accepted

    def open_task(item: Item | None) -> int | None:
        """The one task that stands for the item in the queue."""
        if not item or item in passed:
            return None
        return next((t for t in texts.tasks_of[item] if t not in answers.answered), None)

    ranked = best_items(snapshot, snapshot.settings.reserve)
    # Items that the learner did not rank follow, so that the reserve can always be filled.
    unranked = filterfalse(set(ranked).__contains__, texts.tasks_of)
    found = (task for task in map(open_task, chain(ranked, unranked)) if task is not None)
    needless = chain(snapshot.unreadable, snapshot.accepted)
    last = (task for item in needless for task in texts.tasks_of.get(item, ()))
    spare = [
        task
        for task in sorted({*texts.copied_or_empty, *last})
        if not (task in in_hand or task in answers.answered)
        and task != open_task(texts.item_of[task])
    ]
    size, untaught = reserve(snapshot), snapshot.untaught()
    return TaskOrder(
        best=list(islice(found, size)),
        spare=spare,
        skipped={task for task in answers.skipped if task in texts.item_of},
        closed=answers.answered,
        in_hand=set(in_hand),
        reserve=size,
        labelled=sum(
            task in texts.item_of and texts.item_of[task] not in untaught for task in answers.labels
        ),
        pool=snapshot.pool,
    )
