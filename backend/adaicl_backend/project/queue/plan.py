"""Order Label Studio's queue with as few writes as possible.

Label Studio serves the open task whose prediction, of the project's model version, has the lowest
score. A queue row is such a prediction with an empty result. New heads get scores below all
others, so nothing behind them needs rewriting.
"""

from collections.abc import Collection, Iterable
from itertools import chain, islice
from typing import NamedTuple

from adaicl_backend.project.learning.ranking import TaskOrder

HEAD = 5  # this many rows are kept in exact order
_MIDDLE, _STEP, LAST = 0.5, 1e-9, 1.0  # Label Studio wants scores from 0 to 1
FIRST_PRIORITY = 0.6  # from here to LAST are the rows that a user asked for, one for every task
_OWED = 2  # writes to a short reserve that go before the next ranking, and one more a colleague


class Write(NamedTuple):
    """A task, and the score that its row should have."""

    task: int
    score: float


class Writes(NamedTuple):
    """The writes that an annotator waits for, and the others."""

    urgent: list[Write]
    later: list[Write]
    owed: int = 0  # the first of `later` that nothing may put off


def in_order(scores: dict[int, float], closed: Collection[int]) -> list[int]:
    """The open tasks that have a row, in the order that Label Studio serves them."""
    return sorted((task for task in scores if task not in closed), key=lambda t: (scores[t], t))


def plan_writes(scores: dict[int, float], ranking: TaskOrder) -> Writes:
    """The writes that put the best tasks first, the useless last, and a reserve between."""
    head, spare, reserve = ranking.best[:HEAD], set(ranking.spare), ranking.reserve
    queued = in_order(scores, ranking.closed | ranking.in_hand | spare)

    def leads_after_moving(count: int) -> bool:
        rest = (task for task in queued if task not in head[:count])
        return list(islice(rest, len(head) - count)) == head[count:]

    moved = next(filter(leads_after_moving, range(len(head) + 1)))
    lowest = min([_MIDDLE, *scores.values()])
    to_head = [Write(task, lowest - (moved - at) * _STEP) for at, task in enumerate(head[:moved])]

    def to_back(tasks: Iterable[int]) -> list[Write]:
        return [Write(task, LAST) for task in tasks if scores.get(task, LAST) < LAST]

    usable = len({*queued, *head, *(spare & scores.keys())})
    highest = max([_MIDDLE, *(score for score in scores.values() if score < LAST)])
    candidates = chain(
        (Write(task, highest + at * _STEP) for at, task in enumerate(ranking.best[HEAD:], 1)),
        (Write(task, LAST) for task in chain(ranking.spare, ranking.skipped)),
    )
    new = (write for write in candidates if write.task not in scores)
    to_reserve = list(islice(new, max(0, reserve - usable)))

    # When every row is locked Label Studio says "There are no tasks", so a thin reserve is urgent.
    lacking = max(0, reserve // 4 - usable)
    # Each write adds to the annotator's wait. A second one is in case a colleague takes the best.
    now = HEAD if lacking or len(queued) < HEAD else 2 if ranking.in_hand else 1
    now = 0 if queued[:now] == head[:now] else now
    is_short = len(to_reserve) > max(lacking, reserve // 5)
    owed = to_reserve[lacking:][: _OWED + len(ranking.in_hand)] if is_short else []
    return Writes(
        urgent=to_head[:now] + to_back(ranking.skipped) + to_reserve[:lacking],
        later=owed + to_head[now:] + to_reserve[lacking + len(owed) :] + to_back(ranking.spare),
        owed=len(owed),
    )


def surplus(scores: dict[int, float], taken: Collection[int], reserve: int) -> list[int]:
    """The open tasks whose rows lie behind twice the reserve."""
    if any(FIRST_PRIORITY <= score < LAST for score in scores.values()):
        return []
    return in_order(scores, taken)[2 * reserve :]
