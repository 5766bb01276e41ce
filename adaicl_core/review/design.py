"""Which tasks each audit stands for.

An audit is drawn from the tasks that are open at that moment. Some of those are labelled later, and
others had not been imported. So each audit estimates a total over its own tasks, from which the
labelled ones are then taken out. That is Des Raj's estimator (1956). It is unbiased however the
other labels were chosen.
"""

from collections import Counter
from collections.abc import Collection, Container, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from adaicl_core.learning.pool import Pool
from adaicl_core.records.records import Records, Serving
from adaicl_core.records.replies import Author
from adaicl_core.review.audits import LEAST_AUDITS
from adaicl_core.types import Floats, Indices, Item

_LEAST_EXPECTED = 3  # audits among late tasks; with fewer, they could be anything
_FEW_ACCEPTED = 0.05  # of the tasks


@dataclass(frozen=True)
class Design:
    """The audits beside some tasks. A row is a task that has a prediction, or is no longer open."""

    tasks: Indices
    items: list[Item]
    is_open: NDArray[np.bool_]
    unread: int  # open tasks that have no row
    # A total over the open tasks is the sum of the rows, times these. Beyond the pool, a row stands
    # for others, and a task that has left is taken off again.
    stands_for: Floats
    rest: Floats  # the same, roughly, with none below zero
    sample_variance: Floats  # what a row adds to such a total's variance, for each squared unit
    boost: Floats  # all audits, over those that could have drawn the row; 0 if too few could
    windows: (
        Indices  # (2, rows): the first audit that could have drawn it, and the one past the last
    )
    usual_weight: Floats  # that it would have as an audit
    drawn: Indices  # each audit's row, or -1 if it is not among these tasks
    weights: Floats  # of each audit
    heaviest: Floats  # the largest weight that each could have had
    sizes: Floats  # how many tasks were open at each draw
    say: Floats  # how much each counts in an estimate; about 1

    def of_audits(self, values: Floats) -> Floats:
        """(audits, columns): each one's estimate of the mean over the tasks open at its draw."""
        own = values[self.drawn] * (self.boost[self.drawn] * self.weights)[:, None]
        return np.where(self.drawn[:, None] >= 0, own, 0)

    def of_left(self, values: Floats) -> Floats:
        """(audits, columns): the part of that mean which is from tasks that have left since."""
        left = np.flatnonzero(~self.is_open & (self.windows[0] < self.windows[1]))
        boosted = values[left] * self.boost[left, None]
        steps = np.zeros((len(self.drawn) + 1, values.shape[1]))
        np.add.at(steps, self.windows[0, left], boosted)
        np.subtract.at(steps, self.windows[1, left], boosted)
        return np.asarray(steps.cumsum(axis=0)[:-1] / self.sizes[:, None])

    def coefficients(self) -> Floats:
        """How much each row's residual adds to all audits' estimate of the open tasks' total."""
        shares = np.append(0, np.cumsum(self.say / self.sizes))
        found = -(shares[self.windows[1]] - shares[self.windows[0]]).clip(0) * ~self.is_open
        np.add.at(found, self.drawn[self.drawn >= 0], (self.say * self.weights)[self.drawn >= 0])
        return np.asarray(found * self.boost / (shares[-1] or 1))


class Designs:
    """The design of a whole job, or of any group of its tasks."""

    def __init__(
        self,
        records: Records,
        pool: Pool,
        predicted: Container[Item],
        odds: Mapping[Item, float],
        unusable: Collection[Item] = (),
        unreadable: Collection[Item] = (),
    ) -> None:
        """`odds` are each item's of being drawn. An audit of an `unusable` item is left out."""
        replies, item_of = records.replies, records.replies.tasks.item_of
        self._items = [item for item in item_of.values() if item]
        self._ids = ids = np.array([task for task, item in item_of.items() if item], dtype=int)
        audits = [one for one in records.counted_audits if item_of[one.task] not in unusable]
        self.audits, by_model = _before_accepting(records, audits)
        left_at = {**dict.fromkeys(unreadable, 0), **replies.left_at}
        after = np.maximum.accumulate([_newest_reply(records, one) for one in self.audits])
        for audit, number in zip(self.audits, after.tolist(), strict=True):
            item = item_of[audit.task] or ()
            left_at[item] = max(left_at[item], number + 1)
        pairs = zip(ids.tolist(), self._items, strict=True)
        left = np.array([left_at.get(item, by_model.get(task, np.inf)) for task, item in pairs])
        newest = [np.inf if one.newest_task is None else one.newest_task for one in self.audits]
        first = np.searchsorted(np.minimum.accumulate(newest[::-1])[::-1], ids)
        self._is_open = np.isinf(left)
        # Once a text is drawn, no later draw can take a copy of it, even before it is answered.
        drawn_at = {item_of[one.task]: at for at, one in enumerate(self.audits, 1)}
        last = [drawn_at.get(item, len(after)) for item in self._items]
        self._windows = np.stack([first, np.minimum(np.searchsorted(after, left), last)])
        own = np.array([odds.get(item, 1.0) for item in self._items])
        self._sizes = _at_draws(self._windows, np.ones(len(own)), len(after))
        # A draw errs less once the doubtful tasks are used up. After an import, the boosts weigh.
        say = self._sizes / _at_draws(self._windows, own, len(after)) ** 2
        self._say = np.ones(len(say)) if first.any() or not len(say) else say / say.mean()
        self._boost = _boosts(first, self._sizes)
        self.uncovered = ids[self._is_open & (self._boost == 0)]  # open tasks that no audit is for
        self._is_predicted = np.array([item in predicted for item in self._items], dtype=bool)
        usual = Counter(i for i in self._items if i in pool and not pool.readings[i].is_sought)
        level = _water_level(np.array([*usual.values()]), len(ids))
        self._is_usual = np.array([item in usual for item in self._items], dtype=bool)
        self._copies = np.array([usual.get(item, 1) for item in self._items], dtype=float)
        self._extra = self._is_usual * (level / self._copies - 1).clip(0)
        self._usual_weight = np.where(self._extra > 1, 1, 1 / own)

    def of(self, group: Collection[int] | None = None) -> Design:
        inside = np.ones(len(self._ids), bool) if group is None else np.isin(self._ids, list(group))
        rows = np.flatnonzero(inside & (self._is_predicted | ~self._is_open))
        unread = int(np.sum(inside & self._is_open & ~self._is_predicted))
        is_open, extra = self._is_open[rows], self._extra[rows]
        is_other = (self._is_predicted & ~self._is_usual)[rows] * bool(unread)
        shares = extra / (extra.sum() or 1)
        beyond, row_of = shares * (unread + is_other.sum()), dict[int, int]()
        row_of.update((task, row) for row, task in enumerate(self._ids[rows].tolist()))
        return Design(
            tasks=self._ids[rows],
            items=[self._items[row] for row in rows],
            is_open=is_open,
            unread=unread,
            stands_for=is_open + beyond - is_other * bool(extra.any()),
            rest=is_open + shares * unread,
            sample_variance=beyond * (beyond + 1) * self._copies[rows],
            boost=self._boost[rows],
            windows=self._windows[:, rows],
            usual_weight=self._usual_weight[rows],
            drawn=np.array([row_of.get(one.task, -1) for one in self.audits], dtype=int),
            weights=np.array([one.weight for one in self.audits]),
            heaviest=np.array([one.heaviest for one in self.audits]),
            sizes=self._sizes,
            say=self._say,
        )


def _at_draws(windows: Indices, values: Floats, audits: int) -> Floats:
    """For each audit, the sum of the values of the tasks that it could have drawn; at least 1."""
    could = windows[0] < windows[1]
    came, left = (np.bincount(ends, values[could], audits + 1) for ends in windows[:, could])
    return np.asarray((came - left).cumsum()[:-1].clip(1))


def _newest_reply(records: Records, audit: Serving) -> int:
    """At the draw. Where that was not recorded, the audit is taken to be answered at once."""
    if audit.newest_reply is not None:
        return audit.newest_reply
    return records.replies.left_at[records.replies.tasks.item_of[audit.task] or ()] - 1


def _before_accepting(
    records: Records, audits: list[Serving]
) -> tuple[list[Serving], dict[int, int]]:
    """A task that was closed with a model's answer cannot be drawn, so later audits miss it.

    Either those audits are left out, or such tasks could be anything. The second are returned,
    with the numbers of their replies.
    """
    replies = records.replies
    closed = {one.task: one.number for one in replies.every if one.author is Author.MODEL}
    first = min(closed.values(), default=np.inf)
    earlier = [one for one in audits if _newest_reply(records, one) < first]
    are_many = len(closed) > _FEW_ACCEPTED * len(replies.tasks.item_of)
    if len(earlier) == len(audits) or (are_many and len(earlier) >= LEAST_AUDITS):
        return earlier, {}
    return audits, closed


def _boosts(first: Indices, sizes: Floats) -> Floats:
    """The audits since a task was imported make up for those before."""
    if not len(sizes):
        return np.zeros(len(first))
    since = np.append(np.cumsum(1 / sizes[::-1])[::-1], 0)
    as_late = np.bincount(first, minlength=len(since))[::-1].cumsum()[::-1]
    is_covered = as_late * since >= _LEAST_EXPECTED
    is_covered[0] = True
    return np.asarray((is_covered * since[0] / since.clip(1e-12))[first])


def _water_level(copies: Indices, tasks: int) -> float:
    """How many tasks a text of the sample stands for, unless it has more copies than that."""
    copies = np.sort(copies)[::-1]
    levels = (tasks - np.cumsum(copies) + copies) / np.arange(len(copies), 0, -1)
    return float(levels[np.argmax(levels >= copies)]) if len(copies) else 0.0
