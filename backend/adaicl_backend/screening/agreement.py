"""How well each two screeners agree, on the decisions that they made before any was settled."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import combinations
from typing import NamedTuple

from sklearn.metrics import cohen_kappa_score

from adaicl_backend.screening.decisions import AGAIN, KNOWN, Ruling


class PairAgreement(NamedTuple):
    """Two screeners, on the tasks that both have decided."""

    screeners: tuple[str, str]
    tasks: int
    agreed: int
    kappa: float | None  # Cohen's; None if both always gave the same one label


def agreements(rulings: Iterable[Ruling]) -> list[PairAgreement]:
    labels = defaultdict[tuple[str, str], list[tuple[str, str]]](list)
    for ruling in rulings:
        for first, second in combinations(sorted(by_screener(ruling).items()), 2):
            labels[first[0], second[0]].append((first[1], second[1]))

    def agreement(screeners: tuple[str, str]) -> PairAgreement:
        firsts, seconds = zip(*labels[screeners], strict=True)
        kappa = float(cohen_kappa_score(firsts, seconds)) if len({*firsts, *seconds}) > 1 else None
        agreed = sum(one == other for one, other in labels[screeners])
        return PairAgreement(screeners, len(firsts), agreed, kappa)

    return sorted(map(agreement, labels), key=lambda one: -one.tasks)


def by_screener(ruling: Ruling) -> dict[str, str]:
    people = (o for o in ruling.votes if o.screener != KNOWN and not o.screener.endswith(AGAIN))
    return {one.screener: one.label for one in people}
