"""How well annotators agree where several have answered the same task."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import combinations
from typing import NamedTuple

from adaicl_core.types import Answer


class Agreement(NamedTuple):
    """Krippendorff's alpha for nominal answers, and the answers that people confuse."""

    alpha: float | None  # None if everyone always gave the same one answer
    tasks: int
    confused: list[tuple[Answer, Answer, int]]  # with the number of tasks; the commonest first


def agreement(answers: Iterable[Sequence[Answer]]) -> Agreement | None:
    """`answers` holds each task's, one an annotator. None if no task has two."""
    if not (tasks := [Counter(given) for given in answers if len(given) > 1]):
        return None

    def disagreement(counts: Counter[Answer]) -> float:
        total = counts.total()
        return (total**2 - sum(count**2 for count in counts.values())) / (total - 1)

    expected = disagreement(Counter(one for counts in tasks for one in counts.elements()))
    alpha = 1 - sum(map(disagreement, tasks)) / expected if expected else None
    pairs = Counter(pair for counts in tasks for pair in combinations(sorted(counts), 2))
    return Agreement(alpha, len(tasks), [(*pair, count) for pair, count in pairs.most_common()])
