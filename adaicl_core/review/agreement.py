"""How well annotators agree where several have answered the same task."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import combinations
from typing import NamedTuple

from adaicl_core.types import Answer

_PAIRS_LISTED = 10


class Confused(NamedTuple):
    """Two answers that people gave to the same tasks."""

    labels: list[object]
    tasks: int


class Agreement(NamedTuple):
    """Krippendorff's alpha for nominal answers, and the answers that people confuse."""

    alpha: float | None  # None if everyone always gave the same one answer
    tasks: int
    confused: list[Confused]  # the commonest first


def agreement(
    answers: Iterable[Sequence[Answer]], spell: Callable[[Answer], object]
) -> Agreement | None:
    """`answers` holds each task's, one an annotator. None if no task has two."""
    if not (tasks := [Counter(given) for given in answers if len(given) > 1]):
        return None

    def disagreement(counts: Counter[Answer]) -> float:
        total = counts.total()
        return (total**2 - sum(count**2 for count in counts.values())) / (total - 1)

    expected = disagreement(Counter(one for counts in tasks for one in counts.elements()))
    alpha = 1 - sum(map(disagreement, tasks)) / expected if expected else None
    pairs = Counter(pair for counts in tasks for pair in combinations(sorted(counts), 2))
    listed = pairs.most_common(_PAIRS_LISTED)
    return Agreement(alpha, len(tasks), [Confused([*map(spell, pair)], n) for pair, n in listed])
