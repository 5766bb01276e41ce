"""From a snapshot to the order in which tasks should be served. It changes nothing."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from adaicl_backend.project.learning.snapshot import Snapshot
from adaicl_core.learning.pool import Pool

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


def rank(snapshot: Snapshot) -> TaskOrder:
    """Slow if the learner has not been fitted yet."""
    study, texts, size = snapshot.study, snapshot.texts, reserve(snapshot)
    replies, untaught = study.replies, study.untaught()
    # Items that the learner did not rank follow, so that the reserve can always be filled.
    best = study.next_tasks(size + len(study.records.pending_audits), snapshot.settings.reserve)
    needless = {*study.unreadable, *study.accepted}
    passed = {*needless, *replies.left_at, *study.items_in_hand().values()}
    taken = {*replies.closed, *study.in_hand, *best}

    def stands_for_its_text(task: int) -> bool:
        if not (item := texts.item_of[task]) or item in passed:
            return False
        return task == next(one for one in texts.tasks_of[item] if one not in replies.closed)

    last = {*texts.copied_or_empty, *(t for item in needless for t in texts.tasks_of.get(item, ()))}
    return TaskOrder(
        best=best,
        spare=[task for task in sorted(last - taken) if not stands_for_its_text(task)],
        skipped={task for task in replies.skipped if task in texts.item_of},
        closed=replies.closed,
        in_hand=set(study.in_hand),
        reserve=size,
        labelled=sum(
            t in texts.item_of and texts.item_of[t] not in untaught for t in replies.labels
        ),
        pool=study.pool,
    )
